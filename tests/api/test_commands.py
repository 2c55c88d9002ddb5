import logging
import os
import pickle
import signal
import subprocess

import fourfold as ff
import numpy as np
import pytest
import scans
from conftest import error, noise

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CASES = scans.cases()


def call(case, convert=lambda array: array, **changes):
    command, inputs, keywords, _ = CASES[case]
    problem, name = command.split()
    keywords = {
        key: convert(value) if isinstance(value, np.ndarray) else value
        for key, value in (keywords | changes).items()
    }
    return getattr(getattr(ff, problem), name)(*map(convert, inputs), **keywords)


@pytest.fixture
def program(tmp_path):
    """Runs a command on files, and opens its result."""
    h5py = pytest.importorskip("h5py")
    if "FOURFOLD_PROGRAM" not in os.environ:
        pytest.skip("FOURFOLD_PROGRAM does not name the program")

    def word(name, value):
        if isinstance(value, h5py.File):
            return value.filename
        if not isinstance(value, np.ndarray):
            return ",".join(map(str, np.ravel(value))).lower()
        if name == "detector":
            np.savetxt(tmp_path / name, value, header=str(len(value)), comments="")
            return str(tmp_path / name)
        np.save(tmp_path / f"{name}.npy", value)
        return str(tmp_path / f"{name}.npy")

    def run(command, inputs, keywords):
        words = [word(f"input{number}", value) for number, value in enumerate(inputs)]
        for name, value in keywords.items():
            flag = "--" + name.rstrip("_").replace("_", "-")
            words.append(flag if value is True else f"{flag}={word(name, value)}")
        result = tmp_path / f"{command}.h5"
        words += ["--device=cpu", "--no-preview", "-o", result]
        subprocess.run([os.environ["FOURFOLD_PROGRAM"], *command.split(), *words], check=True)
        return h5py.File(result)

    return run


def assert_same(found, file):
    names = []
    file.visititems(lambda name, item: names.append(name) if hasattr(item, "dtype") else None)
    assert sorted(found) == sorted(names)
    for name in names:
        wanted = file[name][()]
        assert (found[name].dtype, found[name].shape) == (wanted.dtype, wanted.shape), name
        np.testing.assert_equal(found.attrs[name], dict(file[name].attrs), name)
        if name != "history/seconds":  # NumPy may bring another BLAS, which rounds differently
            assert np.linalg.norm(found[name] - wanted) <= 1e-3 * np.linalg.norm(wanted), name


@pytest.mark.parametrize("case", [case for case in CASES if case != "view"])
def test_datasets_are_the_programs(case, program):
    assert_same(call(case), program(*CASES[case][:3]))


# Phasing is chaotic: a long run makes another density of an intensity that is rounded differently.
BRIEF_PHASING = {"starts": 2, "iterations": 5, "er_iterations": 2}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("optimized", lambda made: ("holo view", [made], {"depths": "0mm,1mm"})),
        ("refine", lambda made: ("emc phase", [made], BRIEF_PHASING)),
        ("phase", lambda made: ("emc compare", [made, made], {})),
        ("map sets", lambda made: (*CASES["sense"][:2], CASES["sense"][2] | {"maps": made})),
        ("align", lambda made: (*CASES["fbp"][:2], CASES["fbp"][2] | {"shifts": made})),
    ],
)
def test_a_result_goes_on_as_its_file_does(first, second, program):
    file = program(*CASES[first][:3])
    wanted = program(*second(file))
    for made in (pickle.loads(pickle.dumps(call(first))), file):
        command, inputs, keywords = second(made)
        problem, name = command.split()
        assert_same(getattr(getattr(ff, problem), name)(*inputs, **keywords), wanted)


def test_the_defaults_give_the_right_pictures(device):
    found = call("fbp", device=device)
    assert abs(found["center"] - scans.CENTER) < 0.05
    assert error(found["volume"], scans.tomography()[0]) < 0.1
    image = call("sense", device=device)["image"]
    assert error(abs(image[0, 0]), scans.magnetic_resonance()[0]) < 0.05
    merged = call("refine", device=device)
    assert ff.emc.compare(merged, scans.diffraction()[0], shells="3:6")["correlation"].mean() > 0.9


