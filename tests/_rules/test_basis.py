import pytest

from tests.helpers.constraints import fit


@pytest.mark.parametrize("options", [{}, {"stream": True}, {"sampling_weight": "chance"}])
def test_a_rule_counts_each_row_as_often_as_its_weight(options):
    rows = {"y": [0, 1, 0, 1, 1], "p": [0.2, 0.2, 0.7, 0.7, 0.9], "w": [80, 20, 15, 35, 0]}
    rule = fit(rows | {"chance": [2, 1, 2, 1, 1]}, weight="w", cost_fp=1, cost_fn=1, **options)
    basis = rule.frames()["parts"][["rows", "events", "lowest_score", "highest_score"]]
    assert basis.iloc[0].tolist() == [150, 55, 0.2, 0.7]
    assert "150 rows with 55 events" in str(rule)
