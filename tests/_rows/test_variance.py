import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import beta, norm, t

import calibridge as cb


def test_a_clustered_rate_has_korn_and_graubards_interval():
    events = np.array([0, 1, 1, 2, 4, 6, 7, 9])
    y, cluster = (np.arange(10) < events[:, None]).ravel(), np.arange(8).repeat(10)
    options = {"method": "uniform", "interval": "exact", "cluster": cluster}
    found = cb.calibration_curve(y, np.full(80, 0.4), **options)
    rate, variance = 30 / 80, (events / 10).var(ddof=1) / 8
    rows = rate * (1 - rate) / variance * (norm.ppf(0.975) / t.ppf(0.975, 7)) ** 2
    hits, misses = rate * rows, (1 - rate) * rows
    limits = beta.ppf([0.025, 0.975], [hits, hits + 1], [misses + 1, misses])
    assert_allclose(found[["lower", "upper"]].iloc[0], limits)


@pytest.mark.parametrize(("events", "variance"), [(5, 100 * 0.16), (50, 50 * 0.64 + 50 * 0.04)])
def test_spiegelhalters_z_takes_the_larger_of_the_models_variance_and_the_residuals(
    events, variance
):
    y, options = np.arange(100) < events, {"sampling_weight": np.full(100, 3)}
    found = cb.calibration_metrics(y, np.full(100, 0.2), metrics="spiegelhalter_z", **options)
    assert found.iloc[0] == pytest.approx((events - 20) / np.sqrt(variance))


def test_residuals_that_cancel_within_clusters_teach_a_fit_no_more_than_their_rows():
    pairs = {"y": [0, 1] * 20, "p": np.linspace(0.1, 0.3, 20).repeat(2), "c": np.arange(40) // 2}
    options = {"outcome": "y", "score": "p", "cost_fp": 1, "cost_fn": 1}
    clustered, plain = (cb.fit_rule(pairs, cluster=name, **options) for name in ("c", None))
    assert_allclose(clustered.predict(pairs["p"]), plain.predict(pairs["p"]))