def test_a_focal_stack_of_reals_is_linear_light(device):
    stack = np.full((2, 1, 24, 24), 0.4, "float32")
    keywords = {"depths": "0mm,1mm", "iterations": 2, "device": device}
    wanted = ff.holo.make(stack, linear=True, **keywords)["power"]
    assert error(ff.holo.make(stack, **keywords)["power"], wanted) < 1e-3


def test_a_bare_field_shows_what_the_propagator_makes(device):
    field = noise((1, 32, 48), "complex64")
    optics = {"wavelengths": 5e-7, "pitch": 8e-6}
    shown = ff.holo.view(field, depths=(0, 2e-4), device=device, **optics)["intensity"]
    moved = ff.holo.Propagator((32, 48), distance=(0, 2e-4), **optics)(field)
    assert error(shown / shown.mean(), abs(moved) ** 2 / np.mean(abs(moved) ** 2)) < 1e-3


@pytest.mark.parametrize("framework", ["torch", "cupy", "jax"])
@pytest.mark.parametrize("case", CASES)
def test_the_main_array_is_like_the_input(case, framework, device):
    module = pytest.importorskip(framework)
    if framework == "cupy" and device == "cpu":
        pytest.skip("CuPy's arrays are on a GPU")
    convert = {
        "torch": lambda array: module.as_tensor(array, device=device),
        "cupy": lambda array: module.asarray(array),
        "jax": lambda array: module.device_put(array, module.devices(device)[0]),
    }[framework]
    found, wanted = call(case, convert), call(case, device=device)
    main, model = CASES[case][3], convert(np.ones(1))
    assert all(type(found[name]) is np.ndarray for name in found if name != main)
    if main:
        assert (type(found[main]), found[main].device) == (type(model), model.device)
    name = main or {"center": "center", "align": "shifts"}[case]
    values = found[name].get() if hasattr(found[name], "get") else found[name]
    # Phasing is chaotic, and a GPU's sums vary in their order.
    if case != "phase":
        assert error(values, wanted[name]) < (0.05 if case in ("optimized", "align") else 2e-3)


@pytest.mark.parametrize(
    ("case", "changes"),
    [
        ("tv", {"lambda_": 0.01}),
        ("fbp", {"method": "sirt", "circular_mask": True}),
        ("fbp", {"method": "cgls", "pad": 1.5}),
        ("sense", {}),
        ("sense", {"method": "wavelet"}),
        ("sets", {}),
        ("refine", {}),
    ],
)
def test_a_callback_sees_each_step_and_ends_the_run(case, changes, device):
    main, seen = CASES[case][3], {}

    def follow(step, state):
        seen[step] = state[main].copy()
        return step == 3

    stopped = call(case, iterations=8, callback=follow, device=device, **changes)
    assert list(seen) == [1, 2, 3] and len(stopped["history/seconds"]) == 3
    assert error(stopped[main], seen[3]) == 0
    for steps in (2, 3):
        alone = call(case, iterations=steps, device=device, **changes)
        assert error(seen[steps], alone[main]) < (1e-5 if device == "cpu" else 2e-3)


def test_a_callback_follows_a_hologram_and_each_pass(device):
    seen = []
    made = call("optimized", device=device, callback=lambda n, state: seen.append(+state["field"]))
    assert len(seen) == 4 and error(seen[0], seen[3]) > 0.1
    assert error(np.exp(1j * np.angle(made["field"])), seen[3]) < error(seen[0], seen[3])
    steps = []
    sirt = {"method": "sirt", "device": device, "center": scans.CENTER, "precision": "full"}
    data = np.tile(scans.tomography()[1], (1, 40, 1))
    keywords = sirt | {"angles": scans.DEGREES, "air_level": 30100}
    stopped = ff.tomo.recon(
        data, memory_limit="30MB", callback=lambda n, _: steps.append(n) or n == 2, **keywords
    )
    assert len(steps) > 2 and set(steps) == {1, 2}
    assert error(stopped["volume"], ff.tomo.recon(data, iterations=2, **keywords)["volume"]) < 1e-4


