from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import calibridge as cb
from benchmarks import groups
from tests.helpers.contests import words
from tests.helpers.diagnoses import changed, diagnosis
from tests.helpers.inputs import NAMED
from tests.helpers.rates import at_least, at_most
from tests.reference import FOLDER

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
CENTRES = pd.read_csv(FOLDER / "centres.csv")
COUNTS = pd.read_csv(FOLDER / "centre_counts.csv")
LME4 = pd.read_csv(FOLDER / "lme4_answers.csv", index_col=0)
FOUR = ["observed_expected", "calibration_intercept", "calibration_slope", "auc"]
THESE_ONLY = "The intervals of all rows are for these groups only, not for new ones."


def pooled(table, metrics=FOUR, **options):
    found = diagnosis(table, group="centre", metrics=metrics, **options)
    return found.heterogeneity.set_index("metric").drop(columns="score")


def test_counts_are_pooled_as_by_integration_in_r():
    table = pooled(COUNTS, trials="n")
    assert list(table.index) == FOUR[:2]  # one score in a centre has no slope or AUC
    assert_allclose([np.log(table.value.iloc[0]), table.value.iloc[1]], LME4["mean"], atol=1e-6)
    assert_allclose(table.tau, LME4.tau, atol=1e-6)


def test_the_common_slope_is_that_of_conditional_logistic_regression():
    slope = pooled(CENTRES.groupby("centre").head(12)).loc["calibration_slope"]
    assert slope.tau == 0
    assert slope.value == pytest.approx(0.92212861, abs=1e-5)  # survival's clogit


def test_centres_of_a_billion_rows_are_pooled_as_their_exact_ratios():
    ratios = np.exp([-0.1, 0.1, 0.3])
    rows = {"centre": range(3), "p": [0.4] * 3, "n": [1e9] * 3, "y": (4e8 * ratios).round()}
    found = pooled(rows, "observed_expected", trials="n").iloc[0]
    half = 4.302653 * 0.2 / 3**0.5  # t on 2 degrees of freedom
    assert_allclose(np.log(found[:3]), [0.1, 0.1 - half, 0.1 + half], atol=1e-5)


@pytest.mark.parametrize("events", [20, 90])
def test_alike_centres_have_the_binomial_error_and_not_the_poisson(events):
    rows = {"centre": range(3), "p": [0.5] * 3, "n": [1e6] * 3, "y": [events * 1e4] * 3}
    found = pooled(rows, "observed_expected", trials="n").iloc[0]
    error = ((1 - events / 100) / (3e4 * events)) ** 0.5
    assert np.log(found.upper / found.value) == pytest.approx(4.302653 * error, rel=1e-3)


def test_the_scale_of_each_centres_sampling_weights_plays_no_part():
    weights = np.resize([1.0, 2, 5], len(CENTRES))
    tables = [CENTRES.assign(w=weights * scale) for scale in (1, 10.0**CENTRES.centre)]
    assert_allclose(*(pooled(table, sampling_weight="w") for table in tables), atol=1e-6)


def test_copies_of_a_row_in_one_cluster_add_nothing():
    once = CENTRES.groupby("centre").head(60).reset_index()
    tables = [pooled(pd.concat([once] * n), FOUR[:1], cluster="index") for n in (1, 3)]
    assert_allclose(*tables, atol=1e-6)


def test_groups_that_are_the_clusters_are_pooled_as_independent_rows():
    found = diagnosis(CENTRES, group="centre", cluster="Centre", metrics=FOUR)
    assert_allclose(found.heterogeneity.iloc[:, 2:], pooled(CENTRES), atol=1e-7)
    assert found.tests.p_value.notna().all()
    assert "Within each, rows are taken as independent" in words(found)


