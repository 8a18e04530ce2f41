import numpy as np
import pytest
from numpy.testing import assert_allclose

import calibridge as cb


@pytest.mark.r
def test_loess_on_the_fewest_rows(r_session):
    data = {"obs": np.eye(6)[2], "scores": np.array([0.02, 0.7, 0.3, 0.34, 0.4, 0.05])}
    theirs = r_session.ask("call_function", "loess_errors", data, 1)["values"]["ici"]
    assert_allclose(cb.calibration_metrics(*data.values(), metrics="ici"), theirs, rtol=1e-10)
