import numpy as np
import pytest
from scipy.special import rel_entr

from calibridge._numerics.saddlepoint import binomial_deviates


@pytest.mark.parametrize(
    ("events", "cases", "chance"), [(5, 200, 0.001), (3, 50, 0.3), (9, 10, 0.5)]
)
def test_one_binomial_gives_the_root_of_its_deviance(events, cases, chance):
    rate, one = events / cases, np.ones((1, 1, 1))
    z = (rate - chance) * (cases / chance / (1 - chance)) ** 0.5
    deviance = 2 * cases * (rel_entr(rate, chance) + rel_entr(1 - rate, 1 - chance))
    found = binomial_deviates(3 * one, cases * one, np.array([chance]), np.array([z]))
    assert found[0] == pytest.approx(deviance**0.5, rel=1e-5)
