import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import t

import calibridge as cb
from benchmarks.curves import compared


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
    assert width(draw.random(len(person)) < p[person], p[person]) < 0.5 * width(y, p)


def test_the_band_of_six_clusters_has_the_quantiles_of_t():
    p, cluster = np.resize([0.2, 0.8], 120), np.arange(120) // 20
    y = np.random.default_rng(0).random(120) < p
    wide, narrow = (
        cb.calibration_curve(y, p, method="smooth", cluster=cluster, level=level).iloc[0]
        for level in (0.99, 0.8)
    )
    widths = [logit(band.upper) - logit(band.lower) for band in (wide, narrow)]
    assert widths[0] / widths[1] == pytest.approx(t.ppf(0.995, 5) / t.ppf(0.9, 5))


@pytest.mark.parametrize("truth", [lambda z: 0.5 + 0.7 * z, lambda z: z + 0.6 * np.sin(2 * z)])
def test_it_is_straight_or_bends_as_the_truth_does(truth):
    z = np.linspace(-3, 3, 400)
    rates, y = expit(truth(z)), np.repeat([1, 0], 400)
    cases = np.rint(2000 * np.append(rates, 1 - rates))
    curve = cb.calibration_curve(y, np.tile(expit(z), 2), method="smooth", sample_weight=cases)
    assert abs(curve.observed - expit(truth(logit(curve.score)))).max() < 0.002


def test_noise_makes_no_waves():
    for seed in range(10):
        draw = np.random.default_rng(seed)
        p = draw.uniform(0.05, 0.95, 600)
        curve = cb.calibration_curve(draw.random(600) < p, p, method="smooth")
        assert curve.observed.is_monotonic_increasing


@pytest.mark.simulation
def test_it_is_no_further_from_the_truth_than_mgcvs():
    by_rows, by_truth = compared(["rows", "truth"])
    for table in (by_rows, by_truth):
        assert (table.distance <= table["distance of mgcv"]).all()
        assert table.band.min() >= 0.92
    assert by_rows.wavy.max() < 0.03
