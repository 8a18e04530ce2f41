import numpy as np
import pytest
from scipy.special import logit
from scipy.stats import t

import calibridge as cb


def test_the_smooth_curve_follows_the_weights_and_its_band_the_clusters():
    draw = np.random.default_rng(0)
    p = draw.uniform(0.05, 0.6, 20_000)
    y = draw.random(len(p)) < p
    kept = y | (draw.random(len(p)) < 0.25)
    weighted, unweighted = (
        cb.calibration_curve(y[kept], p[kept], method="smooth", sampling_weight=weights)
        for weights in (np.where(y, 1, 4)[kept], None)
    )
    assert abs(weighted.observed - weighted.score).mean() < 0.015
    assert (unweighted.lower > unweighted.score).all()

    def width(y, p, **design):
        curve = cb.calibration_curve(y, p, method="smooth", **design)
        return (curve.upper - curve.lower).median()

    y, p, person = y[:2000], p[:2000], np.arange(2000).repeat(9)
    assert width(y[person], p[person], cluster=person) == pytest.approx(width(y, p), rel=0.2)
    assert width(y[person], p[person]) < 0.8 * width(y, p)


def test_the_band_of_six_clusters_has_the_quantiles_of_t():
    p, cluster = np.resize([0.2, 0.5, 0.8], 120), np.arange(120) // 20
    y = np.random.default_rng(0).random(120) < p
    wide, narrow = (
        cb.calibration_curve(y, p, method="smooth", cluster=cluster, level=level).iloc[0]
        for level in (0.99, 0.8)
    )
    widths = [logit(band.upper) - logit(band.lower) for band in (wide, narrow)]
    assert widths[0] / widths[1] == pytest.approx(t.ppf(0.995, 5) / t.ppf(0.9, 5))
