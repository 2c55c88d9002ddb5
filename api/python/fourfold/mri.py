"""Non-Cartesian MRI."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

from ._arrays import Array, is_torch
from ._commands import Callback, Datasets, run
from ._keywords import DIFFERENTIABLE, is_traced
from ._library import InputError
from ._map import LinearMap
from ._operator import Operator

__all__ = ["Nufft", "maps", "recon", "weights"]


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
        factors = [self._keywords[name] for name in DIFFERENTIABLE]
        self._is_traced = any(map(is_traced, factors))
        if self._is_traced or any(getattr(factor, "requires_grad", False) for factor in factors):
            if self._map.comm is not None:
                raise InputError("comm cannot be given with arrays that need gradients.")
            bare = object.__new__(Nufft)
            bare._is_adjoint = False
            bare._keywords = self._keywords | {"traj": self._map.settings["traj"]}
            bare._set({"maps": None, "root_weights": None}, self._map)
            self._bare = bare

    def _apply(self, what: int, given: Any, scale: Any, add_to: Any, out: Any) -> Array:
        if self._bare is not None and self._is_traced:
            from . import _jax

            apply_factors = _jax.apply_factors
        elif self._bare is not None and is_torch(given) and sys.modules["torch"].is_grad_enabled():
            from . import _torch

            apply_factors = _torch.apply_factors
        else:
            return super()._apply(what, given, scale, add_to, out)
        self._map.shapes(what, tuple(given.shape))
        return apply_factors(self._bare, self._keywords, what, given, scale, add_to, out)

    def norm(self) -> float:
        if self._is_traced:
            raise InputError("norm needs the values of arrays that JAX traces. Call it outside.")
        return super().norm()


def recon(samples: Array, *, callback: Callback | None = None, **keywords: Any) -> Datasets:
    """`fourfold mri recon`: from samples [coil, ...], at `traj` or Cartesian, to "image"."""
    return run("mri recon", {"samples": samples}, keywords, callback)


def maps(samples: Array, **keywords: Any) -> Datasets:
    """`fourfold mri maps`: the coils' "maps". `recon` takes the whole result as its `maps`."""
    return run("mri maps", {"samples": samples}, keywords)


def weights(traj: Array, **keywords: Any) -> Datasets:
    """`fourfold mri weights`: a trajectory's density "weights", one for each sample."""
    return run("mri weights", {"traj": traj}, keywords)
