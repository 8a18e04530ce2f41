"""Costs by row, constraints, another prevalence, and what a rule says of itself."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binom, binomtest

import calibridge as cb
from benchmarks.constraints import draw, measure
from calibridge._calibrators.method_table import METHODS

#: From the top score down, the outcomes are 1 1 0 1 0 0 1 0 0 0.
TEN = {"y": [0, 0, 0, 1, 0, 0, 1, 0, 1, 1] * 5, "p": list(np.arange(10) / 10 + 0.05) * 5}
ROWS = draw("independent", 2000, np.random.default_rng(0))


def fit(rows=ROWS, **options):
    return cb.fit_rule(rows, outcome="y", score="p", **options)


def test_four_costs_by_row_equal_hand_arithmetic():
    assert cb.bayes_threshold(cost_fp=3, cost_fn=9, cost_tp=1, cost_tn=1) == 0.2
    y, p, costs = [0, 0, 1, 1], [0.1, 0.9, 0.1, 0.9], {"cost_fp": 3, "cost_tp": 1, "cost_tn": -1}
    assert cb.expected_cost(y, p, threshold=0.5, cost_fn=9, **costs) == 3
    by_row = {"cost_fn": [0, 0, 20, 7], "sample_weight": [0, 1, 2, 1]}
    assert cb.expected_cost(y, p, threshold=[0, np.inf, 1, 0], **by_row, **costs) == 10


def test_a_rule_acts_on_expected_gain_and_applies_to_a_file(tmp_path):
    cb.save_rule(fit(cost_fp=5, cost_fn="amount", cost_tp=5, method="none"), tmp_path / "r")
    rule = cb.load_rule(tmp_path / "r")
    assert rule.decide([0.1, 0.1, 1], cost_fn=[49, 51, 0]).tolist() == [False, True, False]
    assert rule.raw_threshold is None
    (tmp_path / "in.csv").write_text("p,due\n0.1,49\n0.1,51\n")
    cb.apply_rule(rule, tmp_path / "in.csv", out=tmp_path / "out.csv", cost_fn="due")
    assert pd.read_csv(tmp_path / "out.csv").decision.tolist() == [0, 1]
    with pytest.raises(cb.InputError, match="needs each row's 'amount'"):
        rule.decide([0.1])
    with pytest.raises(cb.InputError, match="takes no cost_fp by row"):
        rule.decide([0.1], cost_fn=[1], cost_fp=[1])


@pytest.mark.parametrize(
    ("options", "cut"),
    [
        ({"min_recall": 0.75}, 0.6),
        ({"min_precision": 0.55}, 0.3),
        ({"max_rate": 0.35}, 0.7),
        ({"max_rate": 0.35, "cost_fp": 1, "cost_fn": 9}, 0.7),
        ({"max_rate": 0.35, "cost_fp": 7, "cost_fn": 1}, 0.875),
        ({"min_recall": 0.75, "cost_fp": 7, "cost_fn": 1}, 0.6),
    ],
)
def test_constraints_cut_where_counting_says(options, cut):
    assert fit(TEN, method="none", **options).raw_threshold == pytest.approx(cut)


def test_capacity_is_filled_despite_flat_stretches_and_by_gain():
    assert fit(max_rate=0.1, method="isotonic").decide(ROWS.p).sum() == 200
    rule = fit(max_rate=0.1, cost_fp=1, cost_fn="amount", method="none")
    gain = ROWS.p * ROWS.amount - (1 - ROWS.p)
    assert_array_equal(rule.decide(ROWS.p, cost_fn=ROWS.amount), gain.rank() > 1800)


def test_recall_with_confidence_is_the_order_statistic():
    events = ROWS.p[ROWS.y]
    found = fit(min_recall=0.8, confidence=0.95).decide(events).sum()
    assert found == binom.ppf(0.95, len(events), 0.8) + 1


@pytest.mark.parametrize("design", ["independent", "clusters"])
def test_constraints_hold_on_new_rows(design):
    found = measure(design, {"min_recall": 0.8}, 60)
    assert found["rules"] == 60
    assert found["held"] >= 0.9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs cost_fp and cost_fn"),
        ({"cost_fp": 1}, "go together"),
        ({"cost_fp": 1, "cost_fn": 1, "cost_tp": 2}, "cost_fn must be above cost_tp"),
        ({"cost_fp": 1, "cost_fn": 1, "confidence": 0.9}, "confidence needs"),
        ({"min_recall": 90}, "at most 1"),
        ({"min_recall": 0.9, "cost_tp": 1}, "need cost_fp"),
        ({"min_recall": 0.9, "max_rate": 0.2}, "conflict"),
        ({"min_recall": 0.9, "confidence": 0.95}, "too few"),
        ({"max_rate": 0.05}, "too tied"),
        ({"max_rate": 0.5, "prevalence": 0.1, "follow_up": "t", "horizon": 1}, "cannot be comb"),
    ],
)
def test_what_cannot_be_had_is_refused(options, message):
    with pytest.raises(cb.InputError, match=message):
        fit(TEN, **options)


def test_prevalence_shifts_the_odds_and_the_constraints():
    # The odds go from 2/3 to 1/9, so an event counts for a sixth.
    rule = fit(TEN, method="none", min_precision=0.3, prevalence=0.1)
    assert_allclose(rule.predict([0.5]), 1 / 7)
    assert rule.raw_threshold == pytest.approx(0.6)


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize("method", METHODS)
def test_the_raw_threshold_gives_the_rules_decisions(method):
    rule = fit(cost_fp=1, cost_fn=3, method=method)
    scores = np.append(ROWS.p, [rule.raw_threshold, np.nextafter(rule.raw_threshold, 0)])
    assert_array_equal(rule.decide(scores), scores >= rule.raw_threshold)


def test_a_falling_map_and_a_gap_are_named():
    generator = np.random.default_rng(0)
    p = generator.random(2000)
    rows = {"p": p, "y": generator.random(2000) < 4 * (p - 0.5) ** 2}
    with pytest.warns(cb.CalibrationWarning) as caught:
        rule = fit(rows, cost_fp=3, cost_fn=1, method="locfit_2")
    assert [warning.message.code for warning in caught] == ["map_falls", "rule_has_gaps"]
    assert "not act on scores from 0.0" in str(caught[1].message)
    assert rule.raw_threshold is None


def test_performance_is_exact_for_a_rule_that_fits_nothing(tmp_path):
    rule = fit(TEN, method="none", cost_fp=1, cost_fn=1)
    found = rule.frames()["performance"].set_index("measure")
    for name, hits, rows in [("recall", 15, 20), ("precision", 15, 25), ("rate", 25, 50)]:
        assert_allclose(found.loc[name], [hits / rows, *binomtest(hits, rows).proportion_ci()])
    assert found.value["cost"] == pytest.approx(0.3)
    assert "50 rows with 20 events" in str(rule)
    cb.save_rule(rule, tmp_path / "r")
    assert str(cb.load_rule(tmp_path / "r")) == str(rule)


def test_performance_is_not_that_on_the_fitted_rows():
    generator = np.random.default_rng(0)
    noise = {"p": generator.random(300), "y": generator.random(300) < 0.5}
    with pytest.warns(cb.CalibrationWarning):
        rule = fit(noise, cost_fp=1, cost_fn=1, method="locfit_2", cutoff="empirical")
    fitted = np.mean(rule.decide(noise["p"]) != noise["y"])
    assert rule.frames()["performance"].value.iloc[-1] > fitted


def test_a_fold_that_fails_costs_only_the_performance():
    with pytest.warns(cb.CalibrationWarning, match="rarer class"):
        rule = fit({"y": [0, 0, 1, 0], "p": [0.1, 0.2, 0.3, 0.4]}, cost_fp=1, cost_fn=1)
    assert "Not measured" in str(rule)


def test_an_unseen_group_can_use_the_pooled_part():
    rule = fit(group="site", cost_fp=1, cost_fn=3)
    found = rule.predict([0.3], group=["new"], unseen_group="pooled")
    assert found == fit(cost_fp=1, cost_fn=3).predict([0.3])
    assert list(rule.raw_threshold) == ["0", "1"]


def test_only_a_fitted_calibrator_becomes_a_rule():
    calibrator = cb.PlattCalibrator()
    with pytest.raises(cb.InputError, match="must be fitted"):
        cb.Rule.from_calibrator(calibrator, cost_fp=1, cost_fn=3)
    rule = cb.Rule.from_calibrator(calibrator.fit(ROWS.p, ROWS.y), cost_fp=1, cost_fn=3)
    assert_array_equal(rule.decide(ROWS.p), calibrator.predict(ROWS.p) >= 0.25)
