"""Holography. Lengths are metres, or text such as "532nm"."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ._arrays import Array
from ._commands import Callback, Datasets, run
from ._map import LinearMap
from ._operator import Operator

__all__ = ["Propagator", "Synthesis", "make", "view"]

Lengths = float | str | Sequence[float | str]


class Propagator(Operator):
    """Carries fields [channel, y, x] over a distance, or to [plane, ...] for a tuple of them."""

    _kind = "holo.Propagator"
    _number_type = "complex64"

    def __init__(
        self,
        shape: Sequence[int],
        *,
        wavelengths: Lengths,
        pitch: Lengths,
        distance: Lengths,
        mode: str = "physical",
        **keywords: Any,
    ) -> None:
        optics = {"wavelengths": wavelengths, "pitch": pitch, "distance": distance, "mode": mode}
        super().__init__(shape=shape, **optics, **keywords)

    def _set(self, changes: dict[str, Any], previous: LinearMap | None) -> None:
        super()._set(changes, previous)
        if isinstance(self._keywords["distance"], tuple) and len(self._map.range) == 3:
            self._map.range = (1, *self._map.range)


class Synthesis(Operator):
    """From complex rays [channel, v, u, y, x] of a `grid` of views to the hologram's field."""

    _kind = "holo.Synthesis"
    _number_type = "complex64"

    def __init__(
        self,
        shape: Sequence[int],
        grid: Sequence[int],
        *,
        wavelengths: Lengths,
        pitch: Lengths,
        distance: float | str = 0,
        mode: str = "physical",
        **keywords: Any,
    ) -> None:
        optics = {"wavelengths": wavelengths, "pitch": pitch, "distance": distance, "mode": mode}
        super().__init__(shape=shape, grid=grid, **optics, **keywords)


def make(views: Array, *, callback: Callback | None = None, **keywords: Any) -> Datasets:
    """`fourfold holo make`: from views [v, u, y, x, colour], or a focal stack, to "field"."""
    return run("holo make", {"views": views}, keywords, callback)


def view(hologram: Array, **keywords: Any) -> Datasets:
    """`fourfold holo view`: from a result of `make`, a field or levels to "intensity"."""
    return run("holo view", {"hologram": hologram}, keywords)
