import math

import numpy as np
import pytest
from scipy.stats import beta, binom

from calibridge._numerics.margin import NO_MARGIN, Margin


@pytest.mark.parametrize(
    "margin", [Margin(0.02, 0.5), Margin(1e-3, 0.5), Margin(math.inf, 0.1), Margin(0.03, math.inf)]
)
@pytest.mark.parametrize("alpha", [0.05, 0.002])
def test_no_accepted_rate_is_put_beyond_the_margin_more_often_than_alpha(margin, alpha):
    """Summed over every count, so there is no error of simulation."""
    worst = 0
    for expected in (0.001, 0.02, 0.3, 0.5, 0.97):
        rates = np.linspace(0, 1, 200_001)
        rates = rates[abs(rates - expected) <= margin.at(rates)]
        for rows in (5, 40, 300, 3000):
            tail, x = (1 - margin.confidence(alpha, expected, rows)) / 2, np.arange(rows + 1)
            is_beyond = beta.ppf(tail, x, rows - x + 1) > rates[-1]
            is_beyond |= beta.isf(tail, x + 1, rows - x) < rates[0]
            tried = np.linspace(rates[0], rates[-1], 5)[:, None]
            worst = max(worst, (binom.pmf(x, rows, tried) @ is_beyond).max())
    assert 0.75 * alpha < worst <= alpha


def test_a_range_of_no_width_has_two_equal_tails_and_a_wide_one_needs_only_one():
    assert NO_MARGIN.confidence(0.05, 0.3, 1000) == pytest.approx(0.95)
    assert Margin(0.1, 0.5).confidence(0.05, 0.3, 1e6) == pytest.approx(0.9)
