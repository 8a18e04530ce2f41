import pytest
from numpy.testing import assert_allclose

import calibridge as cb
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
    assert_allclose(fit(**limits).predict(ROWS.p), fit(min_recall=0.8).predict(ROWS.p))
