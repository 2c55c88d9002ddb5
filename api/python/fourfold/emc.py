"""Single-particle diffraction."""

from __future__ import annotations

from typing import Any

from ._arrays import Array
from ._operator import Operator

__all__ = ["Slicer"]


class Slicer(Operator):
    """From a model [x, y, z] to [rotation, pixel]: trilinear at R^T p + size // 2, and 0 outside.

    `pixels` is [pixel, 3], and `quat` is [rotation, 4 or 5].
    """

    _kind = "emc.Slicer"
    _number_type = "float32"

    def __init__(self, size: int, pixels: Array, quat: Array, **keywords: Any) -> None:
        super().__init__(size=size, pixels=pixels, quat=quat, **keywords)
