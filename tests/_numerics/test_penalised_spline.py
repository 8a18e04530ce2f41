import numpy as np
import pytest
from scipy.special import ndtri

from calibridge._numerics.penalised_spline import _BAND_PRIOR, SplineFits


def test_a_nearly_free_curve_does_not_blunt_the_band():
    # Of a posterior that is 99% N(0, 1), the rest puts 0.5% beyond each limit.
    evidence, errors = np.array([0.99, 0.01]) / _BAND_PRIOR[:2], np.array([1, 1e7])
    fits = SplineFits(evidence, np.zeros((2, 1)), np.zeros((2, 1, 1)), errors[:, None, None])
    limit = ndtri(0.02 / 0.99)
    found = fits.limits(np.ones((1, 1)), np.ones((1, 1)), 0.95, 1).ravel()
    assert found == pytest.approx([limit, -limit], abs=1e-5)
