"""Rounded scores are judged as they would be unrounded, and tables of cells as grades."""

import numpy as np
import pytest
from scipy.special import expit, softmax

import calibridge as cb

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
SAVED = {
    "hundredths": lambda p: p.round(2),
    "thousandths": lambda p: p.round(3),
    "half precision": lambda p: p.astype(np.float16).astype(float),
}


def judged(p, y, **options):
    return cb.diagnose({"p": p, "y": y}, outcome="y", score="p", metrics="brier", **options)


def confident(seed):
    draw = np.random.default_rng(seed)
    p = softmax(draw.normal(0, 12, (10_000, 10)), axis=1).max(axis=1)
    return p, draw.random(len(p)) < p


@pytest.mark.parametrize("saved", SAVED)
def test_a_confident_model_is_not_blamed_for_its_files_precision(saved):
    p, y = confident(1)
    found, whole = judged(SAVED[saved](p), y).tests, judged(p, y).tests
    assert found.verdict[0] == "inconclusive"
    assert found.smallest_margin[0] < 1.6 * whole.smallest_margin[0]


def test_more_errors_at_1_than_rounding_explains_are_a_fault():
    p, y = confident(1)
    y[np.flatnonzero(p > 0.995)[:80]] = False
    found = judged(p.round(2), y)
    assert found.tests.verdict[0] == "miscalibrated"
    assert found.grades.holm_p.iloc[-1] < 0.001


@pytest.mark.slow
@pytest.mark.parametrize(
    ("counts", "jump", "is_graded"),
    [("by chance", 0, False), ("by chance", 0.06, True), ("equal", 0, True), ("uneven", 0, True)],
)
def test_many_round_values_are_grades_if_their_counts_or_outcomes_say_so(counts, jump, is_graded):
    draw, steps = np.random.default_rng(0), np.arange(200, 600)
    means = 30 * draw.lognormal(0, 0.7 * (counts == "uneven"), len(steps))
    steps = steps.repeat(30 if counts == "equal" else draw.poisson(means))
    y = draw.random(len(steps)) < steps / 1000 + jump * (-1) ** steps
    assert (judged(steps / 1000, y).grades is not None) == is_graded


@pytest.mark.simulation
@pytest.mark.parametrize("saved", SAVED)
def test_false_alarms_and_limits(saved):
    alarms, held = [], []
    for seed in range(300):
        p, y = confident(seed)
        alarms.append(judged(SAVED[saved](p), y).tests.p_value[0] < 0.05)
        draw = np.random.default_rng(seed)
        p = SAVED[saved](expit(draw.normal(-1, 1, 8000)))
        rates = p + 0.1 * np.sin(4 * np.pi * p) * np.sqrt(p * (1 - p))
        limit = judged(p, draw.random(8000) < rates.clip(0, 1)).tests.smallest_margin[0]
        held.append(limit >= abs(rates.clip(0, 1) - p).mean())
    print(saved, np.mean(alarms), np.mean(held))
    assert np.mean(alarms) <= 0.075
    assert np.mean(held) >= 0.93


@pytest.mark.parametrize(("slips", "passed"), [(1, True), (6, False)])
@pytest.mark.parametrize("end", [0, 1])
def test_a_grade_typed_as_0_00_per_cent_claims_under_half_of_the_last_digit(end, slips, passed):
    n, p = np.array([1200, 45_000, 90_000]), np.array([0, 0.0125, 0.04])
    y = np.array([slips, 562, 3600])
    table = {"n": n, "p": abs(end - p), "y": n - y if end else y}
    found = cb.diagnose(table, outcome="y", trials="n", score="p", relative_margin=0.25)
    assert found.passed is passed
    if passed:  # no event is likeliest, so every other count is as extreme
        assert found.grades.p_value[2 * end] == pytest.approx(1 - (1 - 0.00005) ** 1200)


def test_a_coarse_scale_means_its_0():
    table = {"n": [1200, 5000, 5000], "p": [0, 0.25, 0.5], "y": [1, 1250, 2500]}
    assert cb.diagnose(table, outcome="y", trials="n", score="p").grades.p_value[0] == 0


@pytest.mark.slow
@pytest.mark.parametrize("values", [50, 1900])
def test_the_finding_says_when_many_cells_widen_the_limit(values):
    draw = np.random.default_rng(0)
    p = draw.beta(2, 6, values).repeat(19_000 // values)
    said = " ".join(str(judged(p, draw.random(len(p)) < p, margin=0.005)).split())
    assert (f"Its {values:,} values look like cells" in said) == (values == 1900)
