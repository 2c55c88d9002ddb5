"""JAX's arrays: a linear primitive, which runs on XLA's buffers and stream.

Where a Nufft's trajectory is traced, that is the primitive's second operand.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.buffer_callback import buffer_callback
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from ._arrays import NUMPY, Array
from ._keywords import is_traced
from ._library import FORWARD, HOST, InputError, Lent, Plan
from ._map import LinearMap, device_for, lend, transposed
from ._nufft_gradients import apply_product, changes
from ._operator import Operator


def _result_type(given: Array, *_traj: Array, linear: LinearMap, what: int) -> Any:
    return jax.core.ShapedArray(linear.shapes(what, given.shape)[1], given.dtype)


def _place_of(buffer: Any) -> tuple[int, int]:
    """Its device and its pointer."""
    kind, device = buffer.__dlpack_device__()
    if kind == 1:  # DLPack's number for the host
        return HOST, NUMPY.pointer(np.asarray(buffer))
    return device, buffer.__cuda_array_interface__["data"][0]


def _own_share(given: Array, *traj: Array, linear: LinearMap, what: int) -> Array:
    batch, shape = linear.shapes(what, given.shape)

    def run(context: Any, out: Any, buffer: Any, *points: Any) -> None:
        place, result = _place_of(out)
        device, stream = device_for(linear.device, place), 0 if place == HOST else context.stream
        if points:
            settings = {name: lend(value, device) for name, value in linear.settings.items()}
            settings["traj"] = Lent(None, _place_of(*points)[1], "float32", points[0].shape, place)
            plan = Plan(linear.kind, settings, device, stream, None, None)
        else:
            plan = linear.plan(NUMPY, device, stream)
        plan.apply(what, math.prod(batch), _place_of(buffer)[1], 1, 0, result, stream)

    return buffer_callback(run, jax.ShapeDtypeStruct(shape, given.dtype))(given, *traj)


def _compiled(*operands: Array, linear: LinearMap, what: int) -> Array:
    if linear.comm is not None and what != FORWARD:
        raise InputError("comm cannot sum within jit, which may reorder calls. Call it outside.")
    return _own_share(*operands, linear=linear, what=what)


def _eager(*operands: Array, linear: LinearMap, what: int) -> Array:
    if len(operands) > 1:  # within XLA's call, a bad trajectory would not raise InputError
        settings = {**linear.settings, "traj": np.ascontiguousarray(operands[1])}
        LinearMap(linear.kind, linear.number_type, settings, None, None, None)
    result = _own_share(*operands, linear=linear, what=what)
    if linear.comm is None or what == FORWARD:
        return result
    total = np.array(result)
    linear.sum_over_ranks(NUMPY, total)
    return jax.device_put(total, result.sharding)


def _jvp(operands: Any, tangents: Any, *, linear: LinearMap, what: int) -> tuple[Array, Array]:
    given, *traj = operands

    def transform(what: int, array: Array) -> Array:
        return _linear.bind(array, *traj, linear=linear, what=what)

    terms = [] if isinstance(tangents[0], ad.Zero) else [transform(what, tangents[0])]
    if traj and not isinstance(tangents[1], ad.Zero):
        terms += changes(linear, transform, tangents[1], jnp.arange, what, given)
    return transform(what, given), sum(terms[1:], terms[0])


def _transpose(cotangent: Array, _given: Array, *traj: Array, linear: LinearMap, what: int) -> Any:
    conjugate = jnp.conj(ad.instantiate_zeros(cotangent))
    image = _linear.bind(conjugate, *traj, linear=linear, what=transposed(what))
    return jnp.conj(image), *[None] * len(traj)


def _batched(operands: Any, axes: Any, **settings: Any) -> tuple[Array, int]:
    given, *traj = (
        operand if axis is None else jnp.moveaxis(operand, axis, 0)
        for operand, axis in zip(operands, axes, strict=True)
    )
    if not traj or axes[1] is None:
        return _linear.bind(given, *traj, **settings), 0
    if axes[0] is None:
        given = jnp.broadcast_to(given, (len(traj[0]), *given.shape))
    return jax.lax.map(lambda pair: _linear.bind(*pair, **settings), (given, *traj)), 0


_linear = Primitive("fourfold")
_linear.def_impl(_eager)
_linear.def_abstract_eval(_result_type)
mlir.register_lowering(_linear, mlir.lower_fun(_compiled, multiple_results=False))
ad.primitive_jvps[_linear] = _jvp
ad.primitive_transposes[_linear] = _transpose
batching.primitive_batchers[_linear] = _batched


def apply(linear: LinearMap, what: int, given: Array, *rest: Any) -> Array:
    linear.require_type(given.dtype.name, "the input")
    linear.shapes(what, given.shape)
    result = _linear.bind(given.astype(linear.number_type), linear=linear, what=what)
    return _finish(linear, result, *rest)


def apply_factors(
    bare: Operator, keywords: Mapping[str, Any], what: int, given: Array, *rest: Any
) -> Array:
    """A Nufft with traced arrays, from its `bare` transform."""

    def array(name: str, number_type: str) -> Array:
        return None if keywords[name] is None else jnp.asarray(keywords[name], number_type)

    def transform(what: int, values: Array) -> Array:
        return _linear.bind(values, *traj, linear=bare._map, what=what)

    traj = [array("traj", "float32")] if is_traced(keywords["traj"]) else []
    maps, roots = array("maps", "complex64"), array("root_weights", "float32")
    given = jnp.asarray(given, "complex64")
    return _finish(bare._map, apply_product(bare._map, transform, maps, roots, what, given), *rest)


def _finish(linear: LinearMap, result: Array, scale: Any, add_to: Any, out: Any) -> Array:
    if out is not None:
        raise InputError("out cannot be given, since JAX's arrays never change.")
    if jnp.ndim(scale) or jnp.iscomplexobj(scale):
        raise InputError("scale must be one real number.")
    if not isinstance(scale, int | float) or scale != 1:
        result = result * scale
    if add_to is not None:
        linear.require_type(add_to.dtype.name, "add_to")
        if add_to.shape != result.shape:
            raise InputError(
                f"add_to's shape is {add_to.shape}, but the result's is {result.shape}."
            )
        result = result + add_to
    return result.astype(linear.number_type)
