"""Many rows are merged for their standard errors, which must stay those of the single rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import calibridge as cb
from calibridge._metrics import coarse_rows
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._rows import design as designs
from calibridge._rows.rows import checked_rows

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
ROWS = 60_000


def scored(kind):
    draw = np.random.default_rng(7)
    mean, sd = {"rare": (-7, 1), "narrow": (0, 1e-4), "confident": (0, 12)}.get(kind, (-0.5, 1.5))
    z = draw.normal(mean, sd, ROWS)
    y, p = draw.random(ROWS) < expit(0.9 * z), expit(z)
    if kind == "ends":
        p[:40] = np.tile([0, 1, 1e-12, 1e-200], 10)
    if kind == "tied":
        p = p.round(2)
    if kind == "all but separate":
        y = z + draw.normal(0, 0.002, ROWS) > 0
    others = {"w": draw.integers(1, 4, ROWS), "c": draw.integers(3000, size=ROWS)}
    return {"y": y, "p": p, "s": draw.lognormal(size=ROWS), "q": p * (1 - 1e-6), **others}


def coarse_and_by_row(monkeypatch, table, **options):
    options = {"outcome": "y", "score": "p", "n_resamples": 9} | options
    coarse = cb.diagnose(table, **options)
    for module in (coarse_rows, designs):
        monkeypatch.setattr(module, "MANY_ROWS", np.inf)
    return coarse, cb.diagnose(table, **options)


@pytest.mark.parametrize(
    ("kind", "weight"),
    [(kind, None) for kind in ("rare", "narrow", "confident", "ends", "tied", "all but separate")]
    + [("common", "w")],
)
def test_pooling_moves_no_estimate_and_no_limit_by_a_hundredth(monkeypatch, kind, weight):
    coarse, by_row = coarse_and_by_row(monkeypatch, scored(kind), weight=weight)
    ours, theirs = (found.metrics.set_index("metric") for found in (coarse, by_row))
    pd.testing.assert_series_equal(ours.value, theirs.value, check_exact=True)
    for end in ("lower", "upper"):
        assert ours[end].isna().equals(theirs[end].isna())
        moved = abs(ours[end] - theirs[end]) / (theirs.upper - theirs.lower)
        assert moved.max() < 0.01, moved
    for name in ("tests", "net_benefit"):
        pd.testing.assert_frame_equal(getattr(coarse, name), getattr(by_row, name), rtol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize(
    "design", [{}, {"cluster": "c"}, {"cluster": "c", "weight": "w", "sampling_weight": "s"}]
)
def test_close_models_and_clusters_lose_nothing_to_merging(monkeypatch, design):
    options = {"score": ["p", "q"], "metrics": ["brier", "auc"], **design}
    coarse, by_row = coarse_and_by_row(monkeypatch, scored("common"), **options)
    for name in ("differences", "net_benefit", "curves"):
        ours, theirs = getattr(coarse, name), getattr(by_row, name)
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-8, atol=1e-13)


def test_only_tables_of_over_50_000_rows_are_coarse():
    table = scored("common")
    small, large = (
        Sample(checked_rows(table["y"][:rows], table["p"][:rows]), MetricOptions())
        for rows in (50_000, 50_001)
    )
    assert coarse_rows.coarse_sample(small) is small
    coarse = coarse_rows.coarse_sample(large).rows
    assert len(coarse) < 12_000
    assert (coarse.total, coarse.events.sum()) == (50_001, table["y"][:50_001].sum())
