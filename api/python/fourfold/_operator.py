"""What all operators have in common."""

from __future__ import annotations

import copy
import math
import numbers
import sys
from typing import Any, ClassVar, TypeVar

import numpy as np

from . import _adapters
from ._arrays import Array, is_jax, is_torch, like
from ._keywords import as_setting, keep
from ._library import ADJOINT, FORWARD, NORMAL, InputError, Shape
from ._map import LinearMap

Self = TypeVar("Self", bound="Operator")


class Operator:
    """A linear map that never changes. Further leading axes of an input are a batch."""

    _kind: ClassVar[str]
    _number_type: ClassVar[str]

    def __init__(self, **keywords: Any) -> None:
        self._is_adjoint = False
        self._keywords: dict[str, Any] = {}
        self._set(keywords, None)

    def _set(self, changes: dict[str, Any], previous: LinearMap | None) -> None:
        ranks = ("device", "comm")
        self._keywords = self._keywords | {
            name: value if name in ranks else keep(name, value) for name, value in changes.items()
        }
        settings = {
            name: as_setting(name, value)
            for name, value in self._keywords.items()
            if value is not None and name not in ranks
        }
        device, comm = map(self._keywords.get, ranks)
        self._map = LinearMap(self._kind, self._number_type, settings, device, comm, previous)
        self._token: Any = None  # what stands for the map in a compiled graph
        if "torch" in sys.modules:
            from ._torch import token_for

            self._token = token_for(self._map)

    def __getstate__(self) -> tuple[bool, dict[str, Any]]:
        return self._is_adjoint, {
            name: value.detach() if is_torch(value) else value
            for name, value in self._keywords.items()
        }

    def __setstate__(self, state: tuple[bool, dict[str, Any]]) -> None:
        self._is_adjoint, self._keywords = state[0], {}
        self._set(state[1], None)

    def __copy__(self: Self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __repr__(self) -> str:
        name = self._kind + ".H" * self._is_adjoint
        return f"<{name} from {self.domain_shape} to {self.range_shape}>"

    def replace(self: Self, **keywords: Any) -> Self:
        """A new operator with these keywords changed, which shares what plans it can."""
        changed = copy.copy(self)
        changed._set(keywords, self._map)
        return changed

    @property
    def domain_shape(self) -> Shape:
        return self._map.range if self._is_adjoint else self._map.domain

    @property
    def range_shape(self) -> Shape:
        return self._map.domain if self._is_adjoint else self._map.range

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._number_type)

    @property
    def H(self: Self) -> Self:
        adjoint = copy.copy(self)
        adjoint._is_adjoint = not self._is_adjoint
        return adjoint

    @property
    def T(self: Self) -> Self:
        if self._number_type != "float32":
            raise AttributeError(f"{self._kind} is complex. H is its adjoint.")
        return self.H

    def forward(self, x: Array, *, scale: Any = 1, add_to: Any = None, out: Any = None) -> Array:
        """add_to + scale A x, in `out` if that is given."""
        return self._apply(ADJOINT if self._is_adjoint else FORWARD, x, scale, add_to, out)

    __call__ = forward

    def adjoint(self, y: Array, *, scale: Any = 1, add_to: Any = None, out: Any = None) -> Array:
        """add_to + scale A^H y."""
        return self._apply(FORWARD if self._is_adjoint else ADJOINT, y, scale, add_to, out)

    def normal(self, x: Array, *, scale: Any = 1, add_to: Any = None, out: Any = None) -> Array:
        """add_to + scale A^H A x."""
        if self._is_adjoint:
            return self.adjoint(self.forward(x), scale=scale, add_to=add_to, out=out)
        return self._apply(NORMAL, x, scale, add_to, out)

    def _apply(self, what: int, given: Any, scale: Any, add_to: Any, out: Any) -> Array:
        if is_torch(given):
            if self._token is None:  # an import in every call would take a sixth of its time
                from . import _torch  # noqa: F401
            front_end = sys.modules["fourfold._torch"]
            return front_end.apply(self._map, self._token, what, given, scale, add_to, out)
        if is_jax(given):
            from . import _jax

            return _jax.apply(self._map, what, given, scale, add_to, out)
        if not isinstance(scale, numbers.Real):
            if getattr(scale, "shape", None) != () or "complex" in str(scale.dtype):
                raise InputError("scale must be one real number.")
        result = self._map.apply(what, given, float(scale), add_to, out)
        return like(result, given) if out is None else out

    def norm(self) -> float:
        """The largest singular value, to 1 %."""
        # Lanczos on A^H A. Its estimate of the largest eigenvalue is off by about (ln(n) / 4k)^2
        # after k steps at worst, and so under 2 % here for any size n.
        steps = 40
        linear = self._map
        vector = np.random.default_rng(0).standard_normal(linear.domain, np.float32)
        vector = (vector / np.linalg.norm(vector)).astype(self.dtype)
        before, beside = np.zeros_like(vector), 0.0
        tridiagonal = np.zeros((steps + 1, steps + 1))
        arrays = linear.arrays
        there = arrays.empty(linear.domain, self._number_type, linear.resident)
        for step in range(steps):
            arrays.assign(there, vector)
            image = arrays.to_host(linear.apply(NORMAL, there))
            tridiagonal[step, step] = along = float(np.vdot(vector, image).real)
            image -= along * vector + beside * before
            beside = math.sqrt(np.sum(np.square(np.abs(image), dtype=float)))
            if beside <= 1e-5 * along:
                break
            tridiagonal[step + 1, step] = beside
            before, vector = vector, image / beside
        return math.sqrt(max(np.linalg.eigvalsh(tridiagonal[: step + 1, : step + 1])[-1], 0))

    def to_scipy(self, cupy: bool = False) -> Any:
        """A flat LinearOperator, which PyLops takes too."""
        return _adapters.to_scipy(self, cupy)

    def to_sigpy(self) -> Any:
        """A Linop."""
        return _adapters.to_sigpy(self)

    def to_deepinv(self) -> Any:
        """A LinearPhysics."""
        return _adapters.to_deepinv(self)
