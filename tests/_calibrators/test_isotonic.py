import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.isotonic import IsotonicRegression

from tests.helpers.calibrators import predictions


@pytest.mark.parametrize("method", ["isotonic", "isotonic_chapter"])
def test_isotonic_pools_ties(method):
    assert_array_equal(predictions(method, [0.2, 0.2, 0.2, 0.6], [1, 1, 0, 0]), 0.5)


def test_isotonic_equals_scikit_learns_on_many_rows():
    draw = np.random.default_rng(1)
    scores, at = draw.normal(size=(2, 30_000)).round(3)
    outcomes = scores > draw.normal(size=30_000)
    expected = IsotonicRegression(out_of_bounds="clip").fit(scores, outcomes).predict(at)
    assert_allclose(predictions("isotonic", scores, outcomes, at=at), expected, atol=1e-12)
