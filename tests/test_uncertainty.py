"""Seeded simulations of each stated probability. benchmarks/verdicts.py runs larger ones."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import binom

import calibridge as cb
from benchmarks.designs import CURVES, DESIGNS, true_values
from benchmarks.verdicts import one_data_set

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")


def at_most(rate, sets):
    """The share that a true rate would exceed once in a thousand runs."""
    return binom.ppf(0.999, sets, rate) / sets


def simulated(cases, sets):
    truths = {case: true_values(*case) for case in cases}
    rows = [one_data_set(*case, seed, truths[case]) for case in cases for seed in range(sets)]
    return pd.DataFrame(rows).drop(columns=["design", "curve"]).astype(float).mean()


@pytest.mark.slow
def test_calibrated_scores_are_seldom_flagged_and_intervals_hold_zero():
    rates = simulated([(design, "calibrated") for design in DESIGNS], 20)
    assert 0 < rates.rejects <= at_most(0.05, 140)
    assert rates.filter(regex="^p (ece|ici|miscalibration)").max() <= at_most(0.05, 140)
    covered = rates.filter(regex="^(?!p |width |rejects|equivalent)")
    assert len(covered) == 14
    assert covered.min() >= 1 - at_most(0.05, 140)


@pytest.mark.slow
def test_intervals_and_margins_hold_for_wrong_scores():
    designs = ["independent", "centres", "downsampled", "censored"]
    rates = simulated([(d, curve) for d in designs for curve in ("shift", "slope", "wiggle")], 10)
    assert rates.equivalent <= at_most(0.05, 120)
    assert rates[["ece", "ici", "miscalibration", "band"]].min() >= 1 - at_most(0.05, 120)


def p_values(design, curve, sets):
    tables = (DESIGNS[design](np.random.default_rng([4, s]), CURVES[curve]) for s in range(sets))
    return np.array(
        [
            cb.diagnose(table, outcome="y", score="p", metrics="brier", **options).tests.p_value[0]
            for table, options in tables
        ]
    )


def test_half_as_many_rare_events_again_are_noticed():
    assert np.mean(p_values("rare", "shift", 20) < 0.05) >= 0.75


def test_repeated_outcomes_mislead_unless_their_clusters_are_named():
    table, options = DESIGNS["repeated"](np.random.default_rng(0), CURVES["calibrated"])
    verdicts = [
        cb.diagnose(table, outcome="y", score="p", **design).tests.verdict[0]
        for design in ({}, options)
    ]
    assert verdicts == ["miscalibrated", "inconclusive"]


@pytest.mark.parametrize(
    ("rows", "gap", "verdict"),
    [(400_000, 0.008, "equivalent"), (400_000, 0.03, "miscalibrated"), (100, 0, "inconclusive")],
)
def test_the_verdict_follows_the_margin(rows, gap, verdict):
    draw = np.random.default_rng(1)
    p = draw.uniform(0.1, 0.8, rows)
    table = {"y": draw.random(rows) < p + gap, "p": p}
    test = cb.diagnose(table, outcome="y", score="p", margin=0.02, metrics="brier").tests.iloc[0]
    assert test.verdict == verdict
    assert gap < test.smallest_margin < gap + 3 / np.sqrt(rows)
    assert (test.p_value < 0.05) == (gap > 0)


@pytest.mark.slow
@pytest.mark.parametrize("design", ["independent", "repeated", "survey", "censored"])
def test_two_models_that_are_equally_good_are_seldom_told_apart(design):
    names, holds = ["brier", "log_loss", "auc", "calibration_slope", "ece"], []
    for seed in range(40):
        draw = np.random.default_rng([5, seed])
        table, options = DESIGNS[design](draw, CURVES["calibrated"])
        distinct, which = np.unique(table["p"], return_inverse=True)
        for name in "ab":
            table[name] = expit(logit(distinct) + draw.normal(0, 0.7, len(distinct)))[which]
        gaps = cb.diagnose(
            table, outcome="y", score=["a", "b"], metrics=names, n_resamples=1, **options
        ).differences
        holds.append((gaps.lower <= 0) & (gaps.upper >= 0))
    assert np.mean(holds, axis=0).min() >= 1 - at_most(0.05, 40)


@pytest.mark.slow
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
