"""X-ray tomography."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ._arrays import Array
from ._commands import Callback, Datasets, run
from ._library import InputError
from ._operator import Operator

__all__ = ["Projector", "align", "center", "from_astra", "recon"]


class Projector(Operator):
    """Line integrals from [z, y, x] to `axes`, or from [y, x] to [view, column].

    The other keywords are the geometry, deformation and precision of `fourfold tomo project`.
    """

    _kind = "tomo.Projector"
    _number_type = "float32"

    def __init__(
        self,
        shape: Sequence[int],
        detector: Sequence[int] | int,
        *,
        matched: bool = True,
        axes: str = "view,row,column",
        **keywords: Any,
    ) -> None:
        super().__init__(shape=shape, detector=detector, matched=matched, axes=axes, **keywords)


def recon(data: Array, *, callback: Callback | None = None, **keywords: Any) -> Datasets:
    """`fourfold tomo recon`: from raw frames or line integrals to "volume"."""
    return run("tomo recon", {"data": data}, keywords, callback)


def center(data: Array, **keywords: Any) -> Datasets:
    """`fourfold tomo center`: the axis' "center", "roll" and "direction"."""
    return run("tomo center", {"data": data}, keywords)


def align(data: Array, **keywords: Any) -> Datasets:
    """`fourfold tomo align`: the views' "shifts"."""
    return run("tomo align", {"data": data}, keywords)


def from_astra(
    vol_geom: Mapping[str, Any], proj_geom: Mapping[str, Any], **keywords: Any
) -> Projector:
    """The projector of ASTRA's 3-D geometries, whose projections are [row, view, column]."""
    kind = proj_geom.get("type")
    if kind not in ("parallel3d", "cone", "parallel3d_vec", "cone_vec"):
        raise InputError(
            f'proj_geom is of type "{kind}". Give parallel3d, cone, parallel3d_vec or cone_vec.'
        )
    try:
        settings = _astra_volume(vol_geom) | _astra_views(proj_geom)
    except KeyError as missing:
        raise InputError(f"ASTRA's geometries lack {missing}. Give its 3-D ones whole.") from None
    return Projector(**(settings | keywords))


def _astra_volume(geometry: Mapping[str, Any]) -> dict[str, Any]:
    shape = [int(geometry[f"Grid{axis}Count"]) for axis in ("Slice", "Row", "Col")]
    window = geometry.get("option", geometry.get("options", {}))
    ends = [
        (window.get(f"WindowMin{axis}", -side / 2), window.get(f"WindowMax{axis}", side / 2))
        for axis, side in zip("ZYX", shape, strict=True)
    ]
    return {
        "shape": shape,
        "voxel": [(high - low) / side for (low, high), side in zip(ends, shape, strict=True)],
        "volume_center": [(low + high) / 2 for low, high in ends],
    }


def _astra_views(geometry: Mapping[str, Any]) -> dict[str, Any]:
    rows, columns = int(geometry["DetectorRowCount"]), int(geometry["DetectorColCount"])
    settings: dict[str, Any] = {"detector": (rows, columns), "axes": "row,view,column"}
    is_cone = geometry["type"].startswith("cone")
    if geometry["type"].endswith("_vec"):
        return settings | {"vectors": geometry["Vectors"], "beam": "cone" if is_cone else None}
    if is_cone:
        settings["source_distance"] = geometry["DistanceOriginSource"]
        settings["detector_distance"] = geometry["DistanceOriginDetector"]
    return settings | {
        "pixel": (geometry["DetectorSpacingY"], geometry["DetectorSpacingX"]),
        "angles": geometry["ProjectionAngles"],
        "radians": True,
        "center": (columns - 1) / 2,
    }
