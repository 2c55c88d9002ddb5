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

FORWARD, ADJOINT, NORMAL = range(3)
HOST = -1

Shape = tuple[int, ...]


class InputError(ValueError):
    """An argument that cannot be used. The message says what to give instead."""


library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libfourfold.so"))
_p = c_void_p
library.fourfold_version.restype = library.fourfold_error.restype = c_char_p
library.fourfold_set_array.argtypes = [_p, c_char_p, _p, c_char_p, c_int, _p, c_int]
library.fourfold_plan.argtypes = [c_char_p, _p, c_int, _p, _p]
library.fourfold_apply.argtypes = [_p, c_int, c_int64, _p, c_float, _p, _p, _p]

_heard: dict[int, list[tuple[bool, str]]] = {}


# An exception cannot pass through C, and a warning may be one, so lines wait for the call's end.
def _hear(is_warning: int, line: bytes) -> None:
    _heard.setdefault(threading.get_ident(), []).append((bool(is_warning), in_keywords(line)))


_listen = ctypes.CFUNCTYPE(None, c_int, c_char_p)(_hear)


def when_dropped(owner: object, action: Callable[..., object], *arguments: object) -> None:
    """Not at exit, when CUDA may be gone already."""
    finalizer: Any = weakref.finalize(owner, action, *arguments)
    finalizer.atexit = False


def _keyword(option: re.Match[str]) -> str:
    name = option[2].replace("-", "_")
    return f"{name}=False" if option[1] else name + "_" * (name == "lambda")


def in_keywords(text: bytes) -> str:
    return re.sub(r"(?<![\w-])--(no-)?([a-z][\w-]*)", _keyword, text.decode(errors="replace"))


def check(status: int, wording: Callable[[bytes], str] = in_keywords) -> None:
    if status:
        _heard.pop(threading.get_ident(), None)
        kind = {2: InputError, 3: MemoryError}.get(status, RuntimeError)
        raise kind(wording(library.fourfold_error()))
    if _heard:
        import logging

        for is_warning, line in _heard.pop(threading.get_ident(), []):
            if is_warning:
                warnings.warn(line, stacklevel=2)
            else:
                logging.getLogger("fourfold").info("%s", line)


def version() -> str:
    return str(library.fourfold_version().decode())


def info() -> str:
    """Lines on the build and the GPUs."""
    text = c_char_p()
    check(library.fourfold_describe(byref(text)))
    return (text.value or b"").decode()


class Pool:
    """A framework's GPU memory. allocate(bytes, device, stream) gives 0 where there is none."""

    def __init__(
        self, allocate: Callable[[int, int, int | None], int], release: Callable[[int], object]
    ) -> None:
        def give(size: int, device: int, stream: int | None, data: Any) -> None:
            data[0] = allocate(size, device, stream)

        self.allocate = ctypes.CFUNCTYPE(None, c_int64, c_int, _p, ctypes.POINTER(_p))(give)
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
        with settings_table(settings, pool, previous) as table:
            check(library.fourfold_plan(kind.encode(), table, device, stream, byref(self.handle)))

    def shape(self, of_range: bool) -> Shape:
        axes, sides = c_int(), (c_int64 * 8)()
        check(library.fourfold_shape(self.handle, of_range, byref(axes), sides))
        return tuple(sides[: axes.value])

    def apply(
        self, what: int, batch: int, given: int, scale: float, add_to: int, out: int, stream: int
    ) -> None:
        check(library.fourfold_apply(self.handle, what, batch, given, scale, add_to, out, stream))


@contextlib.contextmanager
def settings_table(
    settings: Mapping[str, str | Lent], pool: Pool | None, previous: Plan | None
) -> Iterator[c_void_p]:
    table = c_void_p()
    check(library.fourfold_new(byref(table)))
    try:
        for name, value in settings.items():
            set_entry(table, name, value)
        memory = (pool.allocate, pool.release) if pool else (None, None)
        check(library.fourfold_set_host(table, _listen, *memory, previous and previous.handle))
        yield table
    finally:
        library.fourfold_free(table)


def entry_name(name: str) -> bytes:
    keyword = re.split("[/@]", name)[0]
    return (keyword.rstrip("_").replace("_", "-") + name[len(keyword) :]).encode()


def set_entry(table: c_void_p, keyword: str, value: str | Lent) -> None:
    name = entry_name(keyword)
    if isinstance(value, str):
        check(library.fourfold_set_text(table, name, value.encode()))
        return
    sides = (c_int64 * len(value.shape))(*value.shape)
    number_type = value.number_type.encode()
    check(
        library.fourfold_set_array(
            table, name, value.pointer, number_type, len(sides), sides, value.device
        )
    )


def _free(handle: c_void_p, _lent: object) -> None:
    library.fourfold_free(handle)
