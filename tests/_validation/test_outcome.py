import numpy as np
import pytest

from calibridge._validation.outcome import Outcome, judge_numbers


@pytest.mark.parametrize(
    ("ours", "theirs", "round_off", "status"),
    [
        ([1, np.nan], [1, 2], [0, 0], "mismatch"),
        ([1, 2], [1, np.nan], [0, 0], "mismatch"),
        ([1, np.nan], [1, np.nan], [0, 0], "pass"),
        ([1e-300], [2e-300], [0], "mismatch"),
        ([1e-320], [0], [0], "pass"),
        ([1e-12, 1e-12], [0, 1e-12], [1e-9, 0], "pass"),
        ([1e-12, 1e-12], [1e-12, 0], [1e-9, 0], "mismatch"),
    ],
)
def test_each_value_is_judged_by_itself(ours, theirs, round_off, status):
    ours, theirs, round_off = np.array([ours, theirs, round_off], float)
    assert judge_numbers(ours, theirs, 1e-8, str, round_off).status == status


def test_the_worst_outcome_stands_for_all():
    close, far = Outcome("pass", gap=0.0, round_off=1e-9), Outcome("mismatch", gap=1.0)
    worst = Outcome.worst_of([close, far, close])
    assert (worst.status, worst.gap, worst.round_off) == ("mismatch", 1, 1e-9)
