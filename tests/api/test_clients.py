import fourfold as ff
import numpy as np
import pytest
from conftest import FINE, OPERATORS, error, noise, trajectory


def test_jax(make, device):
    jax = pytest.importorskip("jax")
    A = make()
    values = noise((2, *A.domain_shape), A.dtype)
    x = jax.device_put(values, jax.devices(device)[0])
    assert error(A(x, scale=2), 2 * A(values)) < 1e-4
    gradient = jax.jit(jax.vmap(jax.grad(lambda x: (A(3 * x) * A(x).conj()).real.sum() / 6)))(x)
    assert error(gradient, A.adjoint(A(values)).conj()) < 1e-4


@pytest.mark.parametrize("series", [(), (2,)])
@pytest.mark.parametrize("method", ["forward", "adjoint", "normal"])
def test_jax_gradients_by_maps_weights_and_trajectory(method, series, device):
    jax = pytest.importorskip("jax")
    jnp = jax.numpy
    k, maps = trajectory(*series, 30, 2), noise((*series, 3, 6, 7), "complex64")
    given = noise((*series, *((3, 30) if method == "adjoint" else (6, 7))), "complex64", 3)
    arrays = jax.device_put((k, maps, noise((*series, 30)), given), jax.devices(device)[0])

    def ours(k, maps, roots, given):
        A = ff.mri.Nufft((6, 7), k, maps=maps, root_weights=roots, series=bool(series), **FINE)
        return getattr(A, method)(given)

    @jax.default_matmul_precision("highest")
    def direct(k, maps, roots, given):
        rows, columns = 2 * np.pi * np.mgrid[-3:3, -3:4]
        waves = jnp.exp(-1j * (k[..., 0, None, None] * columns + k[..., 1, None, None] * rows))
        matrix = jnp.einsum("...j,...jyx,...cyx->...cjyx", roots, waves, maps) / 42**0.5
        if method != "adjoint":
            given = jnp.einsum("...cjyx,...yx->...cj", matrix, given)
        if method != "forward":
            given = jnp.einsum("...cjyx,...cj->...yx", matrix.conj(), given)
        return given

    def gradient(function):
        return jax.grad(lambda *arrays: jnp.sin(function(*arrays).imag / 9).sum(), range(4))

    wanted = gradient(direct)(*arrays)
    for found in (gradient(ours)(*arrays), jax.jit(gradient(ours))(*arrays)):
        assert max(map(error, found, wanted)) < 1e-4
    by_maps = jax.grad(lambda maps: jnp.sin(ours(k, maps, *arrays[2:]).imag / 9).sum())(arrays[1])
    assert error(by_maps, wanted[1]) < 1e-4
    both = jax.vmap(lambda k: ours(k, *arrays[1:]))(jnp.stack([arrays[0], -arrays[0]]))
    assert error(both[1], direct(-arrays[0], *arrays[1:])) < 1e-4


def test_jax_refuses_other_traced_keywords():
    jax = pytest.importorskip("jax")
    with pytest.raises(ff.InputError, match="angles is traced"):
        jax.jit(lambda angles: ff.tomo.Projector((8, 8), 8, angles=angles))(np.ones(3))
    with pytest.raises(ff.InputError, match="beyond the edge"):
        jax.grad(lambda k: ff.mri.Nufft((8, 8), k)(np.ones((8, 8))).real.sum())(np.ones((3, 2)))
    with pytest.raises(ff.InputError, match="data is traced"):
        jax.jit(ff.tomo.recon)(np.ones((3, 4)))


def test_jax_waits_for_a_late_input(make, gpu):
    jax = pytest.importorskip("jax")
    A = make()
    values = noise(A.domain_shape, A.dtype)
    ones = jax.numpy.ones((4096, 4096))

    def late(x, ones):
        return A(x * (jax.numpy.linalg.matrix_power(ones / 4096, 16)[0, 0] * 8192))

    for function in (late, jax.jit(late)) * 2:
        assert error(function(jax.numpy.asarray(values), ones), 2 * A(values)) < 1e-4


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
