import numpy as np
from numpy.testing import assert_allclose
from scipy import stats

from calibridge._numerics.binomial import binomial_interval


def test_the_bayes_interval_is_the_highest_density_one():
    _, lower, upper = binomial_interval(np.array([1.0, 7, 150]), 200, 0.95, "bayes")
    posterior = stats.beta([1.5, 7.5, 150.5], [199.5, 193.5, 50.5])
    assert_allclose(posterior.cdf(upper) - posterior.cdf(lower), 0.95, rtol=1e-12)
    assert_allclose(posterior.pdf(upper), posterior.pdf(lower), rtol=1e-10)
