import numpy as np
import pytest

import calibridge as cb
from tests.helpers.calibrators import predictions


@pytest.mark.parametrize("degree", [0, 1, 2])
def test_a_tie_group_gets_its_own_rate(degree):
    scores = np.append(np.zeros(80), np.linspace(0.05, 1, 20))
    outcomes = np.append(np.arange(80) < 8, np.arange(20) % 2)
    with pytest.warns(cb.CalibrationWarning, match="Local regression"):
        assert predictions(f"locfit_{degree}", scores, outcomes, at=[0]) == pytest.approx(0.1)
