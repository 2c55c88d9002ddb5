import numpy as np
import pytest
from conftest import OPERATORS, error, noise, trajectory


def test_jax(make, device):
    jax = pytest.importorskip("jax")
    A = make()
    values = noise((2, *A.domain_shape), A.dtype)
    x = jax.device_put(values, jax.devices(device)[0])
    assert error(A(x, scale=2), 2 * A(values)) < 1e-4
    gradient = jax.jit(jax.vmap(jax.grad(lambda x: (A(3 * x) * A(x).conj()).real.sum() / 6)))(x)
    assert error(gradient, A.adjoint(A(values)).conj()) < 1e-4


def test_cupy_on_a_side_stream(make, gpu):
    cupy = pytest.importorskip("cupy")
    A = make()
    values = noise(A.domain_shape, A.dtype)
    with cupy.cuda.Stream(non_blocking=True):
        x = cupy.asarray(values)
        A(x)
        late = cupy.ones(1 << 27).cumsum()[0].astype("float32")
        assert error(A(2 * late * x).get(), 2 * A(values)) < 1e-4


def test_other_arrays_come_back_as_their_kind():
    xp = pytest.importorskip("array_api_strict")
    A = OPERATORS["slice"]()
    x = noise(A.domain_shape)
    found = A(xp.asarray(x))
    assert found.__array_namespace__() is xp
    assert error(np.from_dlpack(found), A(x)) == 0


def test_scipy_solves():
    linalg = pytest.importorskip("scipy.sparse.linalg")
    A = OPERATORS["series"]()
    x = noise(A.domain_shape, A.dtype)
    assert error(linalg.lsqr(A.to_scipy(), A(x).ravel())[0], x.ravel()) < 1e-2


def test_pylops_dottest(make):
    pylops = pytest.importorskip("pylops")
    A = make()
    np.random.seed(0)
    flag = 3 * (A.dtype.kind == "c")
    assert pylops.utils.dottest(pylops.aslinearoperator(A.to_scipy()), rtol=1e-3, complexflag=flag)


def test_sigpy_solves():
    sigpy = pytest.importorskip("sigpy")
    A = OPERATORS["series"]()
    x = noise(A.domain_shape, A.dtype)
    solver = sigpy.app.LinearLeastSquares(A.to_sigpy(), A(x), max_iter=200, show_pbar=False)
    assert error(solver.run(), x) < 1e-2


def test_deepinv_finds_the_proximal_point():
    pytest.importorskip("deepinv")
    import torch

    A = OPERATORS["slice"]()
    physics = A.to_deepinv()
    z, y = (torch.as_tensor(noise((2, 1, *shape))) for shape in (A.domain_shape, A.range_shape))
    assert abs(physics.adjointness_test(z)) < 1e-3
    x = physics.prox_l2(z, y, gamma=0.1)
    assert error(0.1 * A.adjoint(y - A(x)), x - z) < 1e-2


def test_the_mri_nufft_back_end_is_its_fourier_sum():
    mrinufft = pytest.importorskip("mrinufft")
    import fourfold.mrinufft  # noqa: F401

    samples = 2 * np.pi * trajectory(70, 2)
    maps, x = noise((3, 8, 12), "complex64"), noise((8, 12), "complex64", 1)
    A = mrinufft.get_operator("fourfold")(samples, x.shape, n_coils=3, smaps=maps, density=True)
    waves = np.exp(-1j * np.tensordot(samples, np.mgrid[-4:4, -6:6], 1)) / A.norm_factor
    y = np.einsum("jyx,cyx->cj", waves, maps * x)
    assert error(A.op(x), y) < 1e-4
    back = np.einsum("jyx,cyx,cj->yx", waves.conj(), maps.conj(), A.density * y)
    assert error(A.adj_op(y), back) < 1e-4
