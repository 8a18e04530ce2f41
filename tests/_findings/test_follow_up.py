"""Several horizons, and what a paper must report."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, logit

import calibridge as cb
from tests.helpers.commands import figure_texts
from tests.helpers.design_answers import COMPETING
from tests.helpers.design_variants import ROWS

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
TABLE = ROWS.assign(early=ROWS.p / 2)
HORIZONS = {"p": 5, "early": 2, "q": 5}


def diagnose(table=TABLE, **options):
    return cb.diagnose(table, **COMPETING | {"score": "p", "horizon": 5} | options)


def said(result):
    return " ".join(str(result).split())


def test_each_row_is_counted_once_at_the_horizon():
    table = pd.DataFrame(
        {"status": [1, 1, 1, 2, 2, 0, 0, 0], "years": [1, 5, 6, 5, 7, 2, 5, 8], "n": range(1, 9)}
    )
    found = diagnose(table.assign(p=0.3), weight="n").follow_up.iloc[0]
    counts = {"rows": 36, "events": 1 + 2, "competing": 4, "lost": 6, "at_risk": 3 + 5 + 7 + 8}
    assert found[list(counts)].to_dict() == counts
    # Still followed: 29/35 after 2, 22/29 of that after 5, and none after 8.
    assert found.median_follow_up == 8


@pytest.mark.parametrize(
    ("status", "median"), [([0, 0, 0, 0], 7.5), ([0, 0, 1, 1], 8), ([0, 1, 1, 1], math.nan)]
)
def test_the_median_follow_up_at_exactly_a_half_and_where_it_is_not_reached(status, median):
    """As survival's quantile(survfit(Surv(6:9, status == 0) ~ 1), 0.5)."""
    found = diagnose({"status": status, "years": [6, 7, 8, 9], "p": [0.3] * 4}, competing=None)
    assert_allclose(found.follow_up.median_follow_up, median)
    assert ("is not reached" in said(found)) == math.isnan(median)


def test_with_no_loss_the_risks_have_the_usual_intervals():
    table = TABLE.assign(years=np.where(TABLE.status > 0, 1, 9))
    found, rate, rows = diagnose(table).follow_up.iloc[0], (table.status == 1).mean(), len(table)
    half_width = stats.t.ppf(0.975, rows - 1) / math.sqrt((rows - 1) * rate * (1 - rate))
    assert_allclose(
        [found.lower, found.upper], expit(logit(rate) + np.array([-half_width, half_width]))
    )
    limits = stats.ttest_1samp(table.p, 0).confidence_interval()
    assert_allclose([found.expected_lower, found.expected_upper], limits)
    none = diagnose(table.assign(status=table.status.replace(1, 2))).follow_up.iloc[0]
    assert_allclose([none.lower, none.upper], [0, 1 - 0.025 ** (1 / rows)])


@pytest.mark.parametrize("censoring", ["independent", "score"])
@pytest.mark.slow
def test_each_horizon_is_measured_as_if_alone(censoring):
    options = {"censoring": censoring, "group": "cases", "n_resamples": 9, "relative_margin": 0.9}
    found = diagnose(score=list(HORIZONS), horizon=HORIZONS, **options)
    for scores, horizon in [(["p", "q"], 5), (["early"], 2)]:
        alone = diagnose(score=scores, horizon=horizon, **options)
        for name in ("metrics", "differences", "curves", "net_benefit", "follow_up"):
            own = (table := getattr(found, name))[table.score.isin(scores)].reset_index(drop=True)
            assert own.to_csv() == getattr(alone, name).to_csv(), name
        tests = found.tests[found.tests.score.isin(scores)]
        assert_allclose(tests[["events", "p_value"]], alone.tests[["events", "p_value"]])
        assert_allclose(tests.margin, alone.tests.margin)
    assert said(found).count("Its Brier score is the lowest") + said(found).count("is better") == 1
    assert "better than early" not in said(found)


def test_a_relative_margin_is_a_share_of_each_horizons_own_risk():
    # One in ten has the event by 2, and half by 5. Both scores are 4 points too high.
    table = {"status": [1, 1, 0], "years": [1, 4, 9], "n": [2e4, 8e4, 1e5], "a": 0.14, "b": 0.54}
    given = {"score": ["a", "b"], "horizon": {"a": 2, "b": 5}, "weight": "n"}
    found = diagnose(pd.DataFrame(table), relative_margin=0.2, **given)
    assert found.tests.verdict.tolist() == ["miscalibrated", "equivalent"]
    assert "The check fails: a is miscalibrated; a is beyond the margin at score 0.14." in said(
        found
    )


def test_a_group_is_left_out_only_at_the_horizons_that_it_does_not_reach():
    table = TABLE.assign(ward=np.where((TABLE.years < 5) & (TABLE.cases > 1), "short", "long"))
    found = diagnose(table, score=["p", "early"], horizon={"p": 5, "early": 2}, group="ward")
    assert found.tests[found.tests.group == "short"].score.tolist() == ["early"]
    assert any("'short' is left out at horizon 5" in note for note in found.notes)
    assert said(found).count("it was not tested in short") == 1
    assert "except where follow-up ended too soon (short)" in found._report()[-1].blocks[0]


