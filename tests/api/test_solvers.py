"""Tomography's subsets, momentum and weights, against their formulas on a dense matrix."""

import fourfold as ff
import numpy as np
import pytest
from conftest import error, noise
from scans import blobs

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
DEGREES = np.random.default_rng(0).permutation(np.arange(0, 360, 15.0))
SCANS = {
    "parallel": {"angles": DEGREES, "center": 6.5},
    "cone": {"angles": DEGREES, "center": 6.5, "source_distance": 60, "detector_distance": 10},
}
SHAPE, DETECTOR = (3, 8, 8), (5, 14)


class Problem:
    def __init__(self, scan, device):
        A = ff.tomo.Projector(SHAPE, DETECTOR, **SCANS[scan])
        columns = A(np.eye(np.prod(SHAPE)).reshape(-1, *SHAPE)).astype(float)
        self.rows = columns.reshape(-1, len(DEGREES), np.prod(DETECTOR)).transpose(1, 2, 0)
        data = self.rows @ abs(0.2 * noise(np.prod(SHAPE))) + 0.05 * noise(self.rows.shape[:2])
        self.data = data.astype("float32")
        self.keywords = SCANS[scan] | {"device": device, "shape": SHAPE, "precision": "full"}

    def solve(self, **keywords):
        plain = {"pad": 1, "direction": 1, "offset_scan": False, "detector_tilt": 0}
        data = self.data.reshape(-1, *DETECTOR)
        return ff.tomo.recon(data, **self.keywords, **plain, **keywords)["volume"].ravel()


def inverse(sums):
    return np.divide(1, sums, out=np.zeros_like(sums), where=sums > 1e-6)


@pytest.mark.parametrize("scan", SCANS)
@pytest.mark.parametrize(
    ("order", "momentum"),
    [([0, 4, 2, 1, 3], False), ([0], True), ([0, 8, 4, 2, 10, 6, 1, 9, 5, 3, 11, 7], True)],
)
def test_sirt_over_subsets_follows_its_formula(scan, order, momentum, device):
    problem = Problem(scan, device)
    rows, count, passes = problem.rows, len(order), 8
    subsets = [np.argsort(DEGREES)[first::count] for first in order]
    each = [0.8 * len(DEGREES) / len(views) * rows[views].sum((0, 1)) for views in subsets]
    R, C = inverse(rows.sum(2)), inverse(np.max([rows.sum((0, 1)), *each], 0))
    x = y = np.zeros(rows.shape[2])
    q, before, is_on, levels = 1, np.inf, momentum, []
    for _ in range(passes):
        misfit = 0
        for views in subsets:
            residual = problem.data[views] - rows[views] @ y
            own, gain = (R[views] * residual**2).sum(), len(DEGREES) / len(views)
            misfit += own
            levels.append(0.75 * levels[-1] + 0.25 * gain * own if levels else gain * own)
            is_on = is_on and levels[-1] <= 2 * min(levels)
            update = np.einsum("vpx,vp", rows[views], R[views] * residual)
            last, x = x, np.maximum(y + gain * C * update, 0)
            old, q = q, (1 + np.sqrt(1 + 4 * q * q)) / 2
            y = x + is_on * (old - 1) / q * (x - last)
        if misfit > before:
            is_on, y = False, x
        before = misfit
    assert is_on == (order == [0])  # so the last case has needed its guard
    keywords = {"subsets": count, "momentum": momentum, "iterations": passes, "min": 0}
    assert error(problem.solve(method="sirt", matched=True, **keywords), x) < 1e-4


@pytest.mark.parametrize("scan", SCANS)
def test_weights_give_the_weighted_least_squares(scan, device):
    problem = Problem(scan, device)
    roots = np.exp(-problem.data.ravel() / 2)
    matrix = problem.rows.reshape(len(roots), -1)
    wanted = np.linalg.lstsq(roots[:, None] * matrix, roots * problem.data.ravel())[0]
    assert error(problem.solve(method="cgls", iterations=300), wanted) > 0.02
    table = 7 * roots.reshape(-1, *DETECTOR) ** 2
    for weights in ("transmission", table):
        assert error(problem.solve(method="cgls", iterations=300, weights=weights), wanted) < 2e-3
    tv = {"method": "tv", "lambda_": 0.05, "iterations": 300}
    whole = problem.solve(weights="transmission", **tv)
    assert error(problem.solve(weights=table, **tv), whole) < 1e-4
    assert error(problem.solve(**tv), whole) > 0.02


