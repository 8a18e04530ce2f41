import numpy as np
import pytest

import calibridge as cb
from tests.helpers.streaming import ASKED


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_scores_that_miss_an_edge_by_round_off_keep_their_bin():
    p = np.repeat([0.65, 0.7 - 5e-8, np.float32(0.7), 0.7 - 1e-9, 0.75, 0.3 - 1e-9, 0, -0.0, 1], 4)
    table = {"p": p, "y": np.random.default_rng(1).integers(0, 2, len(p))}
    found = cb.diagnose(table, **ASKED, metrics=["ece", "mce", "log_loss"], stream=True)
    whole = cb.diagnose(table, **ASKED, metrics=["ece", "mce", "log_loss"])
    assert list(found.metrics.value) == pytest.approx(list(whole.metrics.value), abs=1e-14)
