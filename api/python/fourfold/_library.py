"""The shared library, with its errors, notes and warnings in Python's terms."""

from __future__ import annotations

import contextlib
import ctypes
import os
import re
import threading
import warnings
import weakref
from collections.abc import Callable, Iterator, Mapping
from ctypes import byref, c_char_p, c_float, c_int, c_int64, c_void_p
from typing import Any, NamedTuple

import numpy as np

FORWARD, ADJOINT, NORMAL = range(3)
HOST = -1

Shape = tuple[int, ...]


class InputError(ValueError):
    """An argument that cannot be used. The message says what to give instead."""


_c = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libfourfold.so"))
_p = c_void_p
_c.fourfold_version.restype = _c.fourfold_error.restype = c_char_p
_c.fourfold_set_array.argtypes = [_p, c_char_p, _p, c_char_p, c_int, _p, c_int]
_c.fourfold_plan.argtypes = [c_char_p, _p, c_int, _p, _p]
_c.fourfold_apply.argtypes = [_p, c_int, c_int64, _p, c_float, _p, _p, _p]

_heard: dict[int, list[tuple[bool, str]]] = {}


# An exception cannot pass through C, and a warning may be one, so lines wait for the call's end.
def _hear(is_warning: int, line: bytes) -> None:
    _heard.setdefault(threading.get_ident(), []).append((bool(is_warning), _in_keywords(line)))


_listen = ctypes.CFUNCTYPE(None, c_int, c_char_p)(_hear)


def when_dropped(owner: object, action: Callable[..., object], *arguments: object) -> None:
    """Not at exit, when CUDA may be gone already."""
    finalizer: Any = weakref.finalize(owner, action, *arguments)
    finalizer.atexit = False


def _in_keywords(text: bytes) -> str:
    return re.sub(
        r"(?<![\w-])--([a-z][\w-]*)",
        lambda option: option[1].replace("-", "_"),
        text.decode(errors="replace"),
    )


def _check(status: int) -> None:
    if status:
        _heard.pop(threading.get_ident(), None)
        kind = {2: InputError, 3: MemoryError}.get(status, RuntimeError)
        raise kind(_in_keywords(_c.fourfold_error()))
    if _heard:
        import logging

        for is_warning, line in _heard.pop(threading.get_ident(), []):
            if is_warning:
                warnings.warn(line, stacklevel=2)
            else:
                logging.getLogger("fourfold").info("%s", line)


def version() -> str:
    return str(_c.fourfold_version().decode())


def info() -> str:
    """Lines on the build and the GPUs."""
    text = c_char_p()
    _check(_c.fourfold_describe(byref(text)))
    return (text.value or b"").decode()


class Pool:
    """A framework's GPU memory. allocate(bytes, device, stream) gives 0 where there is none."""

    def __init__(
        self, allocate: Callable[[int, int, int | None], int], release: Callable[[int], object]
    ) -> None:
        self.allocate = ctypes.CFUNCTYPE(_p, c_int64, c_int, _p)(allocate)
        self.release = ctypes.CFUNCTYPE(None, _p)(release)


class Lent(NamedTuple):
    """A dense array that never changes."""

    owner: Any
    pointer: int
    number_type: str
    shape: Shape
    device: int


class Plan:
    """An operator on one device. It shares what it can with `previous`."""

    def __init__(
        self,
        kind: str,
        settings: Mapping[str, str | Lent],
        device: int,
        stream: int,
        pool: Pool | None,
        previous: Plan | None,
    ) -> None:
        self.handle: c_void_p = c_void_p()
        # The arrays outlive the work that reads them.
        when_dropped(self, _free, self.handle, settings)
        with _table(settings, pool, previous) as table:
            _check(_c.fourfold_plan(kind.encode(), table, device, stream, byref(self.handle)))

    def shape(self, of_range: bool) -> Shape:
        axes, sides = c_int(), (c_int64 * 8)()
        _check(_c.fourfold_shape(self.handle, of_range, byref(axes), sides))
        return tuple(sides[: axes.value])

    def apply(
        self, what: int, batch: int, given: int, scale: float, add_to: int, out: int, stream: int
    ) -> None:
        _check(_c.fourfold_apply(self.handle, what, batch, given, scale, add_to, out, stream))


def run(
    command: str, settings: Mapping[str, str | Lent], device: int, stream: int, name: str
) -> Any:
    """Runs a command, and returns that dataset as NumPy's array."""
    result, data, number_type = c_void_p(), c_void_p(), c_char_p()
    axes, sides, place = c_int(), (c_int64 * 8)(), c_int()
    try:
        with _table(settings, None, None) as table:
            _check(_c.fourfold_run(command.encode(), table, device, _p(stream), byref(result)))
        found = (byref(data), byref(number_type), byref(axes), sides, byref(place))
        _check(_c.fourfold_get_array(result, name.encode(), *found))
        values = np.empty(sides[: axes.value], (number_type.value or b"").decode())
        ctypes.memmove(values.ctypes.data, data, values.nbytes)
        return values
    finally:
        _c.fourfold_free(result)


@contextlib.contextmanager
def _table(
    settings: Mapping[str, str | Lent], pool: Pool | None, previous: Plan | None
) -> Iterator[c_void_p]:
    table = c_void_p()
    _check(_c.fourfold_new(byref(table)))
    try:
        for keyword, value in settings.items():
            _set(table, keyword.rstrip("_").replace("_", "-").encode(), value)
        memory = (pool.allocate, pool.release) if pool else (None, None)
        _check(_c.fourfold_set_host(table, _listen, *memory, previous and previous.handle))
        yield table
    finally:
        _c.fourfold_free(table)


def _set(table: c_void_p, name: bytes, value: str | Lent) -> None:
    if isinstance(value, str):
        _check(_c.fourfold_set_text(table, name, value.encode()))
        return
    sides = (c_int64 * len(value.shape))(*value.shape)
    number_type = value.number_type.encode()
    _check(
        _c.fourfold_set_array(
            table, name, value.pointer, number_type, len(sides), sides, value.device
        )
    )


def _free(handle: c_void_p, _lent: object) -> None:
    _c.fourfold_free(handle)
