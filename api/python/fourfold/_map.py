"""A linear map's settings and plans, and its application to arrays, without gradients."""

from __future__ import annotations

import math
import re
import sys
import threading
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._arrays import NUMPY, Array, Arrays, adopt, arrays_of
from ._library import ADJOINT, FORWARD, HOST, InputError, Lent, Plan, Shape

_Call = tuple[Plan, int, Shape]  # with the number of items, and the shape of the result


def transposed(what: int) -> int:
    return {FORWARD: ADJOINT, ADJOINT: FORWARD}.get(what, what)


def device_named(device: object) -> int | None:
    if device is None:
        return None
    found = re.fullmatch(r"cpu|cuda(?::(\d{1,4}))?", str(device))
    if not found:
        raise InputError(f'device is "{device}". Give "cpu", "cuda", or such as "cuda:1".')
    return HOST if found[0] == "cpu" else int(found[1] or 0)


def _describe(device: int) -> str:
    return "the host" if device == HOST else f"cuda:{device}"


def device_for(named: int | None, place: int) -> int:
    """Where the work on arrays at that place runs."""
    if named is None or named == place:
        return place
    if place == HOST:
        return named
    raise InputError(
        f"the input is on {_describe(place)}, but device is {_describe(named)}. "
        "Move it, or leave device out."
    )


class LinearMap:
    """`settings` are texts, and dense arrays that nobody changes."""

    def __init__(
        self,
        kind: str,
        number_type: str,
        settings: Mapping[str, Any],
        device: object,
        comm: Any,
        previous: LinearMap | None,
    ) -> None:
        if comm is not None and not hasattr(comm, "Allreduce") and not hasattr(comm, "allreduce"):
            raise InputError("comm must be an mpi4py communicator or a torch process group.")
        self.kind, self.number_type, self.settings, self.comm = kind, number_type, settings, comm
        self.device = device_named(device)
        self._plans: dict[int, Plan] = {}
        self._calls: dict[tuple[int, int, Shape], _Call] = {}  # by what, place and shape
        self._planning = threading.Lock()
        # Plans to share with, at the first use of each device.
        self._offered: dict[int, Plan] = (
            {**previous._offered, **previous._plans} if previous else {}
        )
        self.arrays, self.resident = self._home()
        place = self.arrays.device(self.resident)
        plan = self.plan(self.arrays, device_for(self.device, place), self.arrays.stream(place))
        self.domain, self.range = plan.shape(False), plan.shape(True)

    def _home(self) -> tuple[Arrays, Array]:
        """One of its own arrays on a GPU, beside which its first plan lies, or else the host."""
        for value in self.settings.values():
            arrays = arrays_of(value)
            device = arrays.device(value) if arrays else HOST
            if arrays and device != HOST and self.device in (None, device):
                return arrays, value
        return NUMPY, None

    def plan(self, arrays: Arrays, device: int, stream: int) -> Plan:
        if device in self._plans:
            return self._plans[device]
        with self._planning:
            if device not in self._plans:
                self._plans[device] = Plan(
                    self.kind,
                    {name: lend(value, device) for name, value in self.settings.items()},
                    device,
                    stream,
                    None if device == HOST else arrays.pool,
                    self._offered.pop(device, None),
                )
            return self._plans[device]

    def shapes(self, what: int, given: Shape) -> tuple[Shape, Shape]:
        """The batch's shape and the result's."""
        item = self.range if what == ADJOINT else self.domain
        if given[-len(item) :] != item:
            raise InputError(
                f"the input's shape is {given}, but must be {item}, after any axes of a batch."
            )
        batch = given[: -len(item)]
        return batch, batch + (self.range if what == FORWARD else self.domain)

    def require_type(self, number_type: str, name: str) -> None:
        if self.number_type == "float32" and number_type.startswith("complex"):
            raise InputError(f"{name} is complex, but {self.kind} is real. Give each part alone.")

    def _ready(self, arrays: Arrays, array: Array, name: str) -> Array:
        if arrays.is_ready(array, self.number_type):
            return array
        self.require_type(arrays.number_type(array), name)
        return arrays.copy(array, self.number_type)

    def _learn(self, what: int, arrays: Arrays, place: int, given: Shape) -> _Call:
        device = device_for(self.device, place)
        batch, shape = self.shapes(what, tuple(given))
        call = self.plan(arrays, device, arrays.stream(place)), math.prod(batch), shape
        self._calls[what, place, given] = call
        return call

    def apply(
        self, what: int, given: Any, scale: float = 1, add_to: Any = None, out: Any = None
    ) -> Array:
        arrays, given = adopt(given, "the input")
        place = arrays.device(given)
        stream = arrays.stream(place)
        plan, count, shape = self._calls.get((what, place, given.shape)) or self._learn(
            what, arrays, place, given.shape
        )
        if add_to is not None:
            add_to = self._ready(arrays, _beside(add_to, "add_to", arrays, place, shape), "add_to")
        if out is None:
            out = arrays.empty(shape, self.number_type, given)
        else:
            out = _beside(out, "out", arrays, place, shape)
            if not arrays.is_ready(out, self.number_type) or not arrays.is_writable(out):
                raise InputError(f"out must be contiguous, writable and of {self.number_type}.")
        given = self._ready(arrays, given, "the input")
        is_summed = self.comm is not None and what != FORWARD
        own = arrays.empty(shape, self.number_type, given) if is_summed else out
        plan.apply(
            what,
            count,
            arrays.pointer(given),
            scale,
            0 if add_to is None or is_summed else arrays.pointer(add_to),
            arrays.pointer(own),
            stream,
        )
        if is_summed:
            self.sum_over_ranks(arrays, own)
            out[...] = own if add_to is None else own + add_to
        return out

    def sum_over_ranks(self, arrays: Arrays, array: Array) -> None:
        if hasattr(self.comm, "Allreduce"):
            # Through the host, since an MPI that cannot read a GPU's memory would end the process.
            values = arrays.to_host(array)
            self.comm.Allreduce(sys.modules["mpi4py.MPI"].IN_PLACE, values)
            if arrays.device(array) != HOST:
                arrays.assign(array, values)
        else:
            torch = sys.modules["torch"]
            torch.distributed.all_reduce(torch.as_tensor(array), group=self.comm)


def _beside(value: Any, name: str, arrays: Arrays, place: int, shape: Shape) -> Array:
    own, array = adopt(value, name)
    if name == "out" and not hasattr(value, "__dlpack__"):
        raise InputError(f"out is a {type(value).__name__}, but must be an array.")
    if own is not arrays or own.device(array) != place:
        raise InputError(f"{name} must be the input's kind of array, on {_describe(place)}.")
    if tuple(array.shape) != shape:
        raise InputError(f"{name}'s shape is {tuple(array.shape)}, but the result's is {shape}.")
    return array


def lend(value: Any, device: int) -> str | Lent:
    arrays = arrays_of(value)
    if arrays is None:
        return str(value)
    if arrays.device(value) not in (HOST, device):
        arrays, value = NUMPY, np.asarray(arrays.to_host(value))
    return Lent(
        value,
        arrays.pointer(value),
        arrays.number_type(value),
        tuple(value.shape),
        arrays.device(value),
    )
