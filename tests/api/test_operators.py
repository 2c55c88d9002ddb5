import concurrent.futures
import pickle
import subprocess
import sys

import fourfold as ff
import numpy as np
import pytest
from conftest import ANGLES, FINE, OPERATORS, OPTICS, error, noise, trajectory


def test_the_adjoint_is_true_and_normal_is_both(make, device):
    A = make(device=device)
    x, y = noise(A.domain_shape, A.dtype), noise(A.range_shape, A.dtype, 1)
    Ax = A(x)
    assert abs(np.vdot(y, Ax) - np.vdot(A.adjoint(y), x)) < 1e-5 * np.linalg.norm(
        Ax
    ) * np.linalg.norm(y)
    assert error(A.normal(x), A.adjoint(Ax)) < 1e-4
    assert error(A.H.normal(y), A(A.H(y))) < 1e-5
    assert error(Ax, make()(x)) < 1e-4


def test_items_of_a_batch_are_independent(make, device):
    A = make(device=device)
    for apply, shape in (
        (A.forward, A.domain_shape),
        (A.adjoint, A.range_shape),
        (A.normal, A.domain_shape),
    ):
        batch = noise((2, 3, *shape), A.dtype)
        batch[0, 1] = np.nan
        batch[1, 0] *= 1e12
        found = apply(batch)
        for item in ((0, 0), (0, 2), (1, 1)):
            assert error(found[item], apply(batch[item])) < 1e-5
        assert apply(batch[:0]).shape == (0, *found.shape[1:])


def test_scale_add_to_and_out(make, device):
    A = make(device=device)
    x, y = noise(A.domain_shape, A.dtype), noise(A.range_shape, A.dtype, 1)
    wanted = y - 2 * A(x)
    assert error(A(x, scale=-2, add_to=y), wanted) < 1e-5
    out = np.full_like(y, np.nan)
    assert A(x, scale=-2, add_to=y, out=out) is out
    assert error(out, wanted) < 1e-5
    assert error(A(x, scale=-2, add_to=y, out=y), wanted) < 1e-5


def test_the_norm_is_the_largest_singular_value(make):
    A = make()
    size = np.prod(A.domain_shape)
    matrix = A(np.eye(size, dtype=A.dtype).reshape(size, *A.domain_shape)).reshape(size, -1)
    assert A.norm() == pytest.approx(np.linalg.norm(matrix, 2), rel=0.01)


def test_it_pickles(make):
    A = make().H
    y = noise(A.domain_shape, A.dtype)
    assert error(pickle.loads(pickle.dumps(A))(y), A(y)) < 1e-5


@pytest.mark.parametrize("units", ["cycles-per-pixel", "radians", "cycles-per-fov"])
def test_nufft_is_the_fourier_sum(units, device):
    k, x, maps = trajectory(50, 2), noise((6, 9), "complex64"), noise((2, 6, 9), "complex64", 2)
    rows, columns = np.mgrid[-3:3, -4:5]
    waves = np.exp(-2j * np.pi * (k[:, 0, None, None] * columns + k[:, 1, None, None] * rows))
    scale = {"cycles-per-pixel": 1, "radians": 2 * np.pi, "cycles-per-fov": (9, 6)}[units]
    A = ff.mri.Nufft(x.shape, k * scale, traj_units=units, maps=maps, device=device, **FINE)
    assert error(A(x), np.einsum("jyx,cyx->cj", waves, maps * x) / np.sqrt(x.size)) < 1e-4


def test_a_view_at_zero_degrees_sums_along_y(device):
    x = noise((3, 8, 8))
    assert (
        error(ff.tomo.Projector(x.shape, (3, 8), angles=[0], device=device)(x)[0], x.sum(1)) < 1e-5
    )


