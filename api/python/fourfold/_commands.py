"""The program's commands as functions on arrays."""

from __future__ import annotations

import copy
import functools
import numbers
import os
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from ._arrays import NUMPY, Array, Arrays, adopt, arrays_of, is_torch, like
from ._keywords import UNITS, as_setting, keep, refuse_gradient
from ._library import HOST, InputError, Shape
from ._map import device_for, device_named, lend
from ._running import Running

Callback = Callable[[int, dict[str, Array]], object]

# The library's names for positional arguments, which are the command line's.
_ARGUMENTS = {"samples": "data", "views": "data", "hologram": "data", "a": "first", "b": "second"}
# Options that may be repeated, with an item's fewest axes.
_REPEATED = {"photons": 2, "detector": 2, "background": 1, "lut": 1, "response": 1}
_READABLE = re.compile(r"u?int(8|16|32|64)|float(16|32|64)|complex(64|128)")


class Datasets(dict[str, Array]):
    """A result's arrays by their names in its file. `attrs` has the attributes of each."""

    attrs: dict[str, dict[str, Any]]

    def copy(self) -> Datasets:
        return copy.copy(self)


def run(
    command: str,
    inputs: Mapping[str, Any],
    keywords: Mapping[str, Any],
    callback: Callback | None = None,
) -> Datasets:
    """`inputs` are the command's positional arguments. The main array is like the first."""
    if callback is not None and not callable(callback):
        raise InputError("callback must be a function of the step and the state.")
    renamed = {name: _ARGUMENTS.get(name, name) for name in inputs}
    for name in keywords.keys() & {"callback", *renamed.values()}:
        raise InputError(f"{command} does not take {name}.")
    for name in keywords:
        if name.startswith("no_"):
            raise InputError(f"{command} does not take {name}. A switch is as {name[3:]}=False.")
        if name == "comm":
            raise InputError(f"{command} runs on one rank. Only operators take comm.")
    given = {name: value for name, value in {**inputs, **keywords}.items() if value is not None}
    device = device_named(given.pop("device", None))
    originals = dict(entry for name, value in given.items() for entry in _entries(name, value))
    unread = {name: originals.pop(name) for name in list(originals) if _is_stored(name, originals)}
    settings = {name: _borrow(name, value) for name, value in originals.items()}
    model = _model_of(next(iter(inputs)), settings)
    arrays = arrays_of(settings.get(model)) or NUMPY
    place = arrays.device(settings.get(model))
    gpu = device_for(device, place)
    result, state = Datasets(), {}

    def make_room(name: str, shape: Shape, number_type: str) -> int:
        state[name] = arrays.empty(shape, number_type, settings.get(model))
        return arrays.pointer(state[name])

    def after_step(steps: int) -> object:
        shown = dict(state)
        ends = callback and callback(steps, shown)
        for name, array in state.items():
            if shown.get(name, array) is not array:
                array[...] = shown[name]
        return ends

    def read(name: str) -> Any:
        return lend(_borrow(name, unread[name]), gpu)

    others = Running(make_room, after_step if callback else None, renamed).run(
        command,
        {name: lend(value, gpu) for name, value in settings.items()}
        | {name: functools.partial(read, name) for name in unread},
        gpu,
        _stream_of(settings, gpu),
    )
    result.update({name: like(array, originals.get(model)) for name, array in state.items()})
    result.update({name: values for name, values in others.items() if "@" not in name})
    result.attrs = {name: {} for name in result}
    for path, values in others.items():
        name, _, attribute = path.partition("@")
        if attribute:
            is_text = values.dtype == np.uint8
            result.attrs[name][attribute] = values.tobytes().decode() if is_text else values[()]
    return result


def _is_stored(name: str, entries: Mapping[str, Any]) -> bool:
    """Whether it is a mapping's dataset that is not in memory, as h5py's."""
    return "/" in name and hasattr(entries[name], "dtype") and hasattr(entries[name], "file")


