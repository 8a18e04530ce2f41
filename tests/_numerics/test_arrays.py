import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from calibridge._metrics.sample import GRID
from calibridge._numerics.arrays import Locator
from tests.generated import generate


@given(st.integers(0, 10**6))
def test_the_locator_equals_a_binary_search(seed):
    knots = np.unique(generate(seed)[2])
    values = np.resize(np.concatenate([knots, np.nextafter(knots, -1), GRID * 3 - 1]), 9000)
    assert_array_equal(Locator(knots)(values), knots.searchsorted(values, side="right"))