def test_a_slice_is_trilinear(device):
    ramp = np.tensordot([1, 10, 100], np.mgrid[-4:5, -4:5, -4:5], 1)
    half_turn_about_z = [0, 0, 0, 1]
    A = ff.emc.Slicer(
        9, [[1.5, -2.25, 0.5], [9, 0, 0]], [[1, 0, 0, 0], half_turn_about_z], device=device
    )
    assert error(A(ramp), [[29, 0], [71, 0]]) < 1e-5


def test_lengths_are_metres_or_text():
    x = noise((3, 16, 24), "complex64")
    in_text = ff.holo.Propagator(
        (16, 24), wavelengths="638nm,520nm,450nm", pitch="8um", distance="1mm"
    )
    planes = ff.holo.Propagator((16, 24), distance=np.array([1e-3]), **OPTICS)
    assert error(planes(x), in_text(x)[None]) < 1e-6
    assert error(in_text(x), x) > 0.5


def test_astras_geometries():
    volume = {
        "GridSliceCount": 4,
        "GridRowCount": 6,
        "GridColCount": 8,
        "option": {"WindowMinX": -3.0, "WindowMaxX": 5.0},
    }
    detector = {"DetectorRowCount": 5, "DetectorColCount": 12}
    angles = np.radians(ANGLES)
    sin, cos, zero = np.sin(angles), np.cos(angles), 0 * angles
    cone = {
        "type": "cone",
        "DetectorSpacingX": 1.5,
        "DetectorSpacingY": 2.0,
        "ProjectionAngles": angles,
        "DistanceOriginSource": 40.0,
        "DistanceOriginDetector": 10.0,
    }
    vectors = np.stack(
        [
            40 * sin,
            -40 * cos,
            zero,
            -10 * sin,
            10 * cos,
            zero,
            1.5 * cos,
            1.5 * sin,
            zero,
            zero,
            zero,
            zero + 2,
        ],
        1,
    )
    x = noise((4, 6, 8))
    found = ff.tomo.from_astra(volume, detector | cone)(x)
    assert found.shape == (5, 12, 12)
    assert (
        error(
            found,
            ff.tomo.from_astra(volume, detector | {"type": "cone_vec", "Vectors": vectors})(x),
        )
        < 1e-5
    )
    unit = {
        "type": "parallel3d",
        "DetectorSpacingX": 1,
        "DetectorSpacingY": 1,
        "ProjectionAngles": [0],
    }
    level = ff.tomo.from_astra(volume, detector | unit | {"DetectorRowCount": 4})(x)
    assert error(level[:, 0, 3:11], x.sum(1)) < 1e-5


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("cone", {"angles": []}),
        ("slicer", {"quat": np.zeros((0, 4))}),
        ("nufft", {"traj": np.zeros((0, 2))}),
        ("sense", {"maps": np.zeros((0, 6, 8, 10))}),
    ],
)
def test_a_rank_may_have_no_share(name, keywords, device):
    A = OPERATORS[name](device=device).replace(**keywords)
    y = A(noise(A.domain_shape))
    assert y.size == 0
    assert not A.adjoint(y, out=noise(A.domain_shape, A.dtype)).any()


def test_any_layout_gives_the_same():
    A = OPERATORS["nufft"]()
    x = np.round(9 * noise(A.domain_shape))
    unaligned = np.frombuffer(b"1234" + x.astype("complex64").tobytes(), "complex64", offset=4)
    for form in (
        x.astype(">f8"),
        np.asfortranarray(x),
        x.astype("int16"),
        x.tolist(),
        x[::-1].copy()[::-1],
        unaligned.reshape(x.shape),
    ):
        assert error(A(form), A(x.astype("complex64"))) < 1e-6


