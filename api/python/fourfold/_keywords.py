"""Keywords as the library takes them: the command line's texts, and dense arrays."""

from __future__ import annotations

import numbers
import sys
from typing import Any

import numpy as np

from ._arrays import adopt, is_jax, is_torch
from ._library import InputError

# The library wants a unit with these, and Python's numbers are in SI.
_LENGTHS = (
    "wavelength",
    "wavelengths",
    "pitch",
    "distance",
    "depths",
    "paganin_distance",
    "paganin_pixel",
)
UNITS = dict.fromkeys(_LENGTHS, "m") | {"dwell": "s", "phase_range": "rad"}
_ARRAYS = {"angles", "deform_times", "times", "root_weights"}  # which may be flat lists too
DIFFERENTIABLE = ("maps", "root_weights", "traj")


def is_traced(value: object) -> bool:
    return "jax" in sys.modules and isinstance(value, sys.modules["jax"].core.Tracer)


def refuse_gradient(name: str, value: Any) -> None:
    if is_torch(value) and value.requires_grad:
        raise InputError(f"{name} needs a gradient, which it cannot have. Give {name}.detach().")
    if is_traced(value):
        raise InputError(f"{name} is traced by JAX. Give it outside jit, grad and vmap.")


def keep(name: str, value: Any) -> Any:
    """A copy that later changes to the value do not reach. Gradients still reach the original."""
    if value is None or isinstance(value, str | numbers.Number | np.generic):
        return value
    is_list = isinstance(value, tuple | list | range)
    if is_list and name not in _ARRAYS:
        if all(isinstance(item, str | numbers.Number) for item in value):
            return tuple(value)
    if name not in DIFFERENTIABLE:
        refuse_gradient(name, value)
    if is_traced(value):
        return value
    if is_jax(value):
        value = np.asarray(value)
    arrays, array = adopt(value, name)
    if name in UNITS:
        listed = arrays.to_host(array).tolist()
        return tuple(listed) if array.ndim else listed
    number_type = arrays.number_type(array)
    if number_type not in ("float32", "float64", "complex64"):
        number_type = "complex64" if number_type.startswith("complex") else "float64"
    return arrays.copy(array, "complex64" if name == "maps" else number_type)


def as_setting(name: str, kept: Any) -> Any:
    if isinstance(kept, tuple):
        return ",".join(as_setting(name, item) for item in kept)
    if isinstance(kept, bool | np.bool_):
        return "true" if kept else "false"
    if isinstance(kept, numbers.Number):
        number = kept.item() if isinstance(kept, np.generic) else kept
        return str(number).removesuffix(".0") + UNITS.get(name, "")
    if is_traced(kept):  # only its shape is known
        return np.zeros(kept.shape, "complex64" if kept.dtype.kind == "c" else "float32")
    return kept.detach() if is_torch(kept) else kept
