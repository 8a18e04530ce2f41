import numpy as np
from numpy.testing import assert_allclose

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
