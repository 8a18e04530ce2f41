import numpy as np
import pytest
from numpy.testing import assert_allclose

import calibridge as cb
from benchmarks import imputation
from tests.helpers.rates import at_least, at_most
from tests.reference import read_csv

LONG = read_csv("imputed_rows.csv")
COPIES = LONG[LONG[".imp"] > 0]
MICE = read_csv("clinical_answers.csv").query("package == 'mice'").set_index(["part", "metric"])
NAMED = {"outcome": "y", "score": "p", "imputation": ".imp"}
SMOOTH = ["brier", "auc", "observed_expected", "calibration_intercept", "calibration_slope"]
LIMITS = ["value", "lower", "upper"]


def test_estimates_and_intervals_equal_mices():
    with pytest.warns(cb.CalibrationWarning, match="Copy 0 of '.imp', the incomplete data"):
        found = cb.diagnose(LONG, **NAMED | {"score": ["p", "q"]}, thresholds=0.2, metrics=SMOOTH)
    expected = MICE.loc["p"].drop("net_benefit")
    ours = found.metrics.set_index(["score", "metric"]).loc["p"].loc[expected.index]
    assert_allclose(ours[LIMITS], expected[LIMITS], atol=1e-7)
    gap = found.differences.set_index("metric").loc["brier", LIMITS].astype(float)
    assert_allclose(gap, MICE.loc[("p less q", "brier"), LIMITS].astype(float), atol=1e-9)
    benefit, theirs = found.net_benefit.iloc[0], MICE.loc[("p", "net_benefit")]
    assert benefit.value == pytest.approx(theirs.value)
    # Ours is wider, as it is of complete data, by what one more row could add.
    assert 0 < theirs.lower - benefit.lower < 0.015
    assert 0 < benefit.upper - theirs.upper < 0.015
    assert found.tests.rows.tolist() == [160, 160]
    assert "5 imputed copies in .imp are pooled by Rubin's rules" in " ".join(str(found).split())


def test_an_error_and_a_cost_are_the_means_of_the_copies():
    options = {"metrics": ["ici", "qmse"], "cost_fp": 1, "cost_fn": 3}
    found = cb.diagnose(COPIES, **NAMED, **options)
    each = [
        cb.diagnose(copy, outcome="y", score="p", **options) for _, copy in COPIES.groupby(".imp")
    ]
    assert_allclose(found.metrics.value, np.mean([one.metrics.value for one in each], axis=0))
    assert found.regret.cost[0] == pytest.approx(np.mean([one.regret.cost[0] for one in each]))


def test_copies_that_are_all_alike_say_what_one_does():
    one = imputation.stacked(0, copies=1, off=0.7)
    alike = one.loc[one.index.repeat(4)].assign(**{".imp": np.tile([1, 2, 3, 4], len(one))})
    options = {"margin": 0.05, "group": "site", "feature": "x", "metrics": ["auc", "brier"]}
    pooled = cb.diagnose(alike, **NAMED, **options)
    plain = cb.diagnose(one, outcome="y", score="p", **options)
    columns = ["value", "standard_error"]
    assert_allclose(pooled.metrics[columns], plain.metrics[columns], rtol=1e-9)
    assert_allclose(pooled.tests.smallest_margin, plain.tests.smallest_margin, rtol=0.1)
    assert pooled.tests.verdict[0] == plain.tests.verdict[0] == "miscalibrated"


def test_a_rule_is_fitted_to_the_stack_and_judged_on_other_people():
    rule = cb.fit_rule(COPIES, **NAMED, method="logistic")
    stack = cb.make_calibrator("logistic").fit(COPIES.p, COPIES.y)
    assert_allclose(rule.predict([0.1, 0.6]), stack.predict([0.1, 0.6]))
    assert "It rests on 160 rows" in str(rule)
    # Isotonic regression would seem to gain, were a person's copies in its own training folds.
    changes = []
    for seed in range(8):
        table = imputation.stacked(seed, rows=150, missing=0.05).sample(frac=1, random_state=0)
        found = cb.fit_rule(table, **NAMED, method="isotonic").frames()["performance"]
        changes.append(found.set_index("measure").value["brier_change"])
    assert np.mean(changes) > 0
    unmatched = cb.fit_rule(table[[".imp", "y", "p"]], **NAMED)
    assert "list their rows in different orders" in " ".join(str(unmatched).split())


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize(
    "options",
    [
        {"follow_up": "t", "horizon": 5, "censoring": "score", "group": "site"},
        {"sampling_weight": "t", "cluster": "pair", "strata": "site", "feature": "x"},
        {"date": "day", "weight": "t", "n_resamples": 20, "compare_calibrators": True},
        {"score": ["not", "p"], "classes": [0, 1]},
    ],
    ids=["follow-up", "survey", "dates", "classes"],
)
@pytest.mark.slow
def test_every_design_may_be_imputed(options):
    table = imputation.stacked(2, rows=400, copies=3)
    person = table[".id"]
    table = table.assign(
        t=1 + person % 9, pair=person // 8, day="2024-0" + (1 + person % 3).astype(str)
    )
    table = table.assign(day=table.day + "-01", **{"not": 1 - table.p})
    given = NAMED | {"metrics": ["calibration_slope"], "margin": 0.2} | options
    found = cb.diagnose(table, **given)
    each = [
        cb.diagnose(copy, **given | {"imputation": None}).metrics.query(
            "metric == 'calibration_slope'"
        )
        for _, copy in table.groupby(".imp")
    ]
    values, errors = (np.array([one[name] for one in each]) for name in ("value", "standard_error"))
    slopes = found.metrics.query("metric == 'calibration_slope'")
    assert_allclose(slopes.value, values.mean(axis=0), rtol=1e-6)
    total = (errors**2).mean(axis=0) + 4 / 3 * values.var(axis=0, ddof=1)
    assert_allclose(slopes.standard_error**2, total, rtol=1e-5)
    assert "Rubin" in str(found)


@pytest.mark.simulation
@pytest.mark.parametrize("case", ["usual", "three copies", "25 events", "outcome, five copies"])
def test_false_alarms_and_coverage(case):
    found = imputation.rates(case, 300)
    assert found.filter(like="alarm").max() <= at_most(0.05, 300)
    assert found.filter(regex="^(?!alarm)").min() >= at_least(0.95, 300)


@pytest.mark.simulation
@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_the_gate_stops_a_model_just_beyond_its_margin():
    assert imputation.passes(300, 0.48, 0.05, rows=2000) <= at_most(0.05, 300)


@pytest.mark.simulation
@pytest.mark.parametrize("of_outcome", [False, True])
def test_a_rule_keeps_its_limit(of_outcome):
    assert imputation.keeps_recall(300, copies=5, of_outcome=of_outcome) >= at_least(0.95, 300)
