import numpy as np
import pytest
from numpy.testing import assert_allclose

from calibridge._rows import e_process
from calibridge._rows.design import Design
from calibridge._rows.rows import Rows

CHANCES = np.random.default_rng(0).random(90)
PERIODS, CLUSTERS = np.arange(90) // 30, np.arange(90) % 7
SIZES = np.array([sign * 1.6 / 2**k for sign in (1, -1) for k in range(9)])
#: One bucket, with the same tilt in each period.
LAYOUT = PERIODS, np.zeros(90, dtype=int), np.ones((3, 1))


def mixture(e_values):
    """By the end of each period, summed over the periods in which drift could have started."""
    return [
        sum(
            24
            / (start + 24)
            / (start + 25)
            * e_values((start <= PERIODS) & (last >= PERIODS)).mean()
            for start in range(last + 1)
        )
        for last in range(3)
    ]


@pytest.mark.parametrize("margin", [0, 0.03])
def test_independent_rows_give_the_likelihood_ratio(margin):
    y = (CHANCES < 0.5).astype(np.int8)

    def e_values(chosen):
        ratio = np.exp(SIZES * y[chosen].sum()) / (0.7 + 0.3 * np.exp(SIZES)) ** chosen.sum()
        return ratio * np.exp(-margin * np.expm1(abs(SIZES)) * chosen.sum())

    found = e_process.by_likelihood(Rows(np.full(90, 0.3), y), *LAYOUT, margin)
    assert_allclose(np.exp(found), mixture(e_values))


@pytest.mark.parametrize("margin", [0, 0.03])
@pytest.mark.parametrize("rate", [0.05, 0.5], ids=["few events", "many"])
def test_clusters_count_by_their_totals_over_all_periods(rate, margin):
    y = (rate > CHANCES).astype(np.int8)
    sizes = np.append(SIZES, SIZES[abs(SIZES) > 0.1] / 512)

    def e_values(chosen):
        residuals = (y - 0.3) * chosen
        totals = np.bincount(CLUSTERS, residuals)
        variance = totals @ totals * max(0.21 * chosen.sum() / (residuals @ residuals), 1)
        allowed = abs(sizes) * margin * chosen.sum()
        return np.exp(sizes * totals.sum() - allowed - sizes**2 * variance / 2)

    rows = Rows(np.full(90, 0.3), y, Design(clusters=CLUSTERS))
    assert_allclose(np.exp(e_process.self_normalised(rows, *LAYOUT, margin)), mixture(e_values))