def error_of(scan, truth, device, **keywords):
    data = ff.tomo.Projector(truth.shape, scan["detector"], **scan["geometry"])(truth)
    data += 0.01 * noise(data.shape)
    fixed = {"shape": truth.shape, "pad": 1, "direction": 1, "detector_tilt": 0, "device": device}
    return error(ff.tomo.recon(data, **scan["geometry"], **fixed, **keywords)["volume"], truth)


def test_subsets_do_not_diverge_on_a_helix_or_with_single_views(device):
    angles, cone = np.arange(0, 1440, 4.0), {"source_distance": 80, "detector_distance": 40}
    helix = {"angles": angles, "center": 19.5, "helix": 12, "pixel": 1, "voxel": 0.667} | cone
    scan, truth = {"detector": (10, 40), "geometry": helix}, blobs((84, 24, 24), 9, 5, 2)
    plain = error_of(scan, truth, device, method="sirt", iterations=30)
    for momentum in (False, True):
        keywords = {"method": "sirt", "subsets": 24, "momentum": momentum, "iterations": 8}
        assert error_of(scan, truth, device, **keywords) < 1.5 * plain  # it fits more of the noise
    scan = {"detector": (4, 40), "geometry": {"angles": np.arange(0, 180, 3.0), "center": 19.5}}
    truth = np.sign(blobs((4, 32, 32), 6, 7, 2).round())
    for method in ("sirt", "tv"):
        for passes in (1, 2, 10):
            keywords = {"method": method, "subsets": 60, "iterations": passes}
            steady = error_of(scan, truth, device, momentum=False, **keywords)
            assert steady < 0.5
            assert error_of(scan, truth, device, momentum=True, **keywords) < 2 * steady


def test_uneven_weights_and_masks_are_not_taken_for_noise(device):
    scan = {"detector": (4, 40), "geometry": {"angles": np.arange(0, 180, 3.0), "center": 19.5}}
    truth, tv = blobs((4, 32, 32), 6, 7, 2), {"method": "tv", "iterations": 60}
    plain = error_of(scan, truth, device, **tv)
    uneven = np.random.default_rng(0).uniform(0.5, 1.5, (60, 4, 40))
    assert error_of(scan, truth, device, weights=uneven, **tv) < 1.3 * plain
    assert error_of(scan, truth, device, projection_mask=uneven > 0.6, **tv) < 1.3 * plain


def test_total_variation_over_subsets_needs_fewer_passes(device):
    problem = Problem("cone", device)
    tv = {"method": "tv", "lambda_": 0.1}
    least = problem.solve(iterations=300, **tv)
    few = error(problem.solve(iterations=4, subsets=4, **tv), least)
    assert few < 0.5 * error(problem.solve(iterations=4, **tv), least)
    assert few < error(problem.solve(iterations=4, subsets=4, momentum=False, **tv), least)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"method": "cgls", "subsets": 2}, "use method sirt or tv"),
        ({"method": "sirt", "weights": "transmission"}, "use method cgls or tv"),
        ({"method": "sirt", "subsets": 25}, "only 24 views"),
        ({"method": "tv", "weights": -np.ones((24, *DETECTOR))}, "negative weight"),
        ({"method": "tv", "weights": np.ones((24, 3, 3))}, "the projections are"),
    ],
)
def test_what_cannot_apply_is_refused(keywords, words):
    with pytest.raises(ff.InputError, match=words):
        Problem("parallel", "cpu").solve(**keywords)


def test_transmission_needs_attenuations():
    problem = Problem("parallel", "cpu")
    problem.data *= 100
    with pytest.raises(ff.InputError, match="they reach"):
        problem.solve(method="cgls", weights="transmission", input="attenuation")
