import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.score_ranges import P, Y


@pytest.mark.parametrize("top", [1.0000000000000002, np.float32(1.0000001)])
def test_the_ends_tolerate_round_off(top):
    assert cb.brier_score([1, 0], [top, -1e-17]) == 0
    assert cb.calibration_metrics([1, 0], [top, 1], metrics="auc")["auc"] == 0.5
    with pytest.raises(cb.InputError, match="1 value outside"):
        cb.brier_score([1, 0], [top, 1.000001])


@pytest.mark.parametrize("state", [None, np.random.default_rng(1), np.random.RandomState(1)])
def test_the_seed_used_is_recorded(state):
    given = {"outcome": "y", "score": "p", "metrics": "ece", "n_resamples": 30, "n_jobs": None}
    first = cb.diagnose({"y": Y, "p": P}, random_state=state, **given)
    again = cb.diagnose({"y": Y, "p": P}, random_state=first.settings.random_state, **given)
    pd.testing.assert_frame_equal(first.metrics, again.metrics)
    local = {"method": "local", "n_resamples": 20}
    curve = cb.calibration_curve(Y, P, random_state=state, **local)
    pd.testing.assert_frame_equal(curve, cb.calibration_curve(Y, P, **curve.attrs, **local))
