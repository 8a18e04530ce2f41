"""Figures draw the numbers that their results hold."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.special import expit

import calibridge as cb


def test_cost_by_size_draws_mean_costs_on_the_given_axes(contest):
    ax = Figure().subplots()
    assert cb.plots.cost_by_size(contest, cost_ratio=2, rules=["platt_tstar"], ax=ax) is ax
    means = (
        contest.costs.query("cost_ratio == 2 and rule == 'platt_tstar'").groupby("size").cost.mean()
    )
    assert_allclose(ax.lines[0].get_xydata(), means.reset_index())


def test_the_simulations_curves_equal_the_chapter_functions(simulation):
    samples = cb.chapter.get_samples(seed=1, alpha=3)
    test = samples["data_all"].drop(index=samples["calib_index"])
    expected = cb.chapter.ci_scores_bins(test.d, test.p_u, k=10)
    ax = cb.plots.simulated_curve(simulation, alpha=3, curve="quantile")
    assert_allclose(ax.lines[-1].get_xydata(), expected[["prediction", "mean"]], atol=1e-6)
    bars = [segment[:, 1] for segment in ax.collections[-1].get_segments()]
    assert_allclose(bars, expected[["lower", "upper"]])


def test_metric_boxes_stand_at_the_medians(simulation):
    ax = cb.plots.metric_boxes(simulation, metric="brier")
    medians = simulation.metrics.query("sample == 'test'").groupby(["scale", "method"], sort=False)
    assert_allclose(
        [line[0, 1] for line in ax.collections[-1].get_segments()], medians.brier.median()
    )


def test_an_absent_choice_lists_those_present(simulation):
    with pytest.raises(ValueError, match=r"no scale 2; it has 1.0, 3.0"):
        cb.plots.fitted_maps(simulation, alpha=2)


def diagnosis(table, **options):
    metrics = ["observed_expected", "calibration_slope"]
    return cb.diagnose(table, **{"outcome": "y", "score": "p", "metrics": metrics} | options)


def marked(ax, marker):
    return np.vstack([line.get_xydata() for line in ax.lines if line.get_marker() == marker])


def test_calibration_draws_deciles_the_curve_and_the_statistics(table):
    found = diagnosis(table, score=["good", "bold"])
    ax = cb.plots.calibration(found, score="bold", ax=Figure().subplots())
    deciles = table.groupby(pd.qcut(table.bold, 10), observed=True)[["bold", "y"]].mean()
    assert_allclose(marked(ax, "o"), deciles)
    smooth = found.curves.query("score == 'bold' and curve == 'smooth'")
    assert_allclose(ax.lines[1].get_xydata(), smooth[["at", "observed"]])
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert set(band) >= {*smooth.lower, *smooth.upper}
    assert f"O/E {table.y.sum() / table.bold.sum():.2f} (" in ax.texts[-1].get_text()
    assert ax.get_xscale() == "linear"


def test_events_rise_and_the_others_hang(table):
    ax = diagnosis(table, score="good").plot(ax=Figure().subplots())
    events, others = (shape.get_paths()[0].vertices for shape in ax.collections[-2:])
    assert events[events[:, 1].argmax(), 0] > 0.5 > others[others[:, 1].argmin(), 0]


@pytest.mark.parametrize("sign", [1, -1])
def test_rare_events_are_spread_over_the_axes(sign):
    draw = np.random.default_rng(0)
    p = expit(sign * draw.normal(-7, 1.2, 20_000))
    found = diagnosis({"y": draw.random(len(p)) < p, "p": p})
    ax = cb.plots.calibration(found, ax=Figure().subplots())
    assert ax.get_xscale() == ax.get_yscale() == "logit"
    bins = np.vstack([marked(ax, "o"), marked(ax, "v" if sign > 0 else "^")])
    places = (ax.transData - ax.transAxes).transform(bins)
    assert len(bins) == 10
    assert ((places > 0) & (places < 1)).all()
    assert np.ptp(places[:, 0]) > 0.3
    labels = [float(label.get_text().removesuffix("%")) for label in ax.get_xticklabels()]
    assert len(labels) >= 3
    assert_allclose(labels, 100 * ax.get_xticks())


def test_a_forest_marks_the_group_that_is_off(table):
    table["site"] = np.resize(["NA", "EU"], len(table))
    table["p"] = table.good.where(table.site == "NA", table.good / 3)
    ax = cb.plots.forest(diagnosis(table, group="site"), ax=Figure().subplots())
    sums = table.groupby("site")[["y", "p"]].sum()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["(all)", "EU", "NA"]
    assert_allclose(marked(ax, "s")[1], [sums.y["EU"] / sums.p["EU"], 1])
    assert_allclose(marked(ax, "o"), [[sums.y["NA"] / sums.p["NA"], 2]])


def test_a_long_forest_keeps_the_group_that_is_off():
    draw, site = np.random.default_rng(0), np.arange(3290) // 100
    p = draw.uniform(0.3, 0.7, len(site))
    table = {"y": draw.random(len(p)) < p, "p": np.where(site == 32, p / 5, p), "site": site}
    ax = cb.plots.forest(diagnosis(table, group="site"), ax=Figure().subplots())
    assert "32" in [label.get_text() for label in ax.get_yticklabels()]
    assert (len(ax.get_yticks()), ax.get_title()) == (31, "p: 30 of 33 groups")


def test_a_forest_needs_groups(table):
    with pytest.raises(cb.InputError, match="group column"):
        cb.plots.forest(diagnosis(table, score="good"))


@pytest.mark.parametrize("name", sorted(set(cb.plots.__all__) - {"calibration_curve"}))
def test_a_figure_of_the_wrong_thing_says_what_it_draws(name, contest, simulation):
    of_contest = name in ("cost_by_ratio", "cost_by_size", "paired_differences")
    of_diagnosis = name in ("calibration", "forest", "net_benefit", "reliability", "trend")
    maker = "run_contest" if of_contest else "diagnose" if of_diagnosis else "simulate"
    for wrong in ("scores.csv", simulation if of_contest else contest):
        with pytest.raises(cb.InputError, match=f"result of {maker}; got {type(wrong).__name__}"):
            getattr(cb.plots, name)(wrong)
