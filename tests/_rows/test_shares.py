import numpy as np
import pytest
from scipy.stats import beta, binom, norm, t

from tests.helpers.constraints import ROWS, fit


def test_recall_with_confidence_is_the_order_statistic():
    events = ROWS.p[ROWS.y]
    found = fit(min_recall=0.8, confidence=0.95).decide(events).sum()
    assert found == binom.ppf(0.95, len(events), 0.8) + 1


def lower_limit_of_recall(rows, **design):
    rule = fit(rows, method="none", cost_fp=1, cost_fn=1, **design)
    return rule.frames()["performance"].set_index("measure").lower["recall"]


def test_the_event_that_a_weighted_sample_may_have_missed_is_a_heavy_one():
    rows = {"y": [1] * 33 + [0] * 20, "p": [0.9] * 33 + [0.1] * 20, "w": [10] * 3 + [1] * 50}
    # Every event is caught, and they amount to 60² / 330 of the missed one's weight.
    assert lower_limit_of_recall(rows, sampling_weight="w") == pytest.approx(0.025 ** (330 / 60**2))


def test_the_limit_of_a_clustered_share_follows_from_the_clusters_totals():
    # Each of ten clusters has four events, of which so many are caught; and one non-event.
    good = np.array([4, 4, 4, 4, 4, 4, 3, 2, 1, 0])
    bad, caught = 4 - good, (np.arange(5) < good[:, None]).ravel()
    rows = {"y": [1, 1, 1, 1, 0] * 10, "p": np.where(caught, 0.9, 0.1), "c": np.arange(50) // 5}
    extra = bad @ bad / bad.sum()
    means = np.array([good.sum(), bad.sum() + extra])
    relative = np.array([good @ good, bad @ bad + extra**2]) / means**2
    variance = relative.sum() - 2 * (good @ bad) / means.prod()
    variance *= (t.ppf(0.025, 9) / norm.ppf(0.025)) ** 2
    shapes = relative.sum() / variance / relative
    quantile = beta.ppf(0.025, *shapes)
    parts = np.array([quantile, 1 - quantile]) * means / shapes
    assert lower_limit_of_recall(rows, cluster="c") == pytest.approx(parts[0] / parts.sum())
