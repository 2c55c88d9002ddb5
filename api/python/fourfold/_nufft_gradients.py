"""Nufft as the product of its factors, so that a framework finds the gradients of their arrays."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

from ._arrays import Array
from ._library import ADJOINT, FORWARD
from ._map import LinearMap

# Applies the bare transform F(k), forward or adjoint.
Transform = Callable[[int, Array], Array]


def apply_product(
    bare: LinearMap, transform: Transform, maps: Array, roots: Array, what: int, given: Array
) -> Array:
    """A = W F S, for the root weights W and the maps S. Either may be None."""
    sides = bare.settings["traj"].shape[-1]
    has_series = len(bare.domain) > sides
    coil_axis = -len(bare.domain) - 1
    if maps is not None and has_series:  # as [coil, series, *shape]
        maps = maps.swapaxes(0, 1) if maps.ndim == sides + 2 else maps[:, None]

    def swap_coil_and_series(samples: Array) -> Array:
        series = -len(bare.range)
        return samples.swapaxes(series, series - 1) if has_series and maps is not None else samples

    def weighted(samples: Array) -> Array:
        return samples if roots is None else samples * roots

    if what == ADJOINT:
        samples = swap_coil_and_series(given)
    else:
        if maps is not None:
            given = given.reshape(*given.shape[: coil_axis + 1], 1, *bare.domain) * maps
        samples = weighted(transform(FORWARD, given))
    if what == FORWARD:
        return swap_coil_and_series(samples)
    image = transform(ADJOINT, weighted(samples))
    return image if maps is None else (image * maps.conj()).sum(coil_axis)


def changes(
    bare: LinearMap,
    transform: Transform,
    move: Array,
    arange: Callable[[int], Array],
    what: int,
    given: Array,
) -> Iterator[Array]:
    """The terms by which F(k + move) differs from F(k) to first order.

    That of the axis a is -2 pi i move_a F(k) n_a, with n = index - floor(N / 2).
    """
    for axis in range(move.shape[-1]):
        side = bare.domain[-1 - axis]
        units = bare.settings.get("traj_units", "").lower().replace("_", "-")
        radians = {"radians": 1, "cycles-per-fov": 2 * math.pi / side}.get(units, 2 * math.pi)
        n = (arange(side) - side // 2).reshape(-1, *[1] * axis)
        if what == FORWARD:
            yield -1j * radians * move[..., axis] * transform(FORWARD, n * given)
        else:
            yield n * transform(ADJOINT, 1j * radians * move[..., axis] * given)
