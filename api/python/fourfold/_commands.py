"""The program's commands as functions on arrays."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from . import _library
from ._arrays import Array, adopt, is_torch, like
from ._keywords import as_setting, keep
from ._library import HOST, InputError
from ._map import device_named, lend


def run(
    command: str, given: str, main: str, device: object, keywords: Mapping[str, Any]
) -> dict[str, Array]:
    """The dataset `main` comes back of the kind and on the device of the keyword `given`."""
    for name, value in keywords.items():
        if is_torch(value) and value.requires_grad:
            raise InputError(
                f"{name} needs a gradient, which it cannot have. Give {name}.detach()."
            )
    kept = {name: keep(name, value) for name, value in keywords.items() if value is not None}
    arrays, original = adopt(kept.get(given), given)
    place, named = arrays.device(original), device_named(device)
    gpu = place if named is None else named
    settings = {name: lend(as_setting(name, value), gpu) for name, value in kept.items()}
    stream = arrays.stream(place if place == gpu else HOST)
    values = _library.run(command, settings, gpu, stream, main)
    result = arrays.empty(values.shape, values.dtype.name, original)
    arrays.assign(result, values)
    return {main: like(result, keywords[given])}
