import math

import pandas as pd
import pytest
from scipy.stats import binomtest

import calibridge as cb
from tests.helpers.contests import words
from tests.helpers.diagnoses import diagnosis

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
#: Scores of 0.2 and 0.4 in three sites. The smallest may be given other events.
SITES = pd.DataFrame(
    {"site": [1, 1, 2, 2, 3, 3], "p": [0.2, 0.4] * 3, "n": [20_000] * 4 + [200] * 2}
).assign(y=[4030, 7940, 4050, 8020, 43, 76], month=["2026-01-05"] * 4 + ["2026-02-05"] * 2)


def gate(rows=SITES, **options):
    found = diagnosis(rows, trials="n", **options)
    assert ("The check is passed" in words(found)) == found.passed
    return found


@pytest.mark.parametrize(
    ("margin", "passed"),
    [
        ({}, False),
        ({"margin": 0.02}, True),
        ({"margin": 0.001}, False),
        ({"relative_margin": 0.05}, True),
        ({"relative_margin": 0.01}, False),
    ],
)
def test_only_equivalent_passes(margin, passed):
    found = gate(**margin)
    assert found.passed is passed
    assert found.tests.verdict[0] == ("equivalent" if passed else "inconclusive")
    assert ("calibrated enough" in words(found)) == passed


def test_every_model_must_pass():
    found = gate(SITES.assign(q=SITES.p + 0.05), score=["p", "q"], margin=0.02)
    assert "The check fails: q is miscalibrated; q is beyond the margin at" in words(found)
    assert set(found.objections.score) == {"q"}
    assert ["p is calibrated enough" in words(found), "q is calibrated" in words(found)] == [1, 0]


@pytest.mark.parametrize(
    ("events", "verdict", "passed"),
    [
        ([43, 76], "inconclusive", True),
        ([53, 98], "miscalibrated", True),
        ([90, 130], "miscalibrated", False),
    ],
)
def test_a_group_fails_it_only_if_it_is_shown_to_be_beyond_the_margin(events, verdict, passed):
    found = gate(SITES.assign(y=[*SITES.y[:4], *events]), group="site", margin=0.05)
    assert found.tests.verdict.tolist() == ["equivalent"] * 3 + [verdict]
    assert found.passed is passed
    assert ("too small to judge: where site is 3." in words(found)) == passed
    assert ("p is beyond the margin where site is 3." in words(found)) != passed
    assert ("calibrated enough" in words(found)) == passed


def test_a_groups_lower_limit_allows_for_the_number_of_groups():
    def lower(groups):
        rows = {"g": range(groups), "p": [0.2] * groups, "n": [400] * groups, "y": [130] * groups}
        return diagnosis(rows, trials="n", group="g").tests.gap_lower[1]

    assert 0.125 - 4 * 0.0234 < lower(30) < lower(2) - 0.01


def test_an_alarm_fails_it():
    assert gate(date="month", margin=0.02).passed
    found = gate(SITES.assign(y=[*SITES.y[:4], 120, 160]), date="month", margin=0.02)
    assert found.tests.verdict[0] == "equivalent"
    assert "beyond the margin in 2026-02; p has raised an alarm of drift." in words(found)


def test_a_model_that_was_not_tested_does_not_pass():
    assert not diagnosis({"y": [0, 1, 1], "p": [0.2, 0.7, 0.8]}, margin=0.9).passed


def test_a_relative_margin_is_a_share_of_the_event_rate():
    found = gate(relative_margin=0.1, stream=True)
    assert found.tests.margin[0] == pytest.approx(0.1 * SITES.y.sum() / SITES.n.sum())
    assert "your margin of 3 percentage points (10% of the event rate)" in words(found)
    assert not gate(SITES.assign(y=0, p=1e-9), relative_margin=0.5).passed
    with pytest.raises(cb.InputError, match="infinite relative_margin bounds nothing"):
        gate(relative_margin=math.inf)
    with pytest.raises(cb.InputError, match="relative_margin, a share"):
        gate(relative_margin=20)


