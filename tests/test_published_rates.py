"""The manual's seeded simulations, at the sizes that it quotes. `make simulations` runs them.

A stated level, such as 5% or 95%, is held to its binomial limit. Power has no stated level, and is
held to the binomial limit of the manual's figure.
"""

import pandas as pd
import pytest

from benchmarks import (
    class_verdicts,
    constraints,
    designs,
    drift,
    error_rates,
    false_advice,
    features,
    follow_up,
    groups,
    large_verdicts,
)
from tests.helpers.rates import at_least, at_most, simulated

pytestmark = [
    pytest.mark.simulation,
    pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning"),
]

#: From docs/evidence.md: how often each fault is found, the band holds a wiggle, and the least
#: sure of the intervals holds.
VERDICTS = pd.DataFrame.from_dict(
    {
        "independent": (0.90, 0.29, 0.39, None, 0.91, 0.95),
        "hundred": (0.25, 0.13, 0.10, None, 0.95, 0.95),
        "thirty": (0.12, 0.11, 0.08, None, 0.95, 0.92),
        "rare": (0.88, 0.995, 0.06, None, 0.95, 0.95),
        "downsampled": (0.85, 0.995, 0.06, None, 0.95, 0.95),
        "repeated": (0.26, 0.09, 0.08, None, 0.95, 0.95),
        "centres": (0.67, 0.53, 0.89, None, 0.94, 0.95),
        "survey": (0.93, 0.22, 0.31, None, 0.91, 0.95),
        "selected": (0.83, 0.27, 0.14, None, 0.93, 0.90),
        "censored": (0.98, 0.32, 0.47, None, 0.91, 0.95),
        "lost_by_score": (0.98, 0.32, 0.42, None, 0.92, 0.91),
        "twentieths": (0.995, 0.995, 0.995, 0.995, 0.95, 0.95),
        "ratings": (0.82, 0.96, 0.19, 0.97, 0.95, 0.95),
        "five_values": (0.13, 0.09, 0.07, 0.06, 0.95, 0.95),
    },
    orient="index",
    columns=["shift", "slope", "wiggle", "jagged", "band", "intervals"],
)
#: From docs/evidence.md: how often groups are said to differ, and the two intervals hold.
SPREADS = {
    (5, 400, 0.2): (0.72, 0.95, 0.945),
    (12, 400, 0): (0, 0.95, 0.95),
    (12, 400, 0.12): (0.68, 0.95, 0.94),
    (60, 60, 0): (0, 0.95, 0.95),
    (60, 60, 0.2): (0.785, 0.93, 0.93),
}
#: From docs/evidence.md: how often a shift and a change of slope are caught.
DRIFT_CAUGHT = {
    "independent": (0.995, 0.96),
    "survey": (0.99, 0.41),
    "downsampled": (0.96, 0.14),
    "repeated": (0.50, 0.04),
    "centres": (0.15, 0.29),
    "rare": (0.17, 0.96),
}
#: From docs/evidence.md: how many of 200 fits are refused. In the other settings none is.
REFUSED = {
    ("rare", "min_precision"): 2,
    ("lost_by_group", "min_precision"): 6,
    ("lost_by_group", "min_recall", "max_rate"): 2,
    ("gain", "min_precision"): 106,
}


@pytest.mark.parametrize(("design", "curve"), designs.CASES)
def test_verdicts(design, curve):
    rates, quoted = simulated([(design, curve)], 300), VERDICTS.loc[design]
    if curve == "calibrated":
        assert rates.rejects <= at_most(0.05, 300)
        assert rates.filter(regex="^p ").max() <= at_most(0.05, 300)
    else:
        assert rates.rejects >= at_least(quoted[curve], 300)
        assert rates.equivalent <= at_most(0.05, 300)
    covered = rates.filter(regex="^(?!p |width |rejects|equivalent|band)")
    assert len(covered) >= 12
    assert covered.min() >= at_least(quoted.intervals, 300), covered
    if curve != "jagged":
        assert rates.band >= at_least(quoted.band if curve == "wiggle" else 0.95, 300)


@pytest.mark.parametrize("case", follow_up.CASES)
def test_loss_that_follows_the_score(case):
    rates = follow_up.rates(case, "right", "auto", 300)
    assert rates["false alarms"] <= at_most(0.05, 300)
    # The manual owns to the slope's interval.
    assert rates[["O/E", "risk", "net benefit"]].min() >= at_least(0.92, 300)
    assert rates["slope"] >= at_least(0.9, 300)
    assert follow_up.rates(case, "wrong", "auto", 100).item() <= at_most(0.05, 100)


def test_a_bad_group_is_flagged_among_a_thousand():
    assert groups.one_bad_group(1000, seed=0) == {"flagged": True, "others flagged": False}
    p_values = pd.Series([groups.bad_group_alone(0.08, seed) for seed in range(200)])
    assert (p_values < 0.05 / 1000).mean() >= at_least(0.995, 200)


@pytest.mark.parametrize("design", ["few events", "ratings", "survey", "centres"])
def test_p_values_beyond_the_redraws(design):
    assert groups.small_p_values(design, 10_000) <= at_most(0.002, 10_000)