def _model_of(keyword: str, settings: Mapping[str, Any]) -> str:
    """The entry that holds that keyword's values: of a mapping, the first on a GPU, if any is."""
    own = [
        (arrays.device(value) == HOST, arrays is NUMPY, name)
        for name, value in settings.items()
        if re.fullmatch(rf"{keyword}(:0)?(/[^@]*)?", name) and (arrays := arrays_of(value))
    ]
    return min(own, key=lambda entry: entry[:2])[2] if own else keyword


def _stream_of(settings: Mapping[str, Any], gpu: int) -> int:
    for value in settings.values():
        arrays: Arrays | None = arrays_of(value)
        if arrays and arrays.device(value) == gpu:
            return arrays.stream(gpu)
    return 0


def _entries(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """A keyword under the names of api/c/keywords.hpp."""
    if name in _REPEATED and isinstance(value, tuple | list) and value:
        axes = _REPEATED[name]
        if all(isinstance(item, Mapping) or getattr(item, "ndim", 0) >= axes for item in value):
            for number, item in enumerate(value):
                yield from _entries(f"{name}:{number}", item)
            return
    if name.startswith("photons"):
        value = _as_csr(value) or value
    if not isinstance(value, Mapping):
        yield name, value
        yield from _attributes(name, getattr(value, "attrs", {}))
        return
    attributes = value.attrs if isinstance(value, Datasets) else {}
    datasets = {key: array for key, array in value.items() if _holds_numbers(array)}
    if not datasets:
        raise InputError(f"{name} is a mapping without arrays at its top. Give its array itself.")
    for key, array in datasets.items():
        path = f"{name}/{str(key).lstrip('/')}"
        yield path, array
        yield from _attributes(path, attributes.get(key) or getattr(array, "attrs", {}))


def _holds_numbers(value: Any) -> bool:
    if hasattr(value, "dtype"):
        return getattr(value.dtype, "kind", "f") in "biufc"
    return isinstance(value, numbers.Number | tuple | list)


def _attributes(path: str, attributes: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in attributes.items():
        text = value.encode() if isinstance(value, str) else value
        if isinstance(text, bytes):
            yield f"{path}@{name}", np.frombuffer(text, np.uint8)
        elif np.asarray(value).dtype.kind in "biuf":
            yield f"{path}@{name}", np.asarray(value, float)


def _as_csr(matrix: Any) -> dict[str, Any] | None:
    """A sparse matrix of SciPy, CuPy or PyTorch."""
    if hasattr(matrix, "tocsr"):
        rows = matrix.tocsr()
        parts = rows.data, rows.indices, rows.indptr
    elif is_torch(matrix) and "sparse" in str(matrix.layout):
        rows = matrix.to_sparse_csr()
        parts = rows.values(), rows.col_indices(), rows.crow_indices()
    else:
        return None
    return dict(zip(("data", "indices", "indptr", "shape"), (*parts, [*rows.shape]), strict=True))


def _borrow(name: str, value: Any) -> Any:
    """A text, or a dense array that is the caller's own if the library can read that."""
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    is_words = isinstance(value, tuple | list) and any(isinstance(item, str) for item in value)
    is_single = isinstance(value, str | numbers.Number | np.generic) and "/" not in name
    if name in UNITS or is_words or is_single:
        return as_setting(name, keep(name, value))
    refuse_gradient(re.split("[/:]", name)[0], value)
    arrays, array = adopt(value, name)
    arrays.device(array)  # refuses a sparse tensor
    if array.ndim == 0 and not re.search("[/@]", name):
        return as_setting(name, array.item())
    number_type = arrays.number_type(array)
    if not _READABLE.fullmatch(number_type):
        number_type = "complex64" if number_type.startswith("complex") else "float32"
    return array if arrays.is_ready(array, number_type) else arrays.copy(array, number_type)
