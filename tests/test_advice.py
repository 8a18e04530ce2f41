"""The advised calibrator, and the warnings that a number means little."""

import warnings

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.metrics import brier_score_loss, log_loss

import calibridge as cb


def drawn(p, truth=None, seed=1):
    return {
        "y": np.random.default_rng(seed).random(len(p)) < (p if truth is None else truth),
        "p": p,
    }


def compared(rows):
    found = cb.diagnose(rows, outcome="y", score="p", metrics="brier", compare_calibrators=True)
    return found.calibrators.set_index("method")


def codes(call, *arguments, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        call(*arguments, **options)
    return {warning.message.code for warning in caught}


def diagnosis_codes(rows, **options):
    return codes(cb.diagnose, rows, outcome="y", score="p", **options)


def test_the_default_is_advised_though_another_leads_by_chance():
    p = np.random.default_rng(0).uniform(0.05, 0.95, 500)
    tables = [compared(drawn(p, expit(0.6 * logit(p)), seed)) for seed in range(1, 5)]
    assert [table.index[table.advised].tolist() for table in tables] == [["shrinkage"]] * 4
    assert any(table.log_loss.idxmin() != "shrinkage" for table in tables)


def test_another_is_advised_when_it_is_shown_better():
    p = np.random.default_rng(0).uniform(0.05, 0.95, 3000)
    rows = drawn(p, 0.25 + 0.5 * p + 0.25 * np.sin(16 * p))  # which no rising map can follow
    table = compared(rows)
    (advised,) = table.index[table.advised]
    assert advised.startswith("locfit")
    assert table.log_loss_upper[advised] < 0
    before = pytest.approx(log_loss(rows["y"], p))
    assert (table.log_loss - table.log_loss_change).tolist() == [before] * len(table)


def test_scaled_brier_is_the_share_of_the_event_rates_brier_score_removed(table):
    base = np.full(len(table), np.average(table.y, weights=table.w))
    own, of_base = (brier_score_loss(table.y, p, sample_weight=table.w) for p in (table.bold, base))
    found = cb.calibration_metrics(
        table.y, table.bold, metrics="scaled_brier", sample_weight=table.w
    )
    assert found["scaled_brier"] == pytest.approx(1 - own / of_base)
    assert codes(cb.calibration_metrics, [1, 1], [0.2, 0.6], metrics="scaled_brier") == {
        "undefined"
    }


def test_the_intercept_calibrator_shifts_the_log_odds_alone():
    # Odds of 1 to 4 become 1 to 1, so odds of 1 to 1 become 4 to 1.
    shifted = cb.make_calibrator("intercept").fit([0.2] * 4, [0, 1, 0, 1])
    assert shifted.predict([0.2, 0.5]) == pytest.approx([0.5, 0.8])
    assert shifted.standard_errors_ == pytest.approx([1])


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


def test_few_clusters_get_a_warning_and_no_test(table):
    with pytest.warns(cb.CalibrationWarning) as caught:
        found = cb.diagnose(table, outcome="y", score="bold", cluster="site", n_resamples=20)
    assert {warning.message.code for warning in caught} == {"few_units"}
    assert found.tests.verdict.tolist() == ["inconclusive"]
    assert found.metrics.lower.isna().all()


def test_a_group_with_one_event_gets_a_warning_and_no_auc_interval(table):
    table.loc[:29, ["site", "y"]] = "small", 0
    table.loc[3, "y"] = 1
    with pytest.warns(cb.CalibrationWarning, match="Group 'small'") as caught:
        found = cb.diagnose(
            table, outcome="y", score="good", group="site", metrics="auc", n_resamples=20
        ).metrics
    assert [warning.message.code for warning in caught] == ["few_events"]
    assert found.group[found.lower.isna()].tolist() == ["small"]
