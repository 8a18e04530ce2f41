import json

import pytest
from numpy.testing import assert_allclose
from sklearn.isotonic import IsotonicRegression

import calibridge as cb
from tests.helpers.constraints import ACTIONS, TEN, fit
from tests.helpers.results import EQUAL_COSTS, NAMED
from tests.helpers.rules import COSTS


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cutoff": "empirical"}, "needs cost_fp and cost_fn"),
        ({"limits": "shared", "max_rate": 0.5}, "needs group"),
        ({"limits": "shared", "group": "y"}, 'limits="shared" .* needs min_recall'),
        ({"limits": "all", "max_rate": 0.5}, "limits must be one of"),
        ({"costs": ACTIONS, "cost_fn": 2}, "costs .* and cost_fn cannot be combined"),
        ({"costs": ACTIONS, "cost_tn": 2}, "costs .* and cost_tn cannot be combined"),
        ({"costs": ACTIONS, "max_rate": 0.5}, "costs .* and max_rate cannot be combined"),
        ({"costs": ACTIONS, "cutoff": "empirical"}, 'costs .* and cutoff="empirical" cannot'),
        ({"cost_fp": 1}, "go together"),
        ({"cost_fp": 1, "cost_fn": 1, "cost_tp": 2}, "cost_fn must be above cost_tp"),
        ({"cost_fp": 1, "cost_fn": 1, "confidence": 0.9}, "confidence needs"),
        ({"min_recall": 90}, "at most 1"),
        ({"min_recall": 0.9, "cost_tp": 1}, "need cost_fp"),
        ({"min_recall": 0.9, "max_rate": 0.2}, "conflict"),
        ({"min_recall": 0.9}, "too few"),
        ({"max_rate": 0.05}, "too tied"),
        ({"max_rate": 0.5, "prevalence": 0.1, "follow_up": "t", "horizon": 1}, "cannot be comb"),
    ],
)
def test_what_cannot_be_had_is_refused(options, message):
    with pytest.raises(cb.InputError, match=message):
        fit(TEN, **options)


@pytest.mark.parametrize(
    ("options", "recorded"),
    [
        ({}, None),
        (COSTS, None),
        ({"costs": ACTIONS}, None),
        ({"max_rate": 0.3}, 0.95),
        ({"max_rate": 0.3, "confidence": None}, None),
    ],
)
def test_confidence_is_recorded_only_of_limits_and_opens_as_it_was(options, recorded, tmp_path):
    cb.save_rule(fit(**options), path := tmp_path / "rule.json")
    assert json.loads(path.read_text())["constraints"]["confidence"] == recorded
    assert ("With 95% confidence" in str(cb.load_rule(path))) == bool(recorded)


@pytest.mark.parametrize(
    ("options", "is_measured"), [({}, True), (COSTS, True), ({"min_recall": 0.85}, False)]
)
def test_a_rule_says_once_that_it_cannot_see_how_the_scores_were_made(options, is_measured):
    # 20 events can promise a recall of 0.85, and the 16 of four folds cannot.
    rule = fit(TEN, method="none", **options)
    assert ("performance" in rule.frames()) == is_measured
    said = (
        "Its figures hold on new rows only if the model that made the scores was not trained on "
        "these rows, which calibridge cannot see."
    )
    assert " ".join(str(rule).split()).count(said) == 1
    assert "not fitted to" not in str(rule)


def test_prevalence_shifts_the_odds_and_the_constraints():
    # The odds go from 2/3 to 1/9, so an event counts for a sixth.
    rule = fit(TEN, method="none", min_precision=0.3, confidence=None, prevalence=0.1)
    assert_allclose(rule.predict([0.5]), 1 / 7)
    assert rule.raw_threshold == pytest.approx(0.6)


def test_a_rule_takes_a_calibrator_and_leaves_it_unfitted(table):
    mine = cb.IsotonicCalibrator()
    rule = cb.fit_rule(table, **NAMED, **EQUAL_COSTS, method=mine)
    expected = IsotonicRegression().fit(table.bold, table.y).predict(table.bold)
    assert_allclose(rule.predict(table.bold), expected, atol=1e-12)
    assert (rule.method, hasattr(mine, "map_")) == ("isotonic", False)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.assign(y=1 - rows.y), "Events have clearly lower values of 'good'"),
        (lambda rows: rows.assign(w=1.5), "600 rows count as 900"),
        (lambda rows: rows.assign(w=0.1), "taken as shares and rescaled to a mean of 1"),
        (lambda rows: rows[:8].assign(w=1), "of the rarer class"),
    ],
)
def test_a_doubtful_fit_warns(table, change, message):
    with pytest.warns(cb.CalibrationWarning, match=message):
        cb.fit_rule(change(table), outcome="y", score="good", weight="w", **COSTS)
