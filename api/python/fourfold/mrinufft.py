"""Importing this registers get_operator("fourfold") with mri-nufft."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from mrinufft._utils import proper_trajectory
from mrinufft.operators.base import FourierOperatorBase

from . import mri
from ._arrays import Array, adopt, is_torch

__all__ = ["MRIFourfold"]


def _on_host(array: Array) -> Array:
    arrays, array = adopt(array, "an array")
    return arrays.to_host(array)


def _radians(samples: Array) -> Array:
    return proper_trajectory(_on_host(samples), normalize="pi")


class MRIFourfold(FourierOperatorBase):  # type: ignore[misc]
    """Its samples are in radians, with the columns in the order of the image's axes."""

    backend = "fourfold"
    available = True
    autograd_available = True

    def __init__(
        self,
        samples: Array,
        shape: Sequence[int],
        density: Any = False,
        n_coils: int = 1,
        n_batchs: int = 1,
        n_trans: int = 1,
        smaps: Any = None,
        squeeze_dims: bool = True,
        tolerance: float = 1e-5,
        **keywords: Any,
    ) -> None:
        super().__init__()
        self.shape, self.n_coils, self.n_batchs = shape, n_coils, n_batchs
        self.n_trans, self.squeeze_dims = n_trans, squeeze_dims  # the library chooses its batches
        self._samples = _radians(samples)
        self.dtype = self._samples.dtype
        self._is_conjugated = False
        self._density_there: tuple[Array, Any, Array] = (None, None, None)
        self._nufft = mri.Nufft(
            self.shape,
            self._samples[:, ::-1],
            traj_units="radians",
            tolerance=tolerance,
            **keywords,
        )
        self.compute_density(density)
        self.compute_smaps(smaps)

    def update_samples(self, new_samples: Array, *, unsafe: bool = False) -> None:
        self._samples = _on_host(new_samples) if unsafe else _radians(new_samples)
        self._nufft = self._nufft.replace(traj=self._samples[:, ::-1])
        if self._density_method is not None:
            self.compute_density(self._density_method)

    def compute_smaps(self, method: Any = None) -> None:
        if hasattr(method, "shape"):
            self.smaps = method.reshape(self.n_coils, *self.shape)
        else:
            super().compute_smaps(method)

    @property
    def smaps(self) -> Array:
        return self._smaps

    @smaps.setter
    def smaps(self, maps: Array) -> None:
        self._nufft = self._nufft.replace(maps=maps.detach() if is_torch(maps) else maps)
        self._smaps = maps
        if maps is not None:
            self.n_coils = len(maps)

    def op(self, data: Array, ksp: Array = None) -> Array:
        self.check_shape(image=data, ksp=ksp)
        images = data.reshape(self.img_full_shape)
        samples = self._scaled(self._nufft.forward, images).reshape(self.ksp_full_shape)
        return self._returned(samples, ksp)

    def adj_op(self, coeffs: Array, img: Array = None) -> Array:
        self.check_shape(image=img, ksp=coeffs)
        samples = coeffs.reshape(self.ksp_full_shape)
        if self.uses_density:
            samples = samples * self._density_beside(samples)
        return self._returned(
            self._scaled(self._nufft.adjoint, samples).reshape(self.img_full_shape), img
        )

    def _scaled(self, apply: Any, given: Array) -> Array:
        scale = 2 ** (-self.ndim / 2)
        return (
            apply(given.conj(), scale=scale).conj()
            if self._is_conjugated
            else apply(given, scale=scale)
        )

    def _returned(self, result: Array, out: Array) -> Array:
        if out is not None:
            out[...] = result.reshape(out.shape)
        return self._safe_squeeze(result)

    def _density_beside(self, samples: Array) -> Array:
        arrays, samples = adopt(samples, "coeffs")
        place = (arrays, arrays.device(samples))
        if self._density_there[0] is not self.density or self._density_there[1] != place:
            there = arrays.empty((self.n_samples,), "complex64", samples)
            arrays.assign(there, _on_host(self.density).astype(np.complex64))
            self._density_there = (self.density, place, there)
        return self._density_there[2]

    def _op(self, image: Array, coeffs: Array) -> Array:
        """Without maps or scale."""
        result = self._nufft.replace(maps=None)(image, scale=math.sqrt(math.prod(self.shape)))
        coeffs[...] = result.reshape(coeffs.shape)
        return coeffs

    def _adj_op(self, coeffs: Array, image: Array) -> Array:
        if self.uses_density:
            coeffs = coeffs * self._density_beside(coeffs)
        result = self._nufft.replace(maps=None).adjoint(
            coeffs, scale=math.sqrt(math.prod(self.shape))
        )
        image[...] = result.reshape(image.shape)
        return image

    def _make_plan_grad(self) -> None:
        """The gradient by the trajectory needs no plan of its own."""

    @contextlib.contextmanager
    def grad_traj_plan(self) -> Iterator[None]:
        """Within it the operator is its own complex conjugate."""
        self._is_conjugated = True
        try:
            yield
        finally:
            self._is_conjugated = False

    @classmethod
    def pipe(cls, kspace_loc: Array, volume_shape: Sequence[int], **_: Any) -> Array:
        """The density weights of `fourfold mri weights`, in mri-nufft's scale."""
        traj = _radians(kspace_loc)[:, ::-1]
        weights = mri.weights(traj=traj, traj_units="radians", shape=volume_shape)["weights"]
        return weights * 2 ** len(volume_shape)
