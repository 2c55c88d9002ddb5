"""PyTorch's tensors, and gradients: that of a linear map is its adjoint."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from ._arrays import Array, Arrays
from ._library import HOST, InputError, Pool, Shape, when_dropped
from ._map import LinearMap, transposed
from ._nufft_gradients import apply_product, changes
from ._operator import Operator

_TYPES = {name: kind for name, kind in vars(torch).items() if isinstance(kind, torch.dtype)}


def _allocate(size: int, device: int, stream: int | None) -> int:
    try:
        return int(torch.cuda.caching_allocator_alloc(size, device, stream or 0))
    except torch.OutOfMemoryError:
        return 0


class TorchArrays(Arrays):
    pool = Pool(_allocate, torch.cuda.caching_allocator_delete)

    def device(self, array: Array) -> int:
        if not array.is_cuda and not array.is_cpu or array.layout is not torch.strided:
            raise InputError(
                f"a tensor is {array.layout} on {array.device}. Give a dense one on cpu or cuda."
            )
        return int(array.get_device())

    def stream(self, device: int) -> int:
        # What torch's own compiled code calls: current_stream() takes ten times as long.
        return 0 if device == HOST else int(torch._C._cuda_getCurrentRawStream(device))

    def number_type(self, array: Array) -> str:
        return str(array.dtype).removeprefix("torch.")

    def pointer(self, array: Array) -> int:
        return int(array.data_ptr())

    def is_ready(self, array: Array, number_type: str) -> bool:
        return bool(
            array.dtype is _TYPES[number_type]
            and array.is_contiguous()
            and not array.is_conj()
            and not array.is_neg()
        )

    def is_writable(self, array: Array) -> bool:
        return True

    def copy(self, array: Array, number_type: str) -> Array:
        try:
            dense = array.to(_TYPES[number_type], memory_format=torch.contiguous_format, copy=True)
            return dense.resolve_conj().resolve_neg()
        except torch.OutOfMemoryError as error:
            raise MemoryError(str(error)) from None

    def empty(self, shape: Shape, number_type: str, beside: Array) -> Array:
        try:
            return beside.new_empty(*shape, dtype=_TYPES[number_type])
        except torch.OutOfMemoryError as error:
            raise MemoryError(str(error)) from None

    def to_host(self, array: Array) -> Array:
        return array.numpy(force=True)

    def assign(self, array: Array, values: Array) -> None:
        array.copy_(torch.from_numpy(values))


TORCH = TorchArrays()


class _Linear(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, given: Array, linear: LinearMap, what: int) -> Array:
        context.linear, context.what = linear, what
        return linear.apply(what, given)

    @staticmethod
    def backward(context: Any, gradient: Array) -> tuple[Array, None, None]:
        return _traced(gradient, context.linear, transposed(context.what)), None, None

    @staticmethod
    def jvp(context: Any, tangent: Array, *_: None) -> Array:
        return _traced(tangent, context.linear, context.what)


class _Transformable(_Linear):
    """The form that torch.func needs, whose calls take several times as long."""

    @staticmethod
    def forward(given: Array, linear: LinearMap, what: int) -> Array:  # type: ignore[override]
        return linear.apply(what, given)

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Array, LinearMap, int], _output: Array) -> None:
        _, context.linear, context.what = inputs

    @staticmethod
    def vmap(_info: Any, axes: Any, given: Array, linear: LinearMap, what: int) -> Any:
        linear.shapes(what, tuple(given.movedim(axes[0], 0).shape[1:]))
        return _traced(given.movedim(axes[0], 0), linear, what), 0


def _traced(given: Array, linear: LinearMap, what: int) -> Array:
    function = _Transformable if torch._C._are_functorch_transforms_active() else _Linear
    return function.apply(given, linear, what)


# A compiled graph takes only tensors, so one holds the map's key, and its storage keeps the map.
_maps: dict[int, LinearMap] = {}


def token_for(linear: LinearMap) -> Array:
    key = np.zeros(1, np.int64)
    key[0] = id(key)
    _maps[id(key)] = linear
    when_dropped(key, _maps.pop, id(key))
    with torch.inference_mode(False):
        return torch.from_numpy(key)


def _by_token(
    given: torch.Tensor, token: torch.Tensor, what: int, shape: list[int]
) -> torch.Tensor:
    return _maps[int(token)].apply(what, given)


def _keep_for_backward(ctx: Any, inputs: Any, output: Array) -> None:
    given, token, ctx.what, _ = inputs
    ctx.shape = list(given.shape)
    ctx.save_for_backward(token)


def _compiled_backward(context: Any, gradient: Array) -> Any:
    (token,) = context.saved_tensors
    return _compiled(gradient, token, transposed(context.what), context.shape), None, None, None


_compiled = torch.library.custom_op("fourfold::apply", _by_token, mutates_args=())
_compiled.register_fake(lambda given, token, what, shape: given.new_empty(shape))
_compiled.register_autograd(_compiled_backward, setup_context=_keep_for_backward)


def _is_traced(given: Array, add_to: Any, out: Any) -> bool:
    if torch._C._are_functorch_transforms_active() or torch.autograd.forward_ad._current_level >= 0:
        return True
    return torch.is_grad_enabled() and bool(
        given.requires_grad
        or getattr(add_to, "requires_grad", False)
        or getattr(out, "requires_grad", False)
    )


def apply(
    linear: LinearMap, token: Array, what: int, given: Array, scale: Any, add_to: Any, out: Any
) -> Array:
    compiling = torch.compiler.is_compiling()
    if not compiling and isinstance(scale, (int, float)) and not _is_traced(given, add_to, out):
        result = linear.apply(what, given, scale, add_to, out)
        if out is not None:
            torch.autograd.graph.increment_version(out)
        return result
    if given.dtype != _TYPES[linear.number_type]:
        linear.require_type(TORCH.number_type(given), "the input")
        given = given.to(_TYPES[linear.number_type])
    if compiling and token is not None:
        result = _compiled(given, token, what, list(linear.shapes(what, tuple(given.shape))[1]))
    else:
        result = _traced(given, linear, what)
    return finish(result, scale, add_to, out)


def apply_factors(
    bare: Operator, keywords: Mapping[str, Any], what: int, given: Array, *rest: Any
) -> Array:
    """A Nufft, from its `bare` transform at the trajectory's present value."""

    def tensor(name: str, number_type: torch.dtype) -> Array:
        value = keywords[name]
        return None if value is None else torch.as_tensor(value).to(given.device, number_type)

    def fixed(what: int, array: Array) -> Array:
        return apply(bare._map, bare._token, what, array, 1, None, None)

    def moving(what: int, array: Array) -> Array:
        traj = tensor("traj", torch.float32)
        move = traj - traj.detach()  # 0, but with the trajectory's gradient
        arange = functools.partial(torch.arange, device=given.device)
        return sum(changes(bare._map, fixed, move, arange, what, array), fixed(what, array))

    transform = moving if getattr(keywords["traj"], "requires_grad", False) else fixed
    maps, roots = tensor("maps", torch.complex64), tensor("root_weights", torch.float32)
    product = apply_product(bare._map, transform, maps, roots, what, given.to(torch.complex64))
    return finish(product, *rest)


def finish(result: Array, scale: Any, add_to: Any, out: Any) -> Array:
    """add_to + scale result, by torch's own arithmetic, which it can follow."""
    if isinstance(scale, complex) or torch.is_tensor(scale) and (scale.ndim or scale.is_complex()):
        raise InputError("scale must be one real number.")
    for name, other in (("add_to", add_to), ("out", out)):
        if other is None:
            continue
        if not torch.is_tensor(other) or other.device != result.device:
            raise InputError(f"{name} must be a tensor on {result.device}, as the input is.")
        if other.shape != result.shape or other.is_complex() > result.is_complex():
            raise InputError(f"{name} must be {result.dtype} of {tuple(result.shape)}.")
    if torch.is_tensor(scale) or scale != 1:
        result = result * scale
    if add_to is not None:
        result = result + add_to.to(result.dtype)
    if out is not None and out.dtype != result.dtype:
        raise InputError(f"out must be of {result.dtype}.")
    return result if out is None else out.copy_(result)
