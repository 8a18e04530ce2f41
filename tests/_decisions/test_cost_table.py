import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from calibridge._decisions.cost_table import CostTable
from tests.helpers.constraints import ACTIONS, TEN, fit


def test_the_lower_edge_is_the_least_expected_cost():
    draw, p = np.random.default_rng(0), (np.arange(997) + 0.5) / 997.001
    for _ in range(200):
        costs = draw.integers(-3, 6, (draw.integers(2, 9), 2))  # many rows and crossings tie
        table = CostTable.checked({i: dict(enumerate(row)) for i, row in enumerate(costs)})
        actions, cuts = table.cheapest()
        expected = (costs @ [1 - p, p]).argmin(axis=0).astype(str)
        assert np.take(actions, np.digitize(p, cuts)).tolist() == expected.tolist()
        assert actions == list(dict.fromkeys(expected))


def test_frames_and_any_order_of_labels_give_the_same_rule():
    frame = pd.DataFrame(ACTIONS).T[[1, 0]]
    for costs in (
        frame,
        frame.reset_index().iloc[[0, 2, 1]],
        frame.rename(columns=bool).to_dict("index"),
    ):
        rule = fit(TEN, method="none", costs=costs)
        assert rule.decide([0, 0.5, 1]).tolist() == [*ACTIONS]


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        (np.eye(2), "table of actions by outcomes"),
        ({"a": {0: 0, 1: 1}}, "2 to 100 actions"),
        (ACTIONS | {"x": {0: 1}}, "'x' has \\[0\\]"),
        (ACTIONS | {"x": {0: 1, 2: 1}}, "same outcomes"),
        (ACTIONS | {" ": {0: 1, 1: 1}}, "name of its own"),
        (ACTIONS | {"x": {0: 1, 1: np.nan}}, "The cost of 'x' for '1'"),
        ({a: {"no": 1, "yes": 2} for a in "ab"}, "no column for the outcome 1"),
        ({a: {2: 1, 1: 2} for a in "ab"}, "no column for the outcome 0"),
        (pd.DataFrame(ACTIONS), "needs two outcomes"),
        (pd.DataFrame({0: [1, 2], 1: [2, 1]}), "needs a column of actions"),
        (pd.DataFrame({"action": "a", 0: [1, 2], 1: [2, 1]}), "one row"),
    ],
)
def test_a_bad_table_is_refused(costs, message):
    with pytest.raises(cb.InputError, match=message):
        fit(TEN, costs=costs)


@pytest.mark.parametrize("actions", [["None", "act"], ["01", "2"]])
def test_a_file_that_pandas_wrote_keeps_its_names(actions, tmp_path):
    pd.DataFrame(1 - np.eye(2), actions).to_csv(tmp_path / "costs.csv")
    assert fit(TEN, method="none", costs=tmp_path / "costs.csv").decide([0, 1]).tolist() == actions