def test_the_finding_says_whether_the_groups_differ_and_by_how_much():
    found = diagnosis(CENTRES, group="centre")
    assert "Within each, rows are taken as independent" not in words(found)
    assert "differ in observed/expected" in words(found)
    assert "differ in slope" not in words(found)
    spans = {"prediction_lower": 0.74, "prediction_upper": 1.35}
    said = "differ in observed/expected (p = 0.009); in a new one, expect 0.74 to 1.35."
    assert said in words(changed(found, "heterogeneity", p_value=0.009, **spans))
    alike = words(changed(found, "heterogeneity", p_value=0.06, **spans))
    assert "not shown to vary (p = 0.060), nor to be alike" in alike
    assert "expect 0.74" not in alike
    assert "differ in slope" in words(changed(found, "heterogeneity", p_value=0.01))


def test_intervals_are_for_these_groups_only_if_they_differ_and_are_not_the_clusters():
    found = diagnosis(CENTRES, group="centre")
    assert words(found).count(THESE_ONLY) == 1
    assert words(changed(found, "heterogeneity", p_value=0.001)).count(THESE_ONLY) == 1
    assert "groups only" not in words(changed(found, "heterogeneity", p_value=0.06))
    clustered = words(diagnosis(CENTRES, group="centre", cluster="centre"))
    assert "differ in observed/expected" in clustered
    assert "groups only" not in clustered
    two = words(diagnosis(COUNTS[COUNTS.centre.isin([4, 9])], trials="n", group="centre"))
    assert THESE_ONLY in two
    assert "in a new one" not in two


def test_the_table_counts_the_groups_unless_an_older_release_made_it():
    found = diagnosis(COUNTS, trials="n", group="centre")
    assert "p observed_expected 10 0.89" in words(found)
    assert "p observed_expected 0.89" in words(replace(found, _drawn={}))


@pytest.mark.parametrize("metric", ["calibration_slope", "auc"])
def test_centres_that_all_separate_the_classes_bound_no_mean(metric):
    assert pooled(CENTRES.assign(y=CENTRES.p > 0.4), metric).empty


@pytest.mark.parametrize("metric", FOUR)
def test_the_benchmark_pools_as_a_diagnosis_does(metric):
    few = CENTRES.groupby("centre").head(12)
    table = {"y": few.y.to_numpy(), "p": few.p.to_numpy(), "g": few.centre.to_numpy() - 1}
    assert_allclose(groups.pooled(table, metric), pooled(few, metric).iloc[0], atol=1e-7)


@pytest.mark.simulation
@pytest.mark.parametrize("tau", [0, 0.2])
@pytest.mark.parametrize("shape", groups.SMALL)
@pytest.mark.parametrize("metric", groups.MEANS)
def test_the_mean_of_small_centres_is_held(metric, shape, tau):
    rates = pd.DataFrame(groups.small_centres(metric, shape, tau, i) for i in range(200)).mean()
    assert rates.held >= at_least(0.95, 200)
    assert tau or rates.differ <= at_most(0.05, 200)


def test_a_centre_with_no_events_is_not_left_out():
    rows = {"c": range(4), "p": [0.2] * 4, "n": [200] * 4, "y": [40, 40, 40, 0]}
    found = diagnosis(rows, trials="n", group="c", metrics="observed_expected").heterogeneity
    assert found.p_value[0] < 0.05


def test_two_groups_predict_no_third_and_no_groups_give_no_table():
    found = diagnosis(CENTRES[CENTRES.centre > 7], group="centre")
    assert np.isnan(found.heterogeneity.prediction_lower).all()
    assert "Spread by" not in words(found)
    assert diagnosis(CENTRES).heterogeneity is None


@pytest.mark.parametrize("stream", [False, True])
def test_several_columns_make_a_group_of_each_combination(table, stream):
    table["age"] = np.where(table.w > 1, "old, very", "young")
    found = cb.diagnose(table, **NAMED, group=["site", "age"], stream=stream)
    labels = ["EU, 'old, very'", "EU, young", "NA, 'old, very'", "NA, young"]
    assert found.tests.group.tolist() == ["(all)", *labels]
    by_hand = np.square(table.good - table.y).groupby([table.site, table.age]).mean()
    assert_allclose(found.metrics.value[1:], by_hand)
    assert "By site, age," in " ".join(str(found).split())
