"""Single-particle diffraction."""

from __future__ import annotations

from typing import Any

from ._arrays import Array
from ._commands import Callback, Datasets, run
from ._operator import Operator

__all__ = ["Slicer", "compare", "phase", "recon"]


class Slicer(Operator):
    """From a model [x, y, z] to [rotation, pixel]: trilinear at R^T p + size // 2, and 0 outside.

    `pixels` is [pixel, 3], and `quat` is [rotation, 4 or 5].
    """

    _kind = "emc.Slicer"
    _number_type = "float32"

    def __init__(self, size: int, pixels: Array, quat: Array, **keywords: Any) -> None:
        super().__init__(size=size, pixels=pixels, quat=quat, **keywords)


def recon(photons: Array, *, callback: Callback | None = None, **keywords: Any) -> Datasets:
    """`fourfold emc recon`: from photons [frame, pixel], dense or sparse, to "intens".

    It needs a `detector`, and goes on from what the callback writes into its state.
    """
    return run("emc recon", {"photons": photons}, keywords, callback)


def phase(data: Array, **keywords: Any) -> Datasets:
    """`fourfold emc phase`: from an intensity, or a result of `recon`, to "density"."""
    return run("emc phase", {"data": data}, keywords)


def compare(a: Array, b: Array, **keywords: Any) -> Datasets:
    """`fourfold emc compare`: of two intensities, or two results of `recon` or `phase`."""
    return run("emc compare", {"a": a, "b": b}, keywords)
