"""JAX's arrays: a linear primitive, which runs on XLA's buffers and stream."""

from __future__ import annotations

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.buffer_callback import buffer_callback
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from ._arrays import NUMPY, Array
from ._library import InputError
from ._map import LinearMap, transposed


def concrete(array: Array, name: str) -> Array:
    if isinstance(array, jax.core.Tracer):
        raise InputError(f"{name} is traced by JAX. Make the operator outside jit, grad and vmap.")
    return np.asarray(array)


def _result_type(given: Array, *, linear: LinearMap, what: int) -> Any:
    return jax.core.ShapedArray(linear.shapes(what, given.shape)[1], given.dtype)


def _call(given: Array, *, linear: LinearMap, what: int) -> Array:
    batch, shape = linear.shapes(what, given.shape)

    def run(context: Any, out: Any, buffer: Any) -> None:
        kind, device = out.__dlpack_device__()
        if kind == 1:  # DLPack's number for the host
            linear.apply(what, np.asarray(buffer), out=np.asarray(out))
            return
        pointers = [each.__cuda_array_interface__["data"][0] for each in (buffer, out)]
        linear.plan(NUMPY, linear.device_for(device), context.stream).apply(
            what, math.prod(batch), pointers[0], 1, 0, pointers[1], context.stream
        )

    return buffer_callback(run, jax.ShapeDtypeStruct(shape, given.dtype))(given)


def _transpose(cotangent: Array, _given: Array, *, linear: LinearMap, what: int) -> list[Array]:
    return [jnp.conj(_linear.bind(jnp.conj(cotangent), linear=linear, what=transposed(what)))]


def _batched(given: Any, axes: Any, **settings: Any) -> tuple[Array, int]:
    return _linear.bind(jnp.moveaxis(given[0], axes[0], 0), **settings), 0


_linear = Primitive("fourfold")
_linear.def_impl(_call)
_linear.def_abstract_eval(_result_type)
mlir.register_lowering(_linear, mlir.lower_fun(_call, multiple_results=False))
ad.deflinear2(_linear, _transpose)
batching.primitive_batchers[_linear] = _batched


def apply(linear: LinearMap, what: int, given: Array, scale: Any, add_to: Any, out: Any) -> Array:
    if out is not None:
        raise InputError("out cannot be given, since JAX's arrays never change.")
    if linear.comm is not None:
        raise InputError("comm does not serve JAX's arrays. Leave it out, and use jax.lax.psum.")
    if jnp.ndim(scale) or jnp.iscomplexobj(scale):
        raise InputError("scale must be one real number.")
    linear.require_type(given.dtype.name, "the input")
    shape = linear.shapes(what, given.shape)[1]
    result = _linear.bind(given.astype(linear.number_type), linear=linear, what=what)
    if not isinstance(scale, int | float) or scale != 1:
        result = result * scale
    if add_to is not None:
        linear.require_type(add_to.dtype.name, "add_to")
        if add_to.shape != shape:
            raise InputError(f"add_to's shape is {add_to.shape}, but the result's is {shape}.")
        result = result + add_to
    return result.astype(linear.number_type)
