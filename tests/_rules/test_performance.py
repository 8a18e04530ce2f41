from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression

import calibridge as cb
from benchmarks import regret
from calibridge._rules import performance
from tests.helpers.constraints import TEN, fit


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


@pytest.mark.parametrize("group", [None, "site"])
def test_rows_that_were_lost_count_in_the_share_acted_on(group):
    # The rule acts on the scores of 0.8. All 100 in the north are followed; in the south, whose
    # scores are mostly low, three in four are lost at once.
    kinds = pd.DataFrame(
        [
            ("north", 0.8, 1, 5, 60),
            ("north", 0.8, 0, 9, 20),
            ("north", 0.2, 0, 9, 20),
            ("south", 0.8, 1, 5, 5),
            ("south", 0.2, 1, 5, 10),
            ("south", 0.2, 0, 9, 10),
            ("south", 0.8, 0, 1, 15),
            ("south", 0.2, 0, 1, 60),
        ],
        columns=["site", "p", "y", "time", "count"],
    )
    rows = kinds.loc[kinds.index.repeat(kinds["count"])]
    options = {"follow_up": "time", "horizon": 8, "cost_fp": 1, "cost_fn": 1, "method": "none"}
    # Within the south, loss does not follow the scores.
    with nullcontext() if group else pytest.warns(cb.CalibrationWarning, match="follows the sco"):
        rule = fit(rows, group=group, censoring="independent", **options)
    found = rule.frames()["performance"].set_index("measure").value
    assert found["rate"] == pytest.approx(100 / 200)
    # In its own group, a row that was followed in the south stands for four.
    south, north = (4, 1) if group else (200 / 125, 200 / 125)
    caught = 60 * north + 5 * south
    assert found["recall"] == pytest.approx(caught / (caught + 10 * south))
    assert found["precision"] == pytest.approx(caught / (caught + 20 * north))
    assert found["cost"] == pytest.approx((20 * north + 10 * south) / 200)


class NeedsEveryRow(LogisticRegression):
    def fit(self, X, y):
        if len(y) < 50:
            raise IndexError("too few for me")
        return super().fit(X, y)


def test_a_users_calibrator_may_fail_in_a_fold():
    rule = fit(TEN, cost_fp=1, cost_fn=1, method=NeedsEveryRow())
    assert "failed: too few for me" in " ".join(str(rule).split())


@pytest.mark.parametrize("method", ["platt", LogisticRegression()])
def test_a_bug_in_the_cross_validation_is_not_hidden(method, monkeypatch):
    monkeypatch.setattr(performance, "_mean_cost", lambda *_: [][0])
    with pytest.raises(IndexError):
        fit(TEN, cost_fp=1, cost_fn=1, method=method)


def test_each_interval_spans_that_of_the_rule_itself():
    generator = np.random.default_rng(0)
    noise = {"p": generator.random(300), "y": generator.random(300) < 0.5}
    with pytest.warns(cb.CalibrationWarning):
        rule = fit(noise, cost_fp=1, cost_fn=1, method="locfit_2", cutoff="empirical")
    acts = rule.decide(noise["p"])
    own = binomtest(noise["y"][acts].sum(), acts.sum()).proportion_ci()
    found = rule.frames()["performance"].set_index("measure").loc["precision"]
    assert found.lower < own.low
    assert found.upper == pytest.approx(own.high)


def test_a_rule_that_made_no_error_may_still_make_a_dear_one():
    rule = fit({"y": [0, 1] * 25, "p": [0.01, 0.99] * 25}, cost_fp=1, cost_fn=7, method="none")
    cost = rule.frames()["performance"].set_index("measure").loc["cost"]
    # Poisson's upper limit for a count of 0, at the cost of a miss.
    assert_allclose(cost, [0, 0, -np.log(0.025) * 7 / 50])


def test_a_rules_cost_stands_beside_those_that_need_no_fit():
    """Break-even is 0.2. At face value, 1 in 10 rows is a miss and 1 in 10 a false alarm."""
    table = {"p": [0.1] * 60 + [0.6] * 40, "y": [1] * 10 + [0] * 60 + [1] * 30}
    named = {"outcome": "y", "score": "p", "cost_fp": 1000, "cost_fn": 4000}
    lines = [" ".join(line.split()) for line in str(cb.fit_rule(table, **named)).splitlines()]
    for said in ("the raw scores 500", "never acting 1,600", "always acting 600"):
        assert any(line.startswith(f"cost of {said}") for line in lines)
    of_margins = cb.fit_rule(table | {"p": [-2] * 60 + [3] * 40}, **named, method="isotonic")
    assert of_margins.frames()["performance"].measure.tolist()[-3:] == [
        "cost",
        "cost_never",
        "cost_always",
    ]


def test_a_large_table_has_its_costs_on_all_rows():
    draw = np.random.default_rng(0)
    p, amount = draw.random(60_000), draw.lognormal(0, 2.5, 60_000)
    table = {"y": (y := draw.random(60_000) < p), "p": p, "amount": amount}
    rule = fit(table, cost_fp=1, cost_fn="amount", method="none")
    found = rule.frames()["performance"].set_index("measure")
    raw = np.where(p * amount >= 1 - p, ~y, y * amount).mean()
    costs = found.value[["cost", "cost_raw", "cost_never", "cost_always"]].tolist()
    assert costs == pytest.approx([raw, raw, np.mean(y * amount), np.mean(~y)])
    assert found.upper["cost_always"] == pytest.approx(np.mean(~y) + 0.004, abs=2e-4)


@pytest.mark.simulation
@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize("case", ["200", "centres", "downsampled", "censored"])
@pytest.mark.parametrize("spread", [0, 1])
def test_the_rivals_intervals_hold(case, spread):
    _, alarm, miss, risk, _ = regret.expected_costs(case, "low", 10, spread, 2_000_000)
    truth = [regret.true_regret(case, "low", 10, spread)[1], np.mean(risk * miss)]
    truth, held = [*truth, np.mean((1 - risk) * alarm)], []
    for seed in range(300):
        table, options = regret.priced(case, "low", 10, spread, seed)
        found = fit(table, method="none", **options).frames()["performance"].tail(3)
        held.append((found.lower <= truth) & (found.upper >= truth))
    assert np.mean(held, axis=0).min() >= 0.92
