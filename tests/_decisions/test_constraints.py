import pytest
from numpy.testing import assert_array_equal

from benchmarks.constraints import measure
from tests.helpers.constraints import ROWS, TEN, fit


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


@pytest.mark.simulation
@pytest.mark.parametrize("design", ["independent", "clusters"])
def test_constraints_hold_on_new_rows(design):
    found = measure(design, {"min_recall": 0.8}, 60)
    assert found["rules"] == 60
    assert found["held"] >= 0.9
