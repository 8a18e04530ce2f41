import numpy as np
import pytest
from scipy.stats import t

import calibridge as cb


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_a_saving_that_every_split_repeats_is_still_an_estimate():
    y = np.arange(400) < 100
    rows = {"y": y, "p": np.where(y, 0.99, 0.01)}
    result = cb.run_contest(rows, outcome="y", score="p", cost_ratio=2, seeds=3, size=200, n_jobs=1)
    saving = result.recommendation.saving_on_blind
    # The event rate's own error, and one unseen error of each kind.
    half_width = t.ppf(0.975, 2) * np.sqrt(0.25 * 0.75 / 399 + (1 / 400) ** 2 + (2 / 400) ** 2)
    assert (saving.lower, saving.upper) == pytest.approx((0.25 - half_width, 0.25 + half_width))
