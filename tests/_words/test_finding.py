import re
from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from matplotlib.figure import Figure
from scipy.special import expit, logit

import calibridge as cb
from tests.helpers.contests import words
from tests.helpers.diagnoses import changed, diagnosis
from tests.helpers.inputs import NAMED

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
#: The rate is a half at every score, so the mean gap is 0.2.
TWENTY_OFF = {"y": np.arange(1000) % 2, "p": np.linspace(0.6, 0.8, 1000)}


def finding(table, **options):
    return words(diagnosis(table, **options))


@pytest.mark.parametrize("level", ["observed_expected", "calibration_intercept"])
@pytest.mark.parametrize(
    ("shift", "slope", "said"),
    [
        (0, 3, "too extreme"),
        (0, 0.3, "not extreme enough"),
        (0.2, -1, "wrong way round"),
        (1, 1, "too high"),
        (-1, 1, "too low"),
    ],
)
def test_the_symptom(table, level, shift, slope, said):
    scored = table.assign(p=expit(shift + slope * logit(table.good)))
    text = finding(scored, metrics=[level, "calibration_slope"])
    assert "p is not calibrated" in text
    every = (
        "too extreme",
        "not extreme enough",
        "wrong way round",
        "too high",
        "too low",
        "curve bends",
    )
    assert [symptom for symptom in every if symptom in text] == [said]


def test_a_calibrated_model_is_neither_accused_nor_cleared(table):
    text = finding(table, score="good")
    assert "good shows no clear miscalibration" in text
    assert "no proof" in text
    assert not any(part in text for part in ("is not calibrated", "scores are", "recalibrating"))


def test_a_failed_test_names_no_direction_that_no_interval_shows(table):
    text = words(changed(diagnosis(table, score="good"), "tests", holm_p=0.01))
    assert "curve bends" in text
    assert "scores are" not in text


def test_an_interval_without_the_test_is_only_a_hint(table):
    text = words(changed(diagnosis(table, score="bold"), "tests", holm_p=0.06))
    assert "Taken alone, one interval suggests that its scores are too extreme" in text


def test_too_few_clusters_give_no_verdict(table):
    text = finding(table, score="bold", cluster="site", margin=0.5)
    assert "bold was not tested" in text
    assert "cannot show whether it is within" in text
    assert "calibrated" not in text


def test_a_clear_gap_is_bounded_on_both_sides_in_percentage_points():
    most, least = re.search(
        r"at most (\d+) percentage points .* least (\d+)\.", finding(TWENTY_OFF)
    ).groups()
    assert 15 < int(least) < 20 < int(most) < 25


def test_a_tiny_limit_keeps_its_digits_and_is_set_against_the_rate():
    found = changed(diagnosis(TWENTY_OFF), "tests", smallest_margin=0.0000121)
    assert "% of the event rate" not in words(found)
    text = words(replace(found, settings=replace(found.settings, event_rate=0.00005)))
    assert "at most 0.0013 percentage points, 25% of the event rate" in text
    assert "(0.0050%)" in text


@pytest.mark.parametrize(
    ("margin", "said"),
    [(0.4, "is calibrated enough"), (0.2, "not shown to be within"), (0.05, "which is beyond")],
)
def test_the_margin(margin, said):
    text = finding(TWENTY_OFF, margin=margin, relative_margin=np.inf)
    every = "is calibrated enough", "not shown to be within", "which is beyond"
    assert [verdict for verdict in every if verdict in text] == [said]
    assert f"margin of {100 * margin:g} percentage points" in text
    assert ("though not exactly" in text) == (margin == 0.4)
    assert ("p is not calibrated" in text) == (margin != 0.4)


@pytest.mark.parametrize(
    ("margin", "limit", "said"),
    [
        (
            None,
            0.1,
            "rows would narrow it to 5.0 points, with 80% power, if it is calibrated.",
        ),
        (0.02, 0.06, "such rows would show it, with 80% power, if it is calibrated."),
        (None, 0.04, "(smallest_margin). This rests"),
    ],
)
def test_a_wide_limit_comes_with_the_rows_that_would_settle_it(table, margin, limit, said):
    found = diagnosis(table, score="good", margin=margin)
    text = words(changed(found, "tests", smallest_margin=limit * (1 - 1e-12)))
    assert said in text
    assert "calibrated enough" not in text


@pytest.mark.parametrize("scores", [["good", "bold"], ["bold", "twin", "good"]])
def test_a_model_is_called_better_only_if_that_is_shown(table, scores):
    table["twin"] = table.good + np.resize([0.005, -0.005], 600)
    text = finding(table, score=scores, metrics="brier")
    assert text.count("is better than") == 1
    assert "is better than bold." in text
    assert "better than" not in finding(table, score=["good", "twin"], metrics="brier")


def test_training_rows_are_pointed_out(table):
    line = sm.Logit(table.y, sm.add_constant(logit(table.bold))).fit(disp=0)
    found = diagnosis(table.assign(p=line.predict().round(4)))
    assert "probably the training rows" in words(found)
    assert any("training rows" in note for note in found.notes)
    assert "training rows" not in finding(table, score="good")


