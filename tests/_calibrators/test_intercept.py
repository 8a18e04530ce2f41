import pytest

import calibridge as cb


def test_the_intercept_calibrator_shifts_the_log_odds_alone():
    # Odds of 1 to 4 become 1 to 1, so odds of 1 to 1 become 4 to 1.
    shifted = cb.make_calibrator("intercept").fit([0.2] * 4, [0, 1, 0, 1])
    assert shifted.predict([0.2, 0.5]) == pytest.approx([0.5, 0.8])
    assert shifted.standard_errors_ == pytest.approx([1])
