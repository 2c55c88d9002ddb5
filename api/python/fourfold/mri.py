"""Non-Cartesian MRI."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

from . import _commands
from ._arrays import Array, is_torch
from ._keywords import DIFFERENTIABLE
from ._library import InputError
from ._map import LinearMap
from ._operator import Operator

__all__ = ["Nufft", "weights"]


class Nufft(Operator):
    """From an image to its samples at `traj`, which is [..., d] with kx first.

    With `maps`, [coil, *shape], the samples begin with an axis of coils. `root_weights` multiply
    them in both directions. The other keywords are the kernel's options and the field map's.
    """

    _kind = "mri.Nufft"
    _number_type = "complex64"

    def __init__(
        self,
        shape: Sequence[int],
        traj: Array,
        *,
        traj_units: str = "cycles-per-pixel",
        maps: Array = None,
        root_weights: Array = None,
        series: bool = False,
        tolerance: float | None = None,
        **keywords: Any,
    ) -> None:
        super().__init__(
            shape=shape,
            traj=traj,
            traj_units=traj_units,
            maps=maps,
            root_weights=root_weights,
            series=series,
            tolerance=tolerance,
            **keywords,
        )

    def _set(self, changes: dict[str, Any], previous: LinearMap | None) -> None:
        super()._set(changes, previous)
        self._bare: Nufft | None = None
        if any(getattr(self._keywords[name], "requires_grad", False) for name in DIFFERENTIABLE):
            if self._map.comm is not None:
                raise InputError("comm cannot be given with arrays that need gradients.")
            bare = object.__new__(Nufft)
            bare._is_adjoint = False
            bare._keywords = self.__getstate__()[1]
            bare._set({"maps": None, "root_weights": None}, self._map)
            self._bare = bare

    def _apply(self, what: int, given: Any, scale: Any, add_to: Any, out: Any) -> Array:
        if self._bare is None or not is_torch(given) or not sys.modules["torch"].is_grad_enabled():
            return super()._apply(what, given, scale, add_to, out)
        from ._nufft_gradients import Factors
        from ._torch import finish

        self._map.shapes(what, tuple(given.shape))
        factors = Factors(self._bare, self._keywords, given.device)
        return finish(factors.apply(what, given), scale, add_to, out)


def weights(traj: Array, *, device: Any = None, **keywords: Any) -> dict[str, Array]:
    """`fourfold mri weights`: a trajectory's density weights, as {"weights": [sample]}."""
    return _commands.run("mri weights", "traj", "weights", device, {"traj": traj, **keywords})