def test_only_the_group_that_is_off_is_named(table):
    table["site"] = np.resize(["NA", "EU"], len(table))
    table.loc[:2, "site"] = "tiny"
    table["p"] = np.where(table.site == "EU", table.good / 3, table.good)
    text = finding(table, group="site", margin=0.2)
    assert "miscalibrated in EU. Its scores are too low on average in EU." in text
    assert "within your margin in NA." in text
    assert "it was not tested in tiny." in text
    assert "no single group is flagged" in finding(table, score="good", group="site")
    assert "miscalibrated in" not in finding(
        table, group="site", margin=0.6, relative_margin=np.inf
    )


def test_a_group_that_was_left_out_is_not_cleared(table):
    table["t"] = np.where(table.site == "EU", 9, 1)
    options = {"follow_up": "t", "horizon": 5, "margin": 0.9, "relative_margin": np.inf}
    text = finding(table, score="good", group="site", **options)
    assert "within your margin in EU. For want of data, it was not tested in NA." in text


def test_a_large_gap_that_five_clusters_cannot_test_is_still_told():
    text = finding(TWENTY_OFF | {"c": np.arange(1000) // 2 % 5}, cluster="c", margin=0.05)
    assert "The check fails: p is inconclusive." in text
    assert re.search("cannot confirm it, but the lower limit is 1\\d, which is beyond", text)
    assert "such rows" not in text


def test_labels_that_are_numbers_read_as_labels(table):
    text = finding(table.assign(site=table.index % 2, **{"1": table.bold}), score="1", group="site")
    assert "Model 1 is not calibrated" in text
    assert re.search("Model 1 is miscalibrated where site is [01] or [01].", text)


def test_groups_that_were_not_tested_are_not_cleared(table):
    text = finding(table.assign(site=table.index % 60), score="bold", group="site")
    assert "the 60 groups were not tested" in text
    assert "no single group" not in text


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({}, ["as independent"]),
        ({"weight": "w", "cluster": False}, ["as a frequency", "as independent"]),
        ({"weight": "w"}, ["holds fractions", "as independent"]),
        ({"weight": "half"}, ["holds fractions", "as independent"]),
        ({"sampling_weight": "w"}, ["the sampling weight w", "as independent"]),
        ({"cluster": "pair"}, ["300 clusters of pair"]),
        ({"follow_up": "t", "horizon": 5}, ["Kaplan-Meier", "as independent"]),
    ],
)
def test_how_the_rows_were_taken(table, options, said):
    table = table.assign(half=table.w / 2, pair=table.index // 2, t=1 + table.index % 9)
    text = finding(table, score="good", **options)
    every = "as a frequency", "holds fractions", "the sampling weight w", "300 clusters of pair"
    assert [part for part in (*every, "Kaplan-Meier", "as independent") if part in text] == said


def test_advice_follows_the_comparison(table):
    assert "is shown to help" in finding(table, score="bold", compare_calibrators=True)
    assert "is not shown to help" in finding(table, score="good", compare_calibrators=True)


def test_advice_rests_on_the_advised_calibrators_intervals(table):
    found = diagnosis(table, score="bold", compare_calibrators=True)
    is_beta = found.calibrators.method == "beta"
    found = changed(found, "calibrators", advised=is_beta, log_loss_lower=-1, log_loss_upper=1)

    def advice(**columns):
        return words(changed(found, "calibrators", **columns))

    helps = advice(brier=0.15, brier_change=-0.05, lower=-0.08, upper=-0.02)
    assert "is beta: in cross-validation it lowered the Brier score by 25% (0.050; 95%" in helps
    assert "interval 0.020 to 0.080). To use it" in helps
    assert "did not clearly lower" in advice(upper=0.001)
    assert "A gain is seen" not in advice(upper=0.001)
    assert "A gain is seen" in advice(upper=np.where(is_beta, 0.001, -0.001))
    assert "raised the log loss, but lowered" in advice(upper=-0.001, log_loss_lower=0.1)
    assert "could not be judged" in advice(upper=np.nan, log_loss_upper=np.nan)
    assert "No calibrator is advised" in advice(advised=False)


def test_the_first_screen_has_one_gap_and_warns_only_of_what_was_asked():
    draw = np.random.default_rng(0)
    p = draw.lognormal(-6, 1.5, 20_000).clip(max=0.9)
    rare = {"y": draw.random(20_000) < p, "p": p, "w": np.ones(20_000)}
    for design in ({}, {"sampling_weight": "w"}, {"stream": True}):
        found = cb.diagnose(rare, outcome="y", score="p", **design)
        assert found.notes == ()
        assert "smallest_margin" in words(found)
        assert " ici " not in words(found)
    assert "means little" in cb.diagnose(rare, outcome="y", score="p", metrics="lcs").notes[0]


def test_words_say_what_a_reader_would_take_them_to(table):
    mild = table.assign(p=0.5 + (table.good - 0.5) / 2, ward=table.index // 4, time=7 + table.w)
    said = words(cb.diagnose(mild, outcome="y", score="p", thresholds=0.3))
    assert "not extreme enough" in said
    assert "versus threshold" in said
    said = words(cb.diagnose(mild, **NAMED, cluster="ward", margin=0.03))
    clusters, rows = re.search(r"About ([\d,]+) such clusters, or ([\d,]+) rows", said).groups()
    assert int(rows.replace(",", "")) == pytest.approx(4 * int(clusters.replace(",", "")), rel=0.01)
    found = cb.diagnose(mild, **NAMED, follow_up="time", horizon=8)
    ax = cb.plots.calibration(found, ax=Figure().subplots())
    assert ax.get_ylabel() == "Observed event rate by time = 8"
