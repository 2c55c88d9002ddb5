import os

import fourfold as ff
import numpy as np
import pytest

# JAX would otherwise take three quarters of a GPU from all other tests.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

HAS_GPU = "\nGPU 0" in ff.info()


def noise(shape, dtype="float32", seed=0):
    random = np.random.default_rng(seed)
    values = random.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * random.standard_normal(shape)
    return values.astype(dtype)


def error(found, wanted):
    found, wanted = (
        np.asarray(x.numpy(force=True) if hasattr(x, "detach") else x) for x in (found, wanted)
    )
    assert found.shape == wanted.shape
    return np.linalg.norm(found - wanted) / np.linalg.norm(wanted)


def trajectory(*shape):
    return np.random.default_rng(1).uniform(-0.5, 0.5, shape).astype("float32")


def quaternions(count):
    values = noise((count, 4), "float64")
    return values / np.linalg.norm(values, axis=1, keepdims=True)


ANGLES = np.arange(0, 180, 15)
OPTICS = {"wavelengths": (638e-9, "520nm", 450e-9), "pitch": 8e-6}
FINE = {"tolerance": 1e-5}

OPERATORS = {
    "parallel": lambda **k: ff.tomo.Projector((5, 12, 14), (5, 20), angles=ANGLES, **k),
    "slice": lambda **k: ff.tomo.Projector((12, 14), 20, angles=ANGLES, **k),
    "cone": lambda **k: ff.tomo.Projector(
        (8, 12, 14),
        (9, 20),
        angles=2 * ANGLES,
        source_distance=60,
        detector_distance=20,
        axes="row,view,column",
        **k,
    ),
    "nufft": lambda **k: ff.mri.Nufft((12, 15), trajectory(7, 30, 2), **FINE, **k),
    "sense": lambda **k: ff.mri.Nufft(
        (6, 8, 10),
        trajectory(300, 3),
        maps=noise((3, 6, 8, 10), "complex64"),
        root_weights=abs(noise(300)),
        **FINE,
        **k,
    ),
    "series": lambda **k: ff.mri.Nufft(
        (12, 10),
        trajectory(2, 90, 2),
        maps=noise((2, 3, 12, 10), "complex64"),
        series=True,
        **FINE,
        **k,
    ),
    "field": lambda **k: ff.mri.Nufft(
        (12, 10), trajectory(4, 50, 2), field_map=20 * noise((12, 10)), dwell=1e-4, **FINE, **k
    ),
    "slicer": lambda **k: ff.emc.Slicer(11, 3 * noise((40, 3)), quaternions(6), **k),
    "propagator": lambda **k: ff.holo.Propagator((16, 24), distance=(1e-3, "-2mm"), **OPTICS, **k),
    "synthesis": lambda **k: ff.holo.Synthesis((6, 8), (2, 3), distance=1e-3, **OPTICS, **k),
}


@pytest.fixture(params=OPERATORS)
def make(request):
    return OPERATORS[request.param]


@pytest.fixture
def gpu():
    if not HAS_GPU:
        assert not os.environ.get("FOURFOLD_REQUIRE_GPU"), ff.info()
        pytest.skip("there is no GPU")
    return "cuda"


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue("gpu")