@pytest.mark.parametrize(
    ("lost", "censoring", "passed"),
    [
        ([900, 100], "independent", False),
        ([900, 100], "auto", True),
        ([400, 600], "independent", True),
    ],
)
def test_ignoring_dependent_censoring_at_one_horizon_of_two_fails_it(lost, censoring, passed):
    """By year 2, censoring is alike for both scores. In year 3 it may not be."""
    table = {
        "years": [0.5, 0.5, 1, 1, 3, 3, 9, 9],
        "y": [0, 0, 1, 1, 0, 0, 0, 0],
        "n": [100, 100, 4000, 1000, *lost, 6000 - lost[0], 9000 - lost[1]],
        "p": [0.4, 0.1] * 4,
        "q": [0.4, 0.1] * 4,
    }
    timing = {"follow_up": "years", "horizon": {"p": 2, "q": 5}, "censoring": censoring}
    found = diagnosis(table, score=["p", "q"], weight="n", margin=0.05, **timing)
    assert found.tests.verdict.tolist() == ["equivalent"] * 2
    assert (found.follow_up.loss_p_value < 0.001).tolist() == [False, lost[0] > lost[1]]
    assert found.passed is passed
    assert ("The check fails: loss follows the scores, but" in words(found)) != passed


def test_the_objections_come_model_by_model_with_the_worst_part_first():
    rows = SITES.assign(y=[*SITES.y[:4], 120, 160], q=SITES.p + 0.05)
    found = gate(rows, score=["p", "q"], group="site", margin=0.02)
    assert " ".join(found.objections) == "score reason part rows observed expected lower upper"
    assert found.objections[["score", "reason", "part"]][:3].values.tolist() == [
        ["p", "group", "3"],
        ["q", "miscalibrated", "(all)"],
        ["q", "group", "3"],
    ]
    assert "The worst part of p is where site is 3. It has 400 rows, where the " in words(found)


def test_an_objection_has_exact_limits_at_its_share_of_the_level():
    first = gate(SITES.assign(y=[*SITES.y[:4], 120, 160]), group="site", margin=0.02).objections
    # Scores and groups each have half of 5%, there are three groups, and each keeps half for its
    # grades. That has a z of 2.63826, and 0.28 to 0.32 is 1.71499 standard errors wide.
    tail = 0.05 / 2 / 3 / 2 / (1 + math.exp(-2.63826 * 1.71499))
    limits = binomtest(280, 400).proportion_ci(1 - 2 * tail)
    assert first.iloc[0, 3:].tolist() == pytest.approx([400, 0.7, 0.3, *limits])


def test_with_no_margin_nothing_objects_and_nothing_passes():
    found = gate(SITES.assign(p=0.9))
    assert (found.passed, len(found.objections), found.tests.margin.count()) == (False, 0, 0)


@pytest.mark.parametrize(
    ("options", "events", "margin", "said"),
    [
        ({"margin": 0.02}, 300, 0.02, "your margin of 2 percentage points"),
        ({"margin": 0.02}, 10, 0.005, "0.5 percentage points (50% of the event rate, as relative"),
        ({"margin": 0.02}, 990, 0.005, "(50% of the non-event rate"),
        ({"margin": 0.02, "relative_margin": 0.1}, 100, 0.01, "point (10% of the event rate)"),
        ({"margin": 0.02, "relative_margin": 0.1}, 300, 0.02, "2 percentage points."),
        ({"margin": 0.02, "relative_margin": math.inf}, 10, 0.02, "2 percentage points."),
    ],
)
def test_the_tighter_margin_holds(options, events, margin, said):
    found = gate({"p": [events / 1000], "n": [10**6], "y": [1000 * events]}, **options)
    assert found.tests.margin[0] == pytest.approx(margin)
    assert said in words(found)


def test_no_margin_is_met_by_predicting_nothing():
    rows = {"p": [0.0001], "n": [10_000], "y": [105]}
    assert not gate(rows, margin=0.02).passed
    assert gate(rows, margin=0.02, relative_margin=math.inf).passed


@pytest.mark.parametrize(("events", "passed"), [(113, False), (119, True)])
def test_a_margin_must_hold_at_the_lowest_rate_that_the_rows_allow(events, passed):
    """150 are expected, so the true count must be over 100. The exact limits are 96 and 102."""
    found = gate({"p": [0.0015], "n": [100_000], "y": [events]}, margin=0.02)
    assert found.tests.smallest_margin[0] < found.tests.margin[0]
    assert found.passed is passed
    assert ("and so the margin, may be smaller" in words(found)) != passed
