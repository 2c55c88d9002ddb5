import gc

import fourfold as ff
import numpy as np
import pytest
from conftest import FINE, OPERATORS, error, noise, trajectory

torch = pytest.importorskip("torch")


def tensor(shape, dtype, device, seed=0):
    return torch.as_tensor(noise(shape, dtype, seed), device=device)


def test_tensors_give_what_arrays_do(make, device):
    A = make()
    x = tensor((2, *A.domain_shape), A.dtype, device)
    for form in (x, x.conj(), x.mT.contiguous().mT, (1j * x).conj().imag):
        found = A(form)
        assert found.device == x.device
        assert error(found, A(form.numpy(force=True))) < 1e-4


def test_gradients_are_the_adjoint(make, device):
    A = make()
    x, y = tensor(A.domain_shape, A.dtype, device), tensor(A.range_shape, A.dtype, device, 1)

    def loss(x):
        return A(x, scale=-1, add_to=y).abs().square().sum() / 2

    wanted = A.adjoint(A(x) - y)
    assert error(torch.func.grad(loss)(x), wanted) < 1e-4
    assert error(torch.func.jvp(A, (x,), (2 * x,))[1], 2 * A(x)) < 1e-5
    assert error(torch.vmap(A, -1)(torch.stack([x, 2 * x], -1))[1], 2 * A(x)) < 1e-5
    (first,) = torch.autograd.grad(loss(x.requires_grad_()), x, create_graph=True)
    assert error(first, wanted) < 1e-4
    assert error(torch.autograd.grad(first, x, wanted)[0], A.normal(wanted)) < 1e-3


def test_a_compiled_graph_serves_operators_that_are_dropped(device):
    loss = torch.compile(lambda A, x: A(x).square().sum() / 2, fullgraph=True, backend="aot_eager")
    for turn in range(12):
        A = ff.tomo.Projector((8, 8), 12, angles=[turn, 50, 100])
        x = tensor((8, 8), "float32", device).requires_grad_()
        wanted, value = A.normal(x.detach()), loss(A, x)
        del A
        gc.collect()
        value.backward()
        assert error(x.grad, wanted) < 1e-5


def test_the_custom_op_passes_opcheck():
    A = OPERATORS["nufft"]()
    x = tensor(A.domain_shape, A.dtype, "cpu").requires_grad_()
    torch.library.opcheck(torch.ops.fourfold.apply, (x, A._token, 0, list(A.range_shape)))


@pytest.mark.parametrize("series", [(), (2,)])
@pytest.mark.parametrize("method", ["forward", "adjoint", "normal"])
def test_gradients_by_maps_weights_and_trajectory(method, series, device):
    k = torch.as_tensor(2 * np.pi * trajectory(*series, 30, 2), device=device).requires_grad_()
    maps = tensor((*series, 3, 6, 7), "complex64", device).requires_grad_()
    roots = tensor((*series, 30), "float32", device).requires_grad_()
    A = ff.mri.Nufft(
        (6, 7), k, traj_units="radians", maps=maps, root_weights=roots, series=bool(series), **FINE
    )
    rows, columns = torch.as_tensor(np.mgrid[-3:3, -3:4], device=device)
    waves = torch.exp(-1j * (k[..., 0, None, None] * columns + k[..., 1, None, None] * rows))
    matrix = torch.einsum("...j,...jyx,...cyx->...cjyx", roots + 0j, waves, maps) / 42**0.5
    given = tensor(A.range_shape if method == "adjoint" else A.domain_shape, A.dtype, device, 3)
    wanted = given
    if method != "adjoint":
        wanted = torch.einsum("...cjyx,...yx->...cj", matrix, wanted)
    if method != "forward":
        wanted = torch.einsum("...cjyx,...cj->...yx", matrix.conj(), wanted)
    found = getattr(A, method)(given)
    assert error(found, wanted) < 1e-4
    pull = tensor(tuple(found.shape), A.dtype, device, 4)
    gradients = (torch.autograd.grad(result, (k, maps, roots), pull) for result in (found, wanted))
    for ours, theirs in zip(*gradients, strict=True):
        assert error(ours, theirs) < 1e-4


def test_other_gradients_are_refused_by_name():
    with pytest.raises(ff.InputError, match="angles needs a gradient"):
        ff.tomo.Projector((8, 8), 8, angles=torch.zeros(3, requires_grad=True))


def test_writing_to_out_spoils_a_saved_tensor_loudly():
    A = OPERATORS["slice"]()
    weight, x = torch.ones((), requires_grad=True), torch.ones(A.domain_shape)
    product = (weight * x).sum()
    A.normal(2 * x, out=x)
    with pytest.raises(RuntimeError, match="inplace"):
        product.backward()


def test_input_made_late_on_a_side_stream(make, gpu):
    A = make()
    values = tensor(A.domain_shape, A.dtype, gpu)
    wanted, x = A.normal(values), torch.zeros_like(values)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        found = A.normal(x.copy_(values))
        assert not torch.cuda.current_stream().query()
    torch.cuda.synchronize()
    assert error(found, wanted) < 1e-5


def test_a_cuda_graph_replays(make, gpu):
    A = make()
    x = tensor(A.domain_shape, A.dtype, gpu)
    wanted = A.adjoint(A(x), add_to=A.normal(x))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        found = A.adjoint(A(x), add_to=A.normal(x))
    x *= 1000
    graph.replay()
    assert error(found, 1000 * wanted) < 1e-5


def test_dropped_operators_leave_nothing(gpu):
    def use_all(rounds):
        for make in list(OPERATORS.values()) * rounds:
            A = make()
            A.normal(tensor(A.domain_shape, A.dtype, gpu))
        del A
        gc.collect()
        return torch.cuda.memory_allocated()

    assert use_all(1) == use_all(100)


def test_a_full_gpu_is_a_memory_error(gpu):
    A = ff.mri.Nufft((256, 256, 256), trajectory(99, 3))
    x = torch.ones(A.domain_shape, dtype=torch.complex64, device=gpu)
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(1e-6)
    try:
        with pytest.raises(MemoryError):
            A(x)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert A(x).isfinite().all()
