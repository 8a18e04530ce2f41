import numpy as np
import pytest

from calibridge._numerics.buckets import bucket_scores
from calibridge._rows.design import Design
from calibridge._rows.rows import Rows

RISK = np.array([0.2])


def bootstrap(outcomes, fitted=None, **design):
    """Of rows that all have the score 0.2; and the variance of their events."""
    rows = Rows(np.full(len(outcomes), 0.2), np.array(outcomes, dtype=np.int8), Design(**design))
    found = rows.variance.bootstrap(bucket_scores(rows.view, 10), fitted)
    return found, found.covariance(np.ones((1, 1)), RISK)[0, 0]


def test_too_few_events_do_not_make_the_noise_smaller():
    _, variance = bootstrap([1] * 2 + [0] * 98, sampling_weights=np.ones(100))
    assert variance == pytest.approx(100 * 0.2 * 0.8)


def test_noise_that_was_learnt_from_ten_clusters_has_the_tails_of_t():
    outcomes = np.resize([1, 1, 0, 0, 0, 0, 0], 100)
    found, variance = bootstrap(outcomes, RISK, clusters=np.arange(100) // 10)
    events = 100 * found.rates(RISK, 100_000, np.random.default_rng(0))
    assert events.var() / variance == pytest.approx(9 / 7, rel=0.02)


def test_downsampling_adds_the_noise_of_heavy_rows_that_it_missed():
    weights = np.array([1.0] * 20 + [10] * 2)
    _, variance = bootstrap([1] * 20 + [0] * 2, RISK, sampling_weights=weights)
    # The weights sum to 40 and their squares to 220. The residuals are 0.8 and -0.2.
    inflation = 40 * 0.16 / (20 * 0.64 + 20 * 0.04) * (1 + 1 / (40**2 / 220 - 1))
    seen, implied = inflation * (20 * 0.64 + 200 * 0.04), 22 * 10 * 0.16
    assert variance == pytest.approx((seen + implied) / 2)


def test_heavy_rows_that_happen_to_have_no_event_still_count():
    scores, weights = np.repeat([0.02, 0.5], 50), np.repeat([30.0, 1], 50)
    outcomes = np.append(np.zeros(50), np.arange(50) % 2).astype(np.int8)
    rows = Rows(scores, outcomes, Design(sampling_weights=weights))
    buckets = bucket_scores(rows.view, 10)
    found = rows.variance.bootstrap(buckets)
    assert found.cases(np.arange(2)) == pytest.approx([50, 50])
    assert found.covariance(np.eye(2), buckets.scores)[0, 0] > 50 * 30**2 * 0.02 * 0.98 / 2
