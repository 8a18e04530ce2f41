import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binom

import calibridge as cb
from benchmarks.designs import CURVES, DESIGNS
from benchmarks.groups import one_bad_group
from tests.helpers.rates import at_most, simulated

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")


@pytest.mark.simulation
def test_calibrated_scores_are_seldom_flagged_and_intervals_hold_zero():
    rates = simulated([(design, "calibrated") for design in list(DESIGNS)[:7]], 20)
    assert 0 < rates.rejects <= at_most(0.05, 140)
    assert rates.filter(regex="^p (ece|ici|miscalibration)").max() <= at_most(0.05, 140)
    covered = rates.filter(regex="^(?!p |width |rejects|equivalent)")
    assert len(covered) == 15
    assert covered.min() >= 1 - at_most(0.05, 140)


def p_values(design, curve, sets):
    tables = (DESIGNS[design](np.random.default_rng([4, s]), CURVES[curve]) for s in range(sets))
    return np.array(
        [
            cb.diagnose(table, outcome="y", score="p", metrics="brier", **options).tests.p_value[0]
            for table, options in tables
        ]
    )


@pytest.mark.simulation
def test_half_as_many_rare_events_again_are_noticed():
    assert np.mean(p_values("rare", "shift", 20) < 0.05) >= 0.75


def test_repeated_outcomes_mislead_unless_their_clusters_are_named():
    table, options = DESIGNS["repeated"](np.random.default_rng(0), CURVES["calibrated"])
    verdicts = [
        cb.diagnose(table, outcome="y", score="p", **design).tests.verdict[0]
        for design in ({"cluster": False}, options)
    ]
    assert verdicts == ["miscalibrated", "inconclusive"]


@pytest.mark.simulation
def test_heavy_downsampling_among_high_scores_raises_few_false_alarms():
    found = []
    for seed in range(150):
        draw = np.random.default_rng(seed)
        p = expit(draw.normal(-5, 2, 50_000))
        y = draw.random(50_000) < p
        kept = y | (draw.random(50_000) < 0.01)
        table = {"y": y[kept], "p": p[kept], "w": np.where(y[kept], 1, 100)}
        result = cb.diagnose(table, outcome="y", score="p", sampling_weight="w", metrics="brier")
        found.append(result.tests.p_value[0])
    assert np.mean(np.array(found) < 0.05) <= 0.08


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_a_wiggle_with_no_shift_and_no_tilt_is_found():
    scores = np.linspace(0.3, 0.7, 40)
    events = np.rint(100 * (scores + 0.07 * np.cos(8 * np.pi * (np.arange(40) + 0.5) / 40)))
    rows = {"p": scores.repeat(100), "y": (np.arange(100) < events[:, None]).ravel()}
    assert cb.diagnose(rows, outcome="y", score="p", metrics="brier").tests.p_value[0] < 0.005


@pytest.mark.parametrize(("score", "events"), [(0.04, 48), (0.001, 7), (0.5, 140)])
def test_a_p_value_goes_beyond_the_redraws_but_not_below_the_exact_tail(score, events):
    table = {"p": [score], "n": [400], "y": [events]}
    found = cb.diagnose(table, outcome="y", score="p", trials="n", metrics="brier").tests.p_value[0]
    exact = min(binom.cdf(events, 400, score), binom.sf(events - 1, 400, score))
    assert exact < found < 20 * exact


@pytest.mark.slow
def test_one_bad_group_is_flagged_among_120():
    assert one_bad_group(120, seed=0) == {"flagged": True, "others flagged": False}


def test_far_out_a_design_is_no_surer_of_few_events_than_the_binomial():
    # Nine events where one was expected. A normal tail would say 1e-15.
    table = {"y": np.arange(1000) < 9, "p": 0.001, "c": np.arange(1000)}
    found = cb.diagnose(table, outcome="y", score="p", cluster="c", metrics="brier")
    assert binom.sf(8, 1000, 0.001) <= found.tests["p_value"][0] < 1e-4


GRADED = {
    "thousandths": lambda draw: expit(draw.normal(-1.5, 1, 5000)).round(3),
    "hundredths": lambda draw: expit(draw.normal(-1.5, 1, 1000)).round(2),
    "rare grades": lambda draw: draw.choice([0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.2], 3000),
}
GRADED_DESIGNS = {
    "weights": {"sampling_weight": "w"},
    "pairs": {"cluster": "pair"},
    "centres": {"cluster": "centre"},
    "strata": {"strata": "centre"},
    "censored": {"outcome": "seen", "follow_up": "t", "horizon": 1},
}


def graded_p_value(scores, design, seed, jagged=0):
    draw = np.random.default_rng([53, seed])
    p = GRADED[scores](draw)
    rows, lost = np.arange(len(p)), draw.uniform(0, 3, len(p))
    y = draw.random(len(p)) < p * (1 + jagged * (-1) ** np.unique(p, return_inverse=True)[1])
    ends = np.where(y, draw.random(len(p)), 2)
    table = {"y": y, "p": p, "w": draw.lognormal(0, 0.7, len(p)), "pair": rows // 2}
    table |= {"centre": rows % 20, "seen": y & (ends < lost), "t": np.minimum(ends, lost)}
    named = {"outcome": "y", "score": "p", "metrics": "brier"} | GRADED_DESIGNS[design]
    return cb.diagnose(table, **named).tests.p_value[0]


@pytest.mark.parametrize("design", GRADED_DESIGNS)
def test_values_with_no_events_raise_no_alarm_under_a_design(design):
    assert graded_p_value("rare grades", design, 0) > 0.01
    assert graded_p_value("hundredths", design, 0) > 0.01
    assert graded_p_value("rare grades", design, 0, jagged=0.9) < 0.01


@pytest.mark.simulation
@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize("design", GRADED_DESIGNS)
@pytest.mark.parametrize("scores", GRADED)
def test_false_alarms_of_graded_scores_under_a_design(scores, design):
    alarms = np.mean([graded_p_value(scores, design, seed) < 0.05 for seed in range(200)])
    print(scores, design, alarms)
    assert alarms <= at_most(0.05, 200)
