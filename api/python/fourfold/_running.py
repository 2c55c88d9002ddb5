"""A command while it runs: what it says and asks, and the table of its results."""

from __future__ import annotations

import ctypes
import re
import warnings
from collections.abc import Callable, Generator, Iterator, Mapping
from ctypes import POINTER, byref, c_bool, c_char_p, c_int, c_int64, c_void_p
from typing import Any

import numpy as np

from ._library import (
    Lent,
    Shape,
    check,
    entry_name,
    in_keywords,
    library,
    set_entry,
    settings_table,
)

_NOTE, _WARNING, _LULL, _FETCH, _ROOM, _STEP = range(6)

# A dataset of a file is read only if the command asks for it.
Unread = Callable[[], Lent]


class _Event(ctypes.Structure):
    _fields_ = [
        ("kind", ctypes.c_uint8),
        ("text", c_char_p),
        ("steps", c_int64),
        ("type", c_char_p),
        ("axes", c_int),
        ("shape", POINTER(c_int64)),
        ("data", c_void_p),
        ("ends_method", c_bool),
        ("goes_on", c_bool),
    ]


_Follower = ctypes.CFUNCTYPE(None, POINTER(_Event))


class Running:
    """make_room(name, shape, type) gives the main array's pointer. after_step(steps) may end the
    method. `renamed` has the library's names for the positional arguments."""

    def __init__(
        self,
        make_room: Callable[[str, Shape, str], int],
        after_step: Callable[[int], object] | None,
        renamed: Mapping[str, str],
    ) -> None:
        self._make_room, self._after_step, self._renamed = make_room, after_step, renamed
        self._main = ""
        self._table = c_void_p()
        self._unread: dict[bytes, Unread] = {}
        self._read: list[Lent] = []
        self._failures: list[BaseException] = []

    def run(
        self, command: str, settings: Mapping[str, str | Lent | Unread], device: int, stream: int
    ) -> dict[str, Any]:
        """All results but the main array, as NumPy's."""
        for ours, theirs in self._renamed.items():
            pattern = re.compile(rf"^{ours}\b")
            settings = {pattern.sub(theirs, name): value for name, value in settings.items()}
        self._unread = {entry_name(name): read for name, read in settings.items() if callable(read)}
        entries = {name: "" if callable(value) else value for name, value in settings.items()}
        events = self._events()
        next(events)
        follower, result = _Follower(events.send), c_void_p()
        try:
            with settings_table(entries, None, None) as table:
                self._table = table
                check(library.fourfold_set_follower(table, follower, self._after_step is not None))
                status = library.fourfold_run(
                    command.encode(), table, device, c_void_p(stream), byref(result)
                )
            if self._failures:
                raise self._failures.pop()
            check(status, self._in_keywords)
            return {name: _copy_of(result, name) for name in _names(result) if name != self._main}
        finally:
            self._table = c_void_p()
            events.close()
            library.fourfold_free(result)

    # An exception cannot pass through C. Ctrl-C raises one as soon as Python runs again, which in a
    # function would be before its `try`. A generator waits within that.
    def _events(self) -> Generator[None, Any, None]:
        while True:
            try:
                while True:
                    event = (yield).contents
                    if not self._failures:
                        self._answer(event)
                        event.goes_on = True
            except BaseException as failure:
                if not self._table:  # the generator is being closed
                    return
                self._failures.append(failure)

    def _in_keywords(self, text: bytes) -> str:
        for ours, theirs in self._renamed.items():
            text = re.sub(rf"--{theirs}(?![\w-])".encode(), ours.encode(), text)
        return in_keywords(text)

    def _answer(self, event: _Event) -> None:
        if event.kind == _NOTE:
            import logging

            logging.getLogger("fourfold").info("%s", self._in_keywords(event.text))
        elif event.kind == _WARNING:
            warnings.warn(self._in_keywords(event.text), stacklevel=6)
        elif event.kind == _FETCH:
            self._read.append(self._unread[event.text]())
            set_entry(self._table, event.text.decode(), self._read[-1])
        elif event.kind == _ROOM:
            self._main, shape = event.text.decode(), tuple(event.shape[: event.axes])
            event.data = self._make_room(self._main, shape, event.type.decode())
        elif event.kind == _STEP and self._after_step:
            event.ends_method = bool(self._after_step(event.steps))


def _names(table: c_void_p) -> Iterator[str]:
    name, number = c_char_p(), 0
    while True:
        check(library.fourfold_array_name(table, c_int64(number), byref(name)))
        if name.value is None:
            return
        yield name.value.decode()
        number += 1


def _copy_of(table: c_void_p, name: str) -> Any:
    data, number_type, axes, sides = c_void_p(), c_char_p(), c_int(), (c_int64 * 8)()
    found = (byref(data), byref(number_type), byref(axes), sides, byref(c_int()))
    check(library.fourfold_get_array(table, name.encode(), *found))
    values = np.empty(sides[: axes.value], (number_type.value or b"").decode())
    ctypes.memmove(values.ctypes.data, data, values.nbytes)
    return values
