import pytest

from tests.helpers.constraints import ROWS, fit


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
