"""Nufft as the product of its factors, so that torch finds the gradients of their arrays."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

import torch

from ._arrays import Array
from ._library import ADJOINT, FORWARD
from ._operator import Operator


class Factors:
    """A = W F(k) S, where `bare` is F at the trajectory's present value.

    F(k + d) = F(k) - 2 pi i sum over axes a of d_a F(k) n_a to first order, with n = index -
    floor(N / 2). Here d = k - k.detach() is 0, but has k's gradient.
    """

    def __init__(self, bare: Operator, keywords: Mapping[str, Any], device: Any) -> None:
        self._bare = bare

        def tensor(name: str) -> Array:
            given = keywords[name]
            return None if given is None else torch.as_tensor(given, device=device)

        self._maps, self._roots, self._traj = tensor("maps"), tensor("root_weights"), tensor("traj")
        self._units = keywords["traj_units"]
        self._sides = self._traj.shape[-1]
        self._series = len(bare.domain_shape) - self._sides

    def apply(self, what: int, given: Array) -> Array:
        given = given.to(torch.complex64)
        samples = given if what == ADJOINT else self._forward(given)
        return samples if what == FORWARD else self._adjoint(samples)

    def _coil_first(self) -> Array:
        """The maps as [coil, series, *shape], or without series if the operator is."""
        if self._maps.ndim == self._sides + 2:
            return self._maps.transpose(0, 1)
        return self._maps.unsqueeze(1) if self._series else self._maps

    def _swap_coil_and_series(self, samples: Array) -> Array:
        series = -len(self._bare.range_shape)
        is_both = self._series and self._maps is not None
        return samples.transpose(series, series - 1) if is_both else samples

    def _moves(self) -> Iterator[tuple[Array, Array]]:
        """For each axis, 2 pi i d_a and n_a."""
        for axis in range(self._sides if self._traj.requires_grad else 0):
            side = self._bare.domain_shape[-1 - axis]
            radians = {"radians": 1, "cycles-per-fov": 2 * math.pi / side}.get(
                self._units, 2 * math.pi
            )
            k = self._traj[..., axis]
            n = torch.arange(side, device=k.device) - side // 2
            yield 1j * radians * (k - k.detach()).float(), n.reshape(-1, *[1] * axis)

    def _forward(self, image: Array) -> Array:
        if self._maps is not None:
            image = image.unsqueeze(-len(self._bare.domain_shape) - 1) * self._coil_first()
        samples = self._bare.forward(image)
        for move, n in self._moves():
            samples = samples - move * self._bare.forward(n * image)
        if self._roots is not None:
            samples = samples * self._roots.float()
        return self._swap_coil_and_series(samples)

    def _adjoint(self, samples: Array) -> Array:
        samples = self._swap_coil_and_series(samples)
        if self._roots is not None:
            samples = samples * self._roots.float()
        image = self._bare.adjoint(samples)
        for move, n in self._moves():
            image = image + n * self._bare.adjoint(move * samples)
        if self._maps is None:
            return image
        return (image * self._coil_first().conj()).sum(-len(self._bare.domain_shape) - 1)
