import numpy as np
import pytest

import calibridge as cb


@pytest.mark.parametrize(
    ("low", "edge", "is_on"),
    [
        (0, 1 - 0.9, True),
        (0.6, np.float32(0.7), True),
        (0.1, np.float32(1) - np.float32(0.8), True),
        (0.1, 0.19999999, True),
        (0, 0.1 - 1e-9, False),
        (0.6, 0.699999, False),
    ],
)
def test_a_score_that_misses_an_edge_by_round_off_is_on_it(low, edge, is_on):
    events = round(10 * low)
    y = [1] * (events + 1) + [0] * (9 - events) + [1] * events + [0] * (10 - events)
    # The two gaps are 0.1 each way, and cancel if they share a bin.
    assert cb.ece(y, [low] * 10 + [edge] * 10) == pytest.approx(0.1 * is_on, abs=1e-6)