def test_emc_goes_on_from_what_the_callback_writes(device):
    truth = scans.diffraction()[0]
    plain = {"beta": 1, "need_scaling": False, "device": device}

    def write(values):
        def follow(step, state):
            if step == 1 and np.ndim(values):
                state["intens"] = values
            elif step == 1:
                state["intens"][...] = values

        return call("emc", iterations=2, callback=follow, **plain)["intens"]

    assert error(write(truth), call("refine", iterations=1, **plain)["intens"]) < 2e-3
    with pytest.raises(ff.InputError, match="negative or not finite"):
        write(np.nan)


def test_emc_takes_a_background_and_refines_an_earlier_result(device):
    truth, photons, keywords = scans.diffraction()
    haze = np.full(photons.shape[1], photons.mean())
    factors = np.linspace(0.5, 1.5, len(photons))
    noisy = photons + np.random.default_rng(1).poisson(np.outer(factors, haze))
    keywords = keywords | {"device": device, "beta": 1, "start_model": truth, "num_div": 3}
    clean = ff.emc.recon(photons, need_scaling=True, **keywords)["intens"]
    ignored = ff.emc.recon(noisy, need_scaling=True, **keywords)["intens"]
    keywords |= {"background": haze, "bgscale": factors}
    coarse = ff.emc.recon(noisy, **keywords)
    assert error(coarse["intens"], clean) < error(ignored, clean) / 2
    del keywords["start_model"]
    fine = ff.emc.recon(noisy, probs=coarse, **keywords | {"num_div": 6, "iterations": 1})
    assert len(fine["quaternions"]) == 10860
    assert error(fine["intens"], clean) < error(ignored, clean) / 2
    with pytest.raises(ff.InputError, match="background"):
        ff.emc.recon(noisy, **keywords | {"background": haze[1:]})


def test_each_detector_may_have_its_own_background(device):
    _, photons, keywords = scans.diffraction()
    haze = np.full(photons.shape[1], photons.mean() / 4)
    keywords = keywords | {"iterations": 1, "device": device}
    wanted = ff.emc.recon(photons, background=haze, **keywords)["intens"]
    keywords |= {"detector": (keywords["detector"],) * 2, "background": (haze, haze)}
    assert error(ff.emc.recon((photons[:150], photons[150:]), **keywords)["intens"], wanted) < 1e-3


def test_sparse_and_several_sets_of_photons(device):
    sparse, torch = pytest.importorskip("scipy.sparse"), pytest.importorskip("torch")
    _, photons, keywords = scans.diffraction()
    keywords = keywords | {"iterations": 1, "device": device}
    wanted = ff.emc.recon(photons, **keywords)["intens"]
    columns = dict(zip(("qx", "qy", "qz", "corr", "mask"), keywords["detector"].T, strict=True))
    for given in (
        sparse.csr_matrix(photons),
        sparse.coo_array(photons),
        torch.as_tensor(photons, device=device).to_sparse_csr(),
        (photons[:150], sparse.csr_array(photons[150:])),
    ):
        found = ff.emc.recon(given, **keywords | {"detector": columns})
        assert error(found["intens"], wanted) < 1e-3
    damaged = sparse.csr_matrix(photons)
    damaged.indices[7] = photons.shape[1]
    with pytest.raises(ff.InputError, match="no sound CSR"):
        ff.emc.recon(damaged, **keywords)


def test_any_layout_of_the_input_gives_the_same():
    _, frames, keywords = scans.tomography()
    wanted = ff.tomo.recon(frames, **keywords)["volume"]
    frozen = np.broadcast_to(frames, frames.shape)
    for given in (frames.astype(">u2"), np.asfortranarray(frames), frames.astype(float), frozen):
        assert error(ff.tomo.recon(given, **keywords)["volume"], wanted) < 1e-5
    listed = keywords | {"angles": range(0, 360, 4), "axes": "row,view,column", "direction": 1.0}
    assert error(ff.tomo.recon(frames.swapaxes(0, 1), **listed)["volume"], wanted) < 1e-5


def test_a_files_units_apply_and_its_other_datasets_are_not_read(tmp_path):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "angles.h5", "w") as file:
        file["angles"] = np.radians(scans.DEGREES)
        file["angles"].attrs["units"] = "rad"
        file.create_dataset("raw", (10**5,) * 3, "float32", chunks=(1, 1, 100))
        file["nothing"] = h5py.Empty("float32")
        for angles in (file, file["angles"]):
            assert error(call("fbp", angles=angles)["angles"], scans.DEGREES) < 1e-12


