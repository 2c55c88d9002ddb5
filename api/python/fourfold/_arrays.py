"""What differs between the frameworks' arrays. None is imported before its arrays are met."""

from __future__ import annotations

import functools
import sys
from typing import Any

import numpy as np

from ._library import HOST, InputError, Pool, Shape

Array = Any


class Arrays:
    """NumPy's arrays, and the base of the others. Types go by NumPy's names."""

    pool: Pool | None = None

    def device(self, array: Array) -> int:
        return HOST

    def stream(self, device: int) -> int:
        return 0

    def number_type(self, array: Array) -> str:
        return _name_of(array.dtype)

    def pointer(self, array: Array) -> int:
        return int(array.ctypes.data)

    def is_ready(self, array: Array, number_type: str) -> bool:
        """Whether the library can read it where it lies."""
        return bool(
            array.dtype == number_type
            and array.flags.c_contiguous
            and self.pointer(array) % array.itemsize == 0
        )

    def is_writable(self, array: Array) -> bool:
        return bool(array.flags.writeable)

    def copy(self, array: Array, number_type: str) -> Array:
        return np.array(array, dtype=number_type, order="C")

    def empty(self, shape: Shape, number_type: str, beside: Array) -> Array:
        return np.empty(shape, number_type)

    def to_host(self, array: Array) -> Array:
        return array

    def assign(self, array: Array, values: Array) -> None:
        """Sets it from NumPy's array."""
        array[...] = values


class CupyArrays(Arrays):
    def __init__(self) -> None:
        import cupy

        self._cupy = cupy
        blocks: dict[int, object] = {}

        def allocate(size: int, device: int, _stream: int | None) -> int:
            try:
                with cupy.cuda.Device(device):
                    block = cupy.cuda.alloc(size)
            except MemoryError:
                return 0
            blocks[block.ptr] = block
            return int(block.ptr)

        self.pool = Pool(allocate, blocks.pop)

    def device(self, array: Array) -> int:
        return int(array.device.id)

    def stream(self, device: int) -> int:
        return int(self._cupy.cuda.get_current_stream(device).ptr)

    def pointer(self, array: Array) -> int:
        return int(array.data.ptr)

    def is_writable(self, array: Array) -> bool:
        return True

    def copy(self, array: Array, number_type: str) -> Array:
        with array.device:
            return array.astype(number_type, order="C")

    def empty(self, shape: Shape, number_type: str, beside: Array) -> Array:
        with beside.device:
            return self._cupy.empty(shape, number_type)

    def to_host(self, array: Array) -> Array:
        return array.get()

    def assign(self, array: Array, values: Array) -> None:
        with array.device:
            array.set(values)


NUMPY = Arrays()


@functools.cache
def _name_of(dtype: np.dtype[Any]) -> str:
    return dtype.name


def _is_a(kind: type, module: str, name: str) -> bool:
    return module in sys.modules and issubclass(kind, getattr(sys.modules[module], name))


@functools.cache
def _cupy_arrays() -> Arrays:
    return CupyArrays()


def arrays_of(value: object) -> Arrays | None:
    kind: type = type(value)
    return _arrays_of_kind(kind)


@functools.cache
def _arrays_of_kind(kind: type) -> Arrays | None:
    if issubclass(kind, np.ndarray):
        return NUMPY
    if _is_a(kind, "torch", "Tensor"):
        from ._torch import TORCH

        return TORCH
    return _cupy_arrays() if _is_a(kind, "cupy", "ndarray") else None


def is_torch(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def is_jax(value: object) -> bool:
    return "jax" in sys.modules and isinstance(value, sys.modules["jax"].Array)


def adopt(value: Any, name: str) -> tuple[Arrays, Array]:
    """The same values as an array of a known kind, without a copy where it is an array."""
    arrays = arrays_of(value)
    if arrays is not None and arrays is not NUMPY:
        return arrays, value
    if arrays is NUMPY or not hasattr(value, "__dlpack__"):
        value = _as_numpy(value, name)
    elif value.__dlpack_device__()[0] == 1:  # DLPack's number for the host
        value = np.from_dlpack(value)
    else:
        value = _gpu_framework(name).from_dlpack(value)
    return arrays_of(value) or NUMPY, value


def _as_numpy(value: Any, name: str) -> Array:
    if hasattr(value, "mask") and np.ma.is_masked(value):
        raise InputError(f"{name} has masked values. Fill them, as with .filled(0).")
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise InputError(f"{name} is no array: {error}") from None
    if array.dtype.kind not in "biufc":
        raise InputError(f"{name} is a {type(value).__name__}, but must be an array of numbers.")
    return array


def _gpu_framework(name: str) -> Any:
    import importlib.util

    for module in sorted(("cupy", "torch"), key=lambda module: module not in sys.modules):
        if importlib.util.find_spec(module):
            return importlib.import_module(module)
    raise InputError(f"{name} is on a GPU, and its kind needs CuPy or PyTorch. Install either.")


def like(result: Array, original: Any) -> Array:
    """The result as the kind of array that `adopt` was given."""
    if arrays_of(original) or not hasattr(original, "__dlpack__"):
        return result
    if hasattr(original, "__array_namespace__"):
        return original.__array_namespace__().from_dlpack(result)
    return sys.modules[type(original).__module__.partition(".")[0]].from_dlpack(result)
