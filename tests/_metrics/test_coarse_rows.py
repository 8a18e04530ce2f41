"""Many rows are merged for their standard errors, which must stay those of the single rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtr

import calibridge as cb
from calibridge._metrics import coarse_rows
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._rows import design as designs
from calibridge._rows.rows import checked_rows
from tests.helpers.rates import at_most

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
ROWS = 60_000


def scored(kind):
    draw = np.random.default_rng(7)
    kinds = {"rare": (-7, 1), "uncommon": (-3, 1), "narrow": (0, 1e-4), "confident": (0, 12)}
    mean, sd = kinds.get(kind, (-0.5, 1.5))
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
@pytest.mark.slow
def test_pooling_moves_no_estimate_and_no_limit_by_a_hundredth(monkeypatch, kind, weight):
    coarse, by_row = coarse_and_by_row(monkeypatch, scored(kind), weight=weight, cluster=False)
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


@pytest.mark.parametrize("kind", ["common", "uncommon", "rare", "tied"])
@pytest.mark.parametrize("design", [{"sampling_weight": "s"}, {"weight": "s"}])
@pytest.mark.slow
def test_merging_weighted_rows_hardly_moves_a_limit(monkeypatch, kind, design):
    coarse, by_row = coarse_and_by_row(monkeypatch, scored(kind), **design)
    for name in "metrics", "net_benefit", "curves":
        ours, theirs = (getattr(of, name).query("lower < upper") for of in (coarse, by_row))
        is_drawn = ours.get("curve", pd.Series("", ours.index)) == "band"
        moved = abs(ours[["lower", "upper"]] - theirs[["lower", "upper"]]).max(axis=1)
        assert (moved / (theirs.upper - theirs.lower) < 0.01)[~is_drawn].all(), name
    columns = ["rows", "events", "smallest_margin"]
    pd.testing.assert_frame_equal(coarse.tests[columns], by_row.tests[columns], rtol=2e-3)


def clustered(seed, rows=ROWS, clusters=15_000):
    """A right model, whose rows share much of their luck within a cluster."""
    draw = np.random.default_rng(seed)
    c, level = draw.integers(clusters, size=rows), draw.normal(size=(3, clusters))
    p = expit(-1.5 + level[0, c] + 0.5 * draw.normal(size=rows))
    y = ndtr(0.8 * level[1, c] + 0.6 * draw.normal(size=rows)) < p
    return {"y": y, "p": p, "c": c, "x": level[2, c], "z": draw.normal(size=rows)}


def test_random_groups_of_clusters_move_no_standard_error_and_limits_little(monkeypatch):
    options = {"cluster": "c", "feature": "x", "n_resamples": 0}
    grouped, exact = coarse_and_by_row(monkeypatch, clustered(0), **options)
    pd.testing.assert_frame_equal(grouped.metrics, exact.metrics, rtol=1e-9)
    assert grouped.tests.smallest_margin[0] == pytest.approx(
        exact.tests.smallest_margin[0], rel=0.05
    )
    widths = [(of.features.upper - of.features.lower)[0] for of in (grouped, exact)]
    assert widths[0] == pytest.approx(widths[1], rel=0.05)


@pytest.mark.simulation
@pytest.mark.parametrize("design", ["random groups", "weights", "smooth counts"])
def test_the_shortcuts_for_many_rows_keep_their_level(design):
    alarms = []
    for seed in range(400):
        rows, options = clustered(seed), {"cluster": "c"}
        if design != "random groups":
            rows["y"] = ndtr(rows.pop("z")) < rows["p"]
            rows["z"] = np.random.default_rng([1, seed]).lognormal(size=ROWS)
            options = {"sampling_weight": "z"} if design == "weights" else {"cluster": False}
        found = cb.diagnose(
            rows, outcome="y", score="p", feature=["x", "z"], metrics="brier", **options
        )
        p_values = np.array([found.tests.p_value[0], found.features.holm_p.min()])
        alarms.append([*(p_values < 0.05), found.tests.gap_lower[0] > 0])
    rates = np.mean(alarms, axis=0)
    print(design, rates)
    assert rates.max() <= at_most(0.05, 400)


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
