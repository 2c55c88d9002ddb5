"""Small inputs for every command, each with a flaw that the command has to find."""

import functools

import fourfold as ff
import numpy as np
from conftest import noise, quaternions

CENTER = 25.25
DEGREES = np.arange(0, 360, 4.0)


def blobs(shape, count, reach, width, seed=0):
    places = np.random.default_rng(seed).uniform(-reach, reach, (count, len(shape)))
    grid = np.stack(np.meshgrid(*(np.arange(n) - n // 2 for n in shape), indexing="ij"), -1)
    return sum(np.exp(-np.square(grid - place).sum(-1) / (2 * width**2)) for place in places)


@functools.cache
def tomography():
    """The volume, and its raw frames about an axis that is off the middle."""
    volume = 0.05 * blobs((48, 48, 48), 30, 9, 1.6)[18:30]
    A = ff.tomo.Projector(volume.shape, (12, 48), angles=DEGREES, center=CENTER)
    frames = np.round(100 + 30000 * np.exp(-A(volume))).astype("uint16")
    flats, darks = (np.full((2, 12, 48), level, "uint16") for level in (30100, 100))
    return volume, frames, {"flats": flats, "darks": darks, "angles": DEGREES}


@functools.cache
def magnetic_resonance():
    """The coils' total magnitude times the object, and samples at a trajectory in its own units."""
    y, x = np.mgrid[-16:16, -16:16] / 32
    image = np.tanh(30 * blobs((32, 32), 1, 0, 3)) + blobs((32, 32), 3, 5, 1.5)
    turns = np.exp(2j * np.pi * np.arange(5) / 5)[:, None, None]
    maps = turns * np.exp(-2 * np.abs(x + 1j * y - turns / 2) ** 2 + 2j * x)
    spokes = np.exp(1.9416j * np.arange(55))[:, None] * np.arange(-32, 32) / 64
    k = np.stack([spokes.real, spokes.imag], -1)
    samples = ff.mri.Nufft((32, 32), k, maps=maps, tolerance=1e-5)(image)
    samples += 0.02 * noise(samples.shape, "complex64")
    return np.linalg.norm(maps * image, axis=0), samples, {"traj": 32 * k, "shape": (32, 32)}


@functools.cache
def diffraction():
    """The intensity, and photons from it."""
    intensity = np.abs(np.fft.fftshift(np.fft.fftn(blobs((21, 21, 21), 5, 2, 0.5)))) ** 2
    q = np.stack([*np.mgrid[-7:8, -7:8].reshape(2, -1), np.zeros(225)], -1)
    q = q[np.linalg.norm(q, axis=1) <= 7.2]
    # On a flat detector, a rotation would tie with its half turn about the beam.
    q[:, 2] = -(q**2).sum(axis=1) / 60
    intensity *= 60 / intensity.max()
    means = ff.emc.Slicer(21, q, quaternions(800))(intensity)
    detector = np.column_stack([q, np.ones(len(q)), np.zeros(len(q))])
    photons = np.random.default_rng(0).poisson(means).astype("int32")
    return intensity, photons, {"detector": detector, "size": 21, "num_div": 4, "iterations": 3}


@functools.cache
def light_field():
    """A texture that moves by a pixel from view to view."""
    texture = np.stack([blobs((40, 48), 40, 20, 1.5, seed) for seed in range(3)], -1)
    levels = (255 * texture / texture.max()).astype("uint8")
    return np.array([[levels[v : v + 32, u : u + 40] for u in range(4)] for v in range(4)])


def cases():
    """By name: the command, its positional arrays, its keywords, and its main array."""
    _, frames, tomo = tomography()
    _, samples, mri = magnetic_resonance()
    intensity, photons, emc = diffraction()
    optimized = {"encoding": "optimized", "iterations": 4, "slm": (64, 80), "seed": 3}
    frames_in_time = {"frame_labels": np.arange(55) % 4 - 1, "method": "llr", "iterations": 4}
    basis = {"basis": 1 + noise((2, 11), "complex64"), "lambda_": 1.0, "iterations": 4}
    field = noise((1, 1, 32, 48), "complex64")
    return {
        "fbp": ("tomo recon", [frames], tomo, "volume"),
        "tv": ("tomo recon", [frames], tomo | {"method": "tv", "iterations": 4}, "volume"),
        "aligned": ("tomo recon", [frames], tomo | {"align": True}, "volume"),
        "trials": ("tomo recon", [frames], tomo | {"trial_centers": (24, 26, 1)}, "trials"),
        "center": ("tomo center", [frames], tomo, None),
        "align": ("tomo align", [frames], tomo, None),
        "sense": ("mri recon", [samples], mri | {"iterations": 20}, "image"),
        "sets": (
            "mri recon",
            [samples],
            mri | {"espirit_sets": 2, "lambda_": 1.0, "iterations": 9},
            "image",
        ),
        "frames": ("mri recon", [samples], mri | frames_in_time, "image"),
        "basis": ("mri recon", [samples], mri | basis, "image"),
        "maps": ("mri maps", [samples], mri, "maps"),
        "map sets": ("mri maps", [samples], mri | {"espirit_sets": 2}, "maps"),
        "emc": ("emc recon", [photons], emc | {"seed": 2}, "intens"),
        "refine": ("emc recon", [photons], emc | {"start_model": intensity, "beta": 1}, "intens"),
        "phase": ("emc phase", [intensity], {"starts": 2}, "density"),
        "compare": ("emc compare", [intensity, intensity.T], {"shells": (2, 7)}, "aligned"),
        "make": ("holo make", [light_field()], {"encoding": "phase", "frames": 2}, "field"),
        "optimized": ("holo make", [light_field()], optimized, "field"),
        "view": ("holo view", [field], {"wavelengths": 5e-7, "pitch": "8um"}, "intensity"),
    }
