import numpy as np
import pytest
from scipy.special import expit

import calibridge as cb
from tests.helpers.warning_codes import codes, drawn


def diagnosis_codes(rows, **options):
    return codes(cb.diagnose, rows, outcome="y", score="p", **options)


@pytest.mark.slow
@pytest.mark.parametrize("rows", [100, 500, 5000])
@pytest.mark.parametrize(("centre", "spread"), [(0, 1), (-1.5, 1), (-0.5, 2), (1, 0.5)])
def test_ordinary_data_get_no_warning(rows, centre, spread):
    for seed in range(1, 6):
        p = expit(np.random.default_rng([seed, 0]).normal(centre, spread, rows))
        assert not codes(cb.calibration_metrics, *drawn(p, seed=seed).values())
    assert not diagnosis_codes(drawn(p) | {"site": np.arange(rows) % 20}, cluster="site")


@pytest.mark.parametrize("metric", [cb.wmse, cb.lcs])
@pytest.mark.parametrize("centre", [-5.5, 5.5])
def test_a_grid_that_misses_the_scores_is_mentioned(metric, centre):
    p = expit(np.random.default_rng(0).normal(centre, 1, 5000))
    assert codes(metric, *drawn(p).values()) == {"grid_misses"}


@pytest.mark.parametrize("metric", [cb.wmse, cb.lcs])
def test_ties_that_make_the_order_matter_are_mentioned(metric):
    p = np.random.default_rng(0).uniform(0.1, 0.9, 1000)
    y, tied = drawn(p)["y"], p.round(1)
    with pytest.warns(cb.CalibrationWarning, match="order of the rows") as caught:
        assert metric(y, tied) != pytest.approx(metric(y[::-1], tied[::-1]), rel=0.01)
    assert {warning.message.code for warning in caught} == {"heavy_ties"}
    assert not codes(metric, y, p.round(2))


@pytest.mark.parametrize(
    ("centre", "spread", "seed", "ratio"),
    [(-6, 2, 1, 3.34), (-4, 1.5, 1, 1.69), (-7, 3, 0, 0.47), (-6, 2, 3, 1.05), (0, 4, 0, 0.94)],
)
def test_loess_that_strays_is_mentioned(centre, spread, seed, ratio):
    """`ratio` is R's ICI by loess(y ~ p) over that by loess(y ~ p, surface = "direct")."""
    draw = np.random.default_rng(seed)
    p = expit(draw.normal(centre, spread, 3000))
    found = codes(cb.calibration_metrics, draw.random(3000) < p, p, metrics="ici")
    assert found == (set() if 0.9 < ratio < 1.1 else {"loess_strays"})
