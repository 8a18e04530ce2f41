from scipy.stats import binom

from tests.helpers.constraints import ROWS, fit


def test_recall_with_confidence_is_the_order_statistic():
    events = ROWS.p[ROWS.y]
    found = fit(min_recall=0.8, confidence=0.95).decide(events).sum()
    assert found == binom.ppf(0.95, len(events), 0.8) + 1