def test_a_report_and_a_folder_of_several_horizons(tmp_path):
    cb.save_results(diagnose(score=list(HORIZONS), horizon=HORIZONS, thresholds=0.3), tmp_path)
    assert json.loads((tmp_path / "settings.json").read_text())["settings"]["horizon"] == HORIZONS
    assert pd.read_csv(tmp_path / "follow_up.csv").horizon.tolist() == [5, 5, 2]
    texts = figure_texts((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert {"early, by years = 2", "By years = 2", "By years = 5"} <= texts


def test_decision_curves_are_drawn_one_horizon_at_a_time_over_the_whole_range():
    found = diagnose(score=list(HORIZONS), horizon=HORIZONS, thresholds=0.3)
    model, act_on_all, _ = cb.plots.net_benefit(found, horizon=2).lines
    at, risk = act_on_all.get_xdata(), found.follow_up.observed[2]
    assert len(model.get_xdata()) > 20
    assert_allclose(act_on_all.get_ydata(), risk - (1 - risk) * at / (1 - at))
    with pytest.raises(cb.InputError, match="horizon must be one of"):
        cb.plots.net_benefit(found, horizon=3)


def test_net_benefit_at_the_users_thresholds():
    found = diagnose(thresholds=[0.333, 0.1])
    timing = {"follow_up": TABLE.years, "horizon": 5, "competing": 2}
    curve = cb.decision_curve(TABLE.status, TABLE.p, [0.1, 0.333], **timing)
    assert found.net_benefit.threshold.tolist() == [0.1, 0.333] * 2
    expected = [*curve.net_benefit, *(curve.net_benefit - curve.act_on_all)]
    assert_allclose(found.net_benefit.value, expected)
    assert f"p act on none 33.3% {curve.net_benefit[1]:.4f}" in said(found)
    assert "your thresholds" not in said(diagnose())


@pytest.mark.parametrize(
    ("censoring", "lost", "expected"),
    [
        ("auto", [99, 20], ["follow-up follows the scores", "a model of loss"]),
        ("independent", [99, 20], ["Kaplan-Meier weights", "But loss follows the scores"]),
        ("auto", [50, 20], ["follow-up follows the scores", "a model of loss"]),
        ("auto", [45, 20], ["Kaplan-Meier weights"]),
        ("auto", [20, 20], ["Kaplan-Meier weights"]),
        ("score", [20, 20], ["not shown to follow", "a model of loss"]),
        ("score", [0, 0], ["No row was lost"]),
    ],
)
def test_the_finding_says_which_weights_it_used(censoring, lost, expected):
    table = {"p": [0.8, 0.2] * 3, "status": [0, 0, 1, 1, 0, 0], "years": [1, 1, 2, 2, 9, 9]}
    table["n"] = [*lost, 40, 10, 10, 40]
    text = said(diagnose(table, weight="n", censoring=censoring, competing=None))
    every = [
        *("follow-up follows the scores", "not shown to follow", "a model of loss"),
        *("Kaplan-Meier weights", "But loss follows the scores"),
        "No row was lost",
    ]
    assert [words for words in every if words in text] == expected
    assert "name it as competing" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"competing": None}, r"has 3 values: .*competing \(--competing\)"),
        ({"competing": None, "follow_up": None, "horizon": None}, r"competing \(--competing\)"),
        ({"competing": 3}, "3 values: .* The competing label 3 never occurs in Column 'status'"),
        ({"competing": "died", "outcome": "event"}, "a label of the outcome, not a column"),
        ({"competing": 1}, "without its competing events, has the labels"),
        ({"competing": [1, 2]}, "1 cannot be both the event and competing"),
        ({"pos_label": "2"}, "'2' cannot be both the event and competing"),
        ({"competing": [0, 1, 2]}, "in every row"),
        ({"follow_up": None, "horizon": None}, r"competing \(--competing\) needs follow_up"),
        (
            {"follow_up": None, "horizon": None, "competing": None, "censoring": "score"},
            r"censoring \(--censoring\) needs follow_up",
        ),
        ({"censoring": "cox"}, "censoring must be one of auto, independent, score"),
        ({"horizon": [3, 5]}, "Several horizons go by score"),
        ({"horizon": {"p": 5, "q": 3}}, "There is no score 'q'"),
        ({"horizon": {"p": 5}, "score": ["p", "q"]}, "one time for the score 'q'"),
        ({"horizon": {"p": 0}}, "The horizon of 'p' must be positive"),
        ({"thresholds": [10, 20]}, "thresholds must be at least 0 and below 1"),
        ({"stream": True}, "cannot be streamed"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(cb.InputError, match=message):
        diagnose(**options)


def test_a_competing_label_that_never_occurs_is_not_said_to_be_allowed_for():
    found = diagnose(outcome="event")
    assert "The competing label 2 never occurs in Column 'event'." in found.notes
    assert "None had a competing event, event = 2." in said(found)
    assert "Aalen" not in found._report()[-1].blocks[0]
    assert "status = 2, is a known non-event" in said(diagnose())


def test_several_competing_labels_in_any_spelling():
    words = TABLE.status.map({0: "lost", 1: "Relapse", 2: "died"})
    words[(TABLE.status == 2) & (TABLE.cases == 1)] = " Transplant"
    found = diagnose(
        TABLE.assign(status=words), pos_label="relapse", competing=["DIED", "transplant"]
    )
    pd.testing.assert_frame_equal(found.metrics, diagnose().metrics)