def test_it_copies_its_arrays_and_replace_leaves_it_alone(device):
    k, maps, x = trajectory(40, 2), noise((2, 8, 8), "complex64"), noise((8, 8), "complex64")
    A = ff.mri.Nufft((8, 8), k, maps=maps, device=device)
    before, normal = A(x), A.normal(x)
    maps *= 2
    k *= 0.5
    assert error(A.replace(maps=maps)(x), 2 * before) < 1e-5
    assert error(A.replace(root_weights=np.full(40, 3)).normal(x), 9 * normal) < 1e-5
    assert error(A.replace(traj=k, maps=maps)(x), ff.mri.Nufft((8, 8), k, maps=maps)(x)) < 2e-3
    assert error(A(x), before) < 1e-6


def test_threads_share_an_operator(make, device):
    A = make(device=device)
    batch = noise((8, *A.domain_shape), A.dtype)
    with concurrent.futures.ThreadPoolExecutor(4) as threads:
        found = list(threads.map(A.normal, batch))
    assert error(found, A.normal(batch)) < 1e-5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda A, x: A(x.T), r"must be \(12, 14\)"),
        (lambda A, x: A(x + 1j), "is complex"),
        (lambda A, x: A("volume.npy"), "array of numbers"),
        (lambda A, x: A(np.ma.masked_less(x, 0)), "masked"),
        (lambda A, x: A.normal(x, out=x), "out overlaps"),
        (lambda A, x: A.normal(x, out=x.astype(float)), "float32"),
        (lambda A, x: A.normal(x, out=x.tolist()), "must be an array"),
        (lambda A, x: A(x, add_to=x), "add_to's shape"),
        (lambda A, x: A(x, scale=1j), "one real number"),
        (lambda A, x: A.replace(source_distnce=3), "source_distance"),
        (lambda A, x: A.replace(angles="angles.txt"), "opens no files"),
        (lambda A, x: A.replace(device="tpu"), "cuda:1"),
        (lambda A, x: A.replace(comm=3), "mpi4py"),
        (lambda A, x: ff.mri.Nufft((8, 8), 6 * trajectory(9, 2)), "traj_units"),
        (lambda A, x: ff.mri.Nufft((8, 8), trajectory(9, 3)), "traj is 9 x 3"),
        (lambda A, x: ff.mri.Nufft((8, 8), trajectory(9, 2) + 0j), "complex"),
        (lambda A, x: ff.tomo.from_astra({}, {"type": "fanflat"}), "fanflat"),
    ],
)
def test_bad_input_is_named_and_does_no_harm(call, message, capfd):
    A = OPERATORS["slice"]()
    x = noise(A.domain_shape)
    before = A(x)
    with pytest.raises(ff.InputError, match=message) as raised:
        call(A, x)
    assert "--" not in str(raised.value)
    assert error(A(x), before) == 0
    assert capfd.readouterr() == ("", "")


def test_it_needs_only_numpy_and_survives_a_fork():
    script = """
import os, sys, numpy as np, fourfold as ff
A = ff.tomo.Projector((64, 64), 64, views=64)
x = np.ones((64, 64))
y = A(x)
assert not {"torch", "scipy", "jax", "cupy"} & set(sys.modules)
assert not any(name in open("/proc/self/maps").read() for name in ("libmpi", "libhdf5", "libcuda."))
if os.fork() == 0:
    os._exit(0 if np.allclose(A(x), y) else 1)
assert os.wait()[1] == 0
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_density_weights_give_unit_gain(device):
    radii, turns = np.arange(-48, 48) / 96, np.arange(80)[:, None] * np.pi / 80
    k = np.stack([radii * np.cos(turns), radii * np.sin(turns)], -1)
    x = np.exp(-np.square(np.mgrid[-24:24, -24:24]).sum(0) / 50)
    weights = ff.mri.weights(48 * k, shape=x.shape, device=device)["weights"].reshape(80, 96)
    A = ff.mri.Nufft(x.shape, k)
    assert error(A.adjoint(weights * A(x)), x) < 0.05
    with pytest.raises(ff.InputError, match="does not take output"):
        ff.mri.weights(k, shape=x.shape, output="weights.h5")
