import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from calibridge._inference.scan import _hunter


@pytest.mark.parametrize("correlation", [0, 0.9, -0.99])
def test_for_two_segments_the_bound_is_all_but_exact(correlation):
    matrix = np.array([[1, correlation], [correlation, 1]])
    exact = 1 - multivariate_normal(cov=matrix, seed=0).cdf([3, 3], lower_limit=[-3, -3])
    assert _hunter(3, matrix) == pytest.approx(exact, rel=0.005)


def test_a_segment_and_its_copies_or_its_opposite_count_once():
    assert _hunter(3, np.outer([1, 1, -1], [1, 1, -1])) == pytest.approx(2 * norm.sf(3))
