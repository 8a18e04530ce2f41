import numpy as np
import pytest
from numpy.testing import assert_allclose

import calibridge as cb
from tests.generated import generate
from tests.helpers.calibrators import predictions


def test_platt_reaches_the_maximum_on_many_rows():
    _, outcomes, scores = generate(3, rows=120_000)
    residuals = outcomes - predictions("platt_chapter", scores, outcomes, at=scores)
    assert_allclose([residuals.mean(), (residuals * scores).mean()], 0, atol=1e-12)


def test_raw_platt_ignores_the_scale():
    scores, outcomes = np.array([-3, -1, 1, 2]), [0, 1, 0, 1]
    expected = predictions("platt_chapter", scores, outcomes, at=scores)
    assert_allclose(predictions("platt_chapter", scores * 1e9, outcomes, at=scores * 1e9), expected)


@pytest.mark.parametrize("method", ["platt", "beta"])
def test_scores_that_all_lie_below_the_clip(method):
    with pytest.warns(cb.CalibrationWarning, match="its clip, 1e-06, makes all the scores equal"):
        cb.make_calibrator(method).fit(np.linspace(1e-9, 1e-7, 30), [0, 0, 1] * 10)
    with pytest.warns(cb.CalibrationWarning, match="too few distinct values"):
        cb.make_calibrator(method).fit([1e-9] * 30, [0, 0, 1] * 10)
