import numpy as np

import calibridge as cb


def test_four_costs_by_row_equal_hand_arithmetic():
    assert cb.bayes_threshold(cost_fp=3, cost_fn=9, cost_tp=1, cost_tn=1) == 0.2
    y, p, costs = [0, 0, 1, 1], [0.1, 0.9, 0.1, 0.9], {"cost_fp": 3, "cost_tp": 1, "cost_tn": -1}
    assert cb.expected_cost(y, p, threshold=0.5, cost_fn=9, **costs) == 3
    by_row = {"cost_fn": [0, 0, 20, 7], "sample_weight": [0, 1, 2, 1]}
    assert cb.expected_cost(y, p, threshold=[0, np.inf, 1, 0], **by_row, **costs) == 10
