import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import calibridge as cb
from benchmarks.constraints import draw
from tests.helpers.constraints import ROWS, TEN, fit


@pytest.mark.parametrize("design", [{}, {"weight": "cases"}, {"follow_up": "t", "horizon": 8}])
def test_sorting_the_table_leaves_a_rule_with_confidence_as_it_is(design):
    rows = ROWS.assign(p=ROWS.p.round(2), cases=1 + ROWS.index % 3, t=1 + ROWS.index % 17)
    options = {"cost_fp": 900, "cost_fn": "amount", "min_recall": 0.8, "confidence": 0.9} | design
    first, second = (
        fit(table, method="platt", **options) for table in (rows, rows.sort_values(["y", "amount"]))
    )
    assert first.predict(rows.p) == pytest.approx(second.predict(rows.p), rel=1e-9)
    cuts = [rule.frames()["parts"].policy_threshold[0] for rule in (first, second)]
    assert cuts[0] == pytest.approx(cuts[1], rel=1e-9)
    assert cuts[0] < 0  # the limit binds


def test_a_ranking_that_was_fitted_is_tested_on_other_rows():
    sizes = []

    class Spy(cb.PlattCalibrator):
        def fit(self, X, y):
            sizes.append(len(y))
            return super().fit(X, y)

    limits = {"min_recall": 0.8, "confidence": 0.9}
    fit(method=Spy(), cost_fp=9, cost_fn="amount", **limits)
    assert sizes[:2] == [2000, 800]
    with pytest.raises(cb.InputError, match="would rest on 30 rows"):
        fit(
            TEN | {"amount": [3] * 50}, cost_fp=1, cost_fn="amount", **limits | {"min_recall": 0.99}
        )
    # The raw score's ranking was not fitted, so every row serves the map.
    assert_allclose(fit(**limits).predict(ROWS.p), fit().predict(ROWS.p))


UNEVEN = draw("shared", 3000, np.random.default_rng(0))
SHARED = {"group": "site", "limits": "shared", "method": "platt"}


@pytest.mark.parametrize(
    "costs", [{}, {"cost_fp": 1, "cost_fn": 20}, {"cost_fp": 1, "cost_fn": "amount"}]
)
def test_shared_limits_take_the_best_rows_of_all_groups(costs):
    rule, rows = fit(UNEVEN, max_rate=0.1, confidence=None, **SHARED, **costs), UNEVEN
    p = pd.concat(
        pd.Series(cb.PlattCalibrator().fit(own.p, own.y).predict(own.p), own.index)
        for _, own in rows.groupby("site")
    ).sort_index()
    by_row = {"cost_fn": rows.amount} if "amount" in costs.values() else {}
    worth = p * rows.amount - (1 - p) if by_row else p
    acts = rule.decide(rows.p, group=rows.site, **by_row)
    assert set(rows.index[acts]) == set(worth.nlargest(300).index)
    assert "0.1 in all groups together" in " ".join(str(rule).split())
    # Cross-validation shares the limit too, or recall would be far lower.
    recall = rule.frames()["performance"].value[0]
    assert recall == pytest.approx(acts[rows.y].mean(), abs=0.015)


def test_shared_limits_with_confidence_are_tested_on_other_rows(tmp_path):
    options = SHARED | {"max_rate": 0.1}
    cb.save_rule(fit(UNEVEN, **options), tmp_path / "r")
    rule, again = cb.load_rule(tmp_path / "r"), fit(UNEVEN.sort_values("amount"), **options)
    assert rule.threshold == pytest.approx(again.threshold)
    assert 0.07 < rule.decide(UNEVEN.p, group=UNEVEN.site).mean() < 0.095
    assert "together" in str(rule)
    new = {"group": ["new"] * 3000, "unseen_group": "pooled"}
    cut = rule.threshold["0"]
    assert (rule.decide(UNEVEN.p, **new) == (rule.predict(UNEVEN.p, **new) >= cut)).all()
    with pytest.raises(cb.InputError, match="would rest on 1,800 rows"):
        fit(UNEVEN, **options | {"max_rate": 0.001})


def test_shared_limits_hold_when_streamed():
    rule = fit(UNEVEN, max_rate=0.1, confidence=None, stream=True, **SHARED)
    acts = pd.Series(rule.decide(UNEVEN.p, group=UNEVEN.site))
    assert 0.098 < acts.mean() <= 0.1 < acts[UNEVEN.site == 1].mean()