def test_groups_at_the_margin_seldom_fail_the_check():
    assert sum(map(groups.groups_at_the_margin, range(100))) / 100 <= at_most(0.05, 100)


@pytest.mark.parametrize(("case", "quoted"), SPREADS.items(), ids=str)
def test_the_spread_of_groups(case, quoted):
    rates = pd.DataFrame(groups.spread(*case, seed) for seed in range(200)).mean()
    differ, *held = quoted
    assert rates.differ >= at_least(differ, 200) if case[2] else rates.differ <= at_most(0.05, 200)
    assert (rates.iloc[1:] >= at_least(held, 200)).all()


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize("hazards", groups.LOSSES, ids=str)
def test_groups_that_differ_only_in_their_loss_are_seldom_said_to_differ(hazards):
    rates = pd.DataFrame(groups.alike_but_for_loss(*hazards, seed) for seed in range(100)).mean()
    assert rates.max() <= at_most(0.05, 100)


def test_verdicts_on_a_million_rows():
    sets = pd.concat(large_verdicts.data_sets(shape, 8) for shape in large_verdicts.SHAPES)
    covered = sets.drop(columns=["scores", "curve", "rejects"]).mean()
    assert sets.rejects[sets.curve == "calibrated"].mean() <= at_most(0.05, 16)
    assert len(covered) == 1 + 13  # the margin, and each interval
    assert covered.min() >= at_least(0.95, 64), covered


@pytest.mark.parametrize("design", drift.DESIGNS)
def test_drift_alarms(design):
    rates, (shift, slope) = drift.alarm_rates(design, 300), DRIFT_CAUGHT[design]
    assert rates["none"] <= 0.05
    assert rates["shift"] >= at_least(shift, 300)
    assert rates["slope"] >= at_least(slope, 300)


@pytest.mark.parametrize(
    ("design", "limits"),
    [
        pytest.param(design, limits, id="-".join([design, *limits]))
        for design in constraints.DESIGNS
        for limits in constraints.constraints(design)
    ],
)
def test_constraints_and_a_rules_intervals(design, limits):
    found = constraints.measure(design, limits, 200)
    refused = REFUSED.get((design, *limits), 0) / 200
    assert found["rules"] / 200 >= at_least(1 - refused, 200)
    for name in ["held"] if limits else ["recall", "precision", "rate", "cost"]:
        assert found[name] >= at_least(0.95, found["rules"]), name


@pytest.mark.parametrize("design", constraints.UNGROUPED)
def test_the_intervals_of_a_map_alone_and_of_several_actions(design):
    held = constraints.other_intervals(design, 200)
    assert (len(held), min(held.values()) >= at_least(0.95, 200)) == (6, True), held


@pytest.mark.parametrize("design", features.LEVEL_DESIGNS)
def test_false_alarms_of_the_scan(design):
    assert sum(features.false_alarm(design, seed) for seed in range(150)) / 150 <= at_most(
        0.05, 150
    )


@pytest.mark.parametrize("design", features.MARGIN_DESIGNS)
def test_segments_at_the_margin_seldom_fail_the_check(design):
    wrongly = sum(features.beyond_the_margin(design, seed) for seed in range(100))
    assert wrongly / 100 <= at_most(0.05, 100)


@pytest.mark.parametrize(
    ("design", "quoted"), [("independent", 0.62), ("censored", 0.6), ("centres", 0.34)]
)
def test_the_power_of_the_scan(design, quoted):
    found = (features.detected(design, f, seed) for f in features.FAULTS for seed in range(100))
    power = pd.DataFrame(found).mean()
    assert power["scan"] >= max(at_least(quoted, 400), power.get("bins", 0))


@pytest.mark.parametrize("design", false_advice.DESIGNS)
def test_false_advice(design):
    contests = (false_advice.tied_contest(design, seed) for seed in range(false_advice.CONTESTS))
    rates = pd.DataFrame(map(false_advice.errors, contests)).mean()
    assert rates.pop("plain test of the cheapest") > 0.05  # so there is luck to be misled by
    assert rates.max() <= 0.05, rates


def test_false_alarms_between_equal_models():
    rates = pd.DataFrame(map(error_rates.one_contest, range(error_rates.CONTESTS))).mean()
    assert rates.filter(like="plain").min() > at_most(0.05, error_rates.CONTESTS)
    assert rates.filter(like="corrected").max() <= 0.05, rates


@pytest.mark.parametrize("design", class_verdicts.DESIGNS)
def test_false_alarms_of_several_classes(design):
    flagged = sum(class_verdicts.flagged(design, "calibrated", seed) for seed in range(100))
    assert flagged / 100 <= at_most(0.05, 100)


@pytest.mark.parametrize("design", ["independent", "survey", "200 clusters"])
def test_the_limits_of_several_classes(design):
    truth = class_verdicts.truths(design, "over-confident")
    found = (
        class_verdicts.held(design, "over-confident", truth, seed)
        | class_verdicts.rule_held(design, seed)
        for seed in range(100)
    )
    assert pd.DataFrame(found).mean().min() >= at_least(0.95, 100)