def test_a_part_of_a_result_is_not_mistaken_for_the_whole():
    maps = call("maps", pad=1.5)
    assert call("sense", shape=None, maps=maps.copy())["image"].shape == (1, 1, 32, 32)
    with pytest.raises(ff.InputError, match="maps has lost the attributes"):
        call("sense", maps=dict(maps))
    density = call("phase")["density"]
    with pytest.warns(UserWarning, match="taken for an intensity"):
        ff.emc.compare(density, density)


def test_an_exception_or_ctrl_c_ends_the_run_and_prints_nothing(capfd):
    with pytest.raises(ZeroDivisionError):
        call("tv", callback=lambda step, state: 1 / (2 - step) > 1)
    with pytest.raises(GeneratorExit):
        call("tv", callback=lambda step, state: (_ for _ in ()).throw(GeneratorExit))
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for case in ("tv", "sense", "emc", "phase", "optimized"):
            signal.setitimer(signal.ITIMER_REAL, 0.3)
            with pytest.raises(KeyboardInterrupt):
                call(case, iterations=10**5, **{"method": "tv"} if case == "sense" else {})
    finally:
        signal.signal(signal.SIGALRM, handler)
    assert capfd.readouterr() == ("", "")


def test_notes_go_to_the_logger_and_warnings_to_the_caller(caplog):
    _, frames, keywords = scans.tomography()
    with caplog.at_level(logging.INFO, "fourfold"), pytest.warns(UserWarning, match="gap") as heard:
        ff.tomo.recon(frames[:30], **keywords | {"angles": scans.DEGREES[:30]})
    assert "30 views" in caplog.text
    assert {warning.filename for warning in heard} == {__file__}


@pytest.mark.parametrize(
    ("case", "changes", "words"),
    [
        ("fbp", {"output": "a.h5"}, "only the program"),
        ("fbp", {"resume": True}, "only the program"),
        ("fbp", {"split": "slabs"}, "only the program"),
        ("fbp", {"flats": "flats.tif"}, "opens no files"),
        ("fbp", {"no_parker": True}, "is as parker=False"),
        ("fbp", {"flats": 30100}, "but takes an array\\.$"),
        ("fbp", {"iteratons": 3}, "iterations"),
        ("fbp", {"angles": None}, "angle"),
        ("fbp", {"angles": np.ones(90, complex)}, "angles is complex"),
        ("fbp", {"flats": {"data": np.ones(3)}}, "flats is a mapping"),
        ("fbp", {"shifts": {"center": 3}}, 'lacks "shifts"'),
        ("fbp", {"center": {"center": 3}}, "center"),
        ("fbp", {"callback": print}, "callback has no effect"),
        ("fbp", {"device": "gpu"}, "cuda:1"),
        ("center", {"callback": print}, "callback"),
        ("sense", {"lambda_": -1}, "lambda_ is"),
        ("sense", {"traj": np.zeros((3, 2))}, "traj"),
        ("emc", {"detector": None}, "needs photons and detector"),
        ("emc", {"detector": np.ones((4, 3))}, "not a detector"),
        ("view", {"pitch": None}, "without its optics"),
        ("view", {"wavelengths": (4e-7, 5e-7, 6e-7)}, "has 1 wavelength"),
    ],
)
def test_bad_input_is_refused_by_name(case, changes, words):
    with pytest.raises(ff.InputError, match=words):
        call(case, **changes)


def test_what_cannot_be_followed_is_refused():
    torch = pytest.importorskip("torch")
    with pytest.raises(ff.InputError, match="samples needs a gradient"):
        ff.mri.recon(torch.zeros(2, 8, 8, dtype=torch.complex64, requires_grad=True))
    with pytest.raises(ff.InputError, match="samples holds real values"):
        ff.mri.recon(np.ones((2, 8, 8)))
    with pytest.raises(ff.InputError, match="hologram has lost the attributes"):
        ff.holo.view(dict(call("make")))
    with pytest.raises(MemoryError, match="memory_limit"):
        call("sense", memory_limit="1kB")
