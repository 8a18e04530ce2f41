import numpy as np
import pytest
from numpy.testing import assert_allclose
from statsmodels.stats.contingency_tables import StratifiedTable

from calibridge._rows.design import Design
from calibridge._rows.rows import Rows
from calibridge._rows.strata import Strata, Tally

DRAW = np.random.default_rng(0)
P, CELLS = DRAW.choice([0.2, 0.5, 0.7], 600), DRAW.integers(2, size=600)
Y = (DRAW.random(600) < P + 0.1 * CELLS).astype(np.int8)
SECOND = np.array([[False, True, False]])


def tally(design=None, repeats=1):
    p, y, cells = (values.repeat(repeats) for values in (P, Y, CELLS))
    return Tally.of(Strata.of(Rows(p, y, design or Design()), p), cells)


def test_with_many_events_the_deviate_is_mantel_and_haenszels():
    tables = [np.bincount((2 * CELLS + Y)[p == P]).reshape(2, 2) for p in np.unique(P)]
    expected = StratifiedTable(tables).test_null_odds().statistic ** 0.5
    assert tally().deviates(SECOND)[0] == pytest.approx(expected, rel=0.004)


def test_frequencies_are_repeated_rows():
    counts = 1 + np.arange(600) % 3
    weighted, repeated = tally(Design(counts.astype(float))), tally(repeats=counts)
    assert_allclose(weighted.deviates(SECOND), repeated.deviates(SECOND))
    assert_allclose(weighted.means(SECOND), repeated.means(SECOND))


@pytest.mark.parametrize(
    ("design", "repeats"),
    [(Design(None, np.full(600, 7.0)), 1), (Design(clusters=np.arange(600).repeat(5)), 5)],
)
def test_equal_weights_and_copies_in_a_cluster_add_no_evidence(design, repeats):
    found, plain = tally(design, repeats), tally()
    assert_allclose(found.deviates(SECOND), plain.deviates(SECOND), rtol=0.02)
    # The scores explain some of the variance, which a design's own estimate can see.
    assert 0.95 < found.cases(SECOND, 0.025) / CELLS.sum() < 1.25
