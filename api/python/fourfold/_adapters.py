"""An operator as other libraries' operators."""

from __future__ import annotations

import importlib
import math
from typing import TYPE_CHECKING, Any

from ._arrays import Array

if TYPE_CHECKING:
    from ._operator import Operator


def to_scipy(operator: Operator, cupy: bool) -> Any:
    linalg = importlib.import_module("cupyx.scipy.sparse.linalg" if cupy else "scipy.sparse.linalg")
    return linalg.LinearOperator(
        (math.prod(operator.range_shape), math.prod(operator.domain_shape)),
        matvec=lambda x: operator.forward(x.reshape(operator.domain_shape)).ravel(),
        rmatvec=lambda y: operator.adjoint(y.reshape(operator.range_shape)).ravel(),
        dtype=operator.dtype,
    )


def to_sigpy(operator: Operator) -> Any:
    from sigpy.linop import Linop

    class Normal(Linop):  # type: ignore[misc]
        def _apply(self, input: Array) -> Array:
            return operator.normal(input)

        def _adjoint_linop(self) -> Any:
            return self

    class Fourfold(Linop):  # type: ignore[misc]
        def _apply(self, input: Array) -> Array:
            return operator.forward(input)

        def _adjoint_linop(self) -> Any:
            return to_sigpy(operator.H)

        def _normal_linop(self) -> Any:
            return Normal(operator.domain_shape, operator.domain_shape)

    return Fourfold(operator.range_shape, operator.domain_shape)


def to_deepinv(operator: Operator) -> Any:
    from deepinv.physics import LinearPhysics

    class Fourfold(LinearPhysics):  # type: ignore[misc]
        def A(self, x: Array, **_: Any) -> Array:
            return operator.forward(x)

        def A_adjoint(self, y: Array, **_: Any) -> Array:
            return operator.adjoint(y)

        def A_adjoint_A(self, x: Array, **_: Any) -> Array:
            return operator.normal(x)

    return Fourfold()
