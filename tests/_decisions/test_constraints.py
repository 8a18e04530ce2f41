import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import beta, binom

import calibridge as cb
from benchmarks.constraints import draw, measure
from tests.helpers.constraints import ROWS, TEN, fit


@pytest.mark.parametrize(
    ("options", "cut"),
    [
        ({"min_recall": 0.75}, 0.6),
        ({"min_precision": 0.55}, 0.3),
        ({"max_rate": 0.35}, 0.7),
        ({"max_rate": 0.35, "cost_fp": 1, "cost_fn": 9}, 0.7),
        ({"max_rate": 0.35, "cost_fp": 7, "cost_fn": 1}, 0.875),
        ({"min_recall": 0.75, "cost_fp": 7, "cost_fn": 1}, 0.6),
    ],
)
@pytest.mark.filterwarnings("ignore:Ties leave")
def test_constraints_cut_where_counting_says(options, cut):
    assert fit(TEN, method="none", confidence=None, **options).raw_threshold == pytest.approx(cut)


def test_capacity_is_filled_despite_flat_stretches_and_by_gain():
    assert fit(max_rate=0.1, confidence=None, method="isotonic").decide(ROWS.p).sum() == 200
    rule = fit(max_rate=0.1, confidence=None, cost_fp=1, cost_fn="amount", method="none")
    gain = ROWS.p * ROWS.amount - (1 - ROWS.p)
    assert_array_equal(rule.decide(ROWS.p, cost_fn=ROWS.amount), gain.rank() > 1800)


@pytest.mark.simulation
@pytest.mark.parametrize("design", ["independent", "clusters"])
def test_constraints_hold_on_new_rows(design):
    found = measure(design, {"min_recall": 0.8}, 60)
    assert found["rules"] == 60
    assert found["held"] >= 0.9


@pytest.mark.simulation
@pytest.mark.parametrize("limit", [{"min_recall": 0.8}, {"min_precision": 0.4}, {"max_rate": 0.1}])
@pytest.mark.parametrize(
    ("design", "options"),
    [
        ("independent", {}),
        ("independent", {"stream": True}),
        ("groups", {"stream": True, "limits": "shared"}),
    ],
)
def test_default_options_keep_each_limit_on_new_rows(design, options, limit):
    found = measure(design, limit, 200, **options)
    assert found["rules"] >= 190
    assert found["held"] >= binom.ppf(0.01, found["rules"], 0.95) / found["rules"]


def test_limits_have_95_percent_confidence_unless_told():
    # In R, qbinom(0.95, 200, 0.8) + 1 is 170; and 0.8 of 200 is 160.
    for options, needed in ({}, 170), ({"confidence": None}, 160):
        rule = fit(EVENTS_FIRST, method="none", min_recall=0.8, **options)
        assert rule.decide(EVENTS_FIRST.p).sum() == needed


FEW = draw("independent", 400, np.random.default_rng(0)).assign(
    ward=np.arange(400) % 2, few=np.arange(400) < 3
)
BY_GAIN = {"cost_fp": 1, "cost_fn": "amount"}


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        # All of 20 events show a recall of only 0.05 ** (1 / 20) = 0.86.
        (TEN, {"min_recall": 0.9}, "too few to promise min_recall 0.9 .* 50 rows with 20 events"),
        (TEN, {"min_recall": 0.9, "max_rate": 1}, "promise min_recall 0.9 with"),
        (TEN, {"min_recall": 0.75, "max_rate": 0.45}, "and max_rate 0.45 at once"),
        (TEN, {"min_recall": 0.9, "stream": True}, "50 rows with 20 events"),
        (TEN, {"min_recall": 0.9, "prevalence": 0.1}, "50 rows with 20 events"),
        (TEN, {"min_recall": 1}, "No number of rows can promise min_recall 1"),
        (TEN, {"min_precision": 1}, "No number of rows can promise min_precision 1"),
        (TEN, {"min_precision": 0.95}, "or the scores too weak: of 50 rows .* only the top"),
        (FEW, {"min_recall": 0.8, "cluster": "ward"}, "400 rows .* in 2 clusters"),
        (FEW, {"min_recall": 0.95, "group": "site"}, "Group '0': The rows are too few"),
        (FEW, {"min_recall": 0.99, **BY_GAIN}, "240 rows .* two fifths"),
        (FEW[:20], {"max_rate": 0.5, "method": "locfit_1", **BY_GAIN}, "too few rows.* two fifths"),
        (
            FEW.assign(y=FEW.y.mask(FEW.few, FEW.index == 0)),
            {"max_rate": 0.3, "group": "few", "limits": "shared", "method": "platt"},
            "Group 'TRUE': .* two fifths",
        ),
    ],
)
def test_what_only_confidence_refuses_names_its_cause_and_the_way_out(rows, options, cause):
    with pytest.raises(cb.InputError, match=cause) as refusal:
        fit(rows, **options)
    assert str(refusal.value).count("confidence=None (--confidence none)") == 1
    fit(rows, confidence=None, **options)


def ranked(outcomes, **columns):
    """Rows with these outcomes, from the top score down."""
    return pd.DataFrame({"y": outcomes, "p": np.linspace(0.99, 0.01, len(outcomes)), **columns})


def acted_on(rows, **options):
    rule = fit(rows, method="none", confidence=0.9, **options)
    return rule.decide(rows.p, group=rows.get(options.get("group"))).sum()


EVENTS_FIRST = ranked([1] * 200 + [0] * 600)


@pytest.mark.parametrize(("limits", "groups", "needed"), [(1, 1, 168), (2, 1, 170), (2, 2, 172)])
def test_the_limits_and_the_groups_split_the_chance_of_failing(limits, groups, needed):
    assert needed == binom.ppf(1 - 0.1 / (limits * groups), 200, 0.8) + 1
    rows = pd.concat([EVENTS_FIRST.assign(site=site) for site in range(groups)])
    options = {"max_rate": 0.9} if limits == 2 else {}
    assert acted_on(rows, min_recall=0.8, group="site", **options) == needed * groups


def test_the_rate_with_confidence_is_the_order_statistic():
    assert acted_on(EVENTS_FIRST, max_rate=0.3) == binom.ppf(0.1, 800, 0.3) - 1


def test_precision_with_confidence_stops_at_clopper_and_pearsons_limit():
    # No cut fails before the last start, so the whole 10% is handed down to it.
    allowed = sum(beta.ppf(0.1, 200, others + 1) >= 0.7 for others in range(1, 600))
    assert acted_on(EVENTS_FIRST, min_precision=0.7) == 200 + allowed
    assert 200 + allowed < 200 / 0.7 - 10


def test_a_start_that_fails_takes_its_part_of_the_chance_with_it():
    # The 12 false alarms at the top fail the first two of the four starts.
    rows = ranked([0] * 12 + [1] * 400 + [0] * 388)
    allowed = sum(beta.ppf(0.1 / 2, 400, others + 1) >= 0.7 for others in range(13, 400))
    assert acted_on(rows, min_precision=0.7) == 412 + allowed


@pytest.mark.parametrize("limit", [{"min_recall": 0.8}, {"min_precision": 0.7}, {"max_rate": 0.3}])
def test_copies_within_a_cluster_buy_no_confidence(limit):
    copies = EVENTS_FIRST.loc[EVENTS_FIRST.index.repeat(5)].reset_index(names="person")
    # Bolder rules act on more rows, except that a bolder promise of recall takes fewer.
    sign = -1 if "min_recall" in limit else 1
    alone = sign * acted_on(EVENTS_FIRST, **limit)
    # The allowance for a variance that was estimated costs a row or two.
    assert alone - 2 <= sign * acted_on(copies, cluster="person", **limit) / 5 <= alone
    assert sign * acted_on(copies, **limit) / 5 > alone + 2


def test_a_cut_that_was_not_tested_is_not_taken_on_trust():
    rows = ranked([1] * 10_000 + [0] * 10_000)
    needed = binom.ppf(0.9, 10_000, 0.8) + 1
    # Among so many cuts, those that are tested lie about 40 rows apart there.
    assert needed <= acted_on(rows, min_recall=0.8) < needed + 50


THREE_VALUES = {
    "p": [0.1, 0.1, 0.3, 0.3, 0.7, 0.7],
    "y": [0, 1] * 3,
    "n": [468, 52, 303, 130, 14, 33],
}


@pytest.mark.parametrize("costs", [{}, {"cost_fp": 1, "cost_fn": 4}])
def test_ties_that_leave_capacity_unused_are_explained(costs, tmp_path):
    said = r"acts on 4\.7% of the rows, which leaves 25\.3%.* all 433 whose raw score is 0\.3.* 48%"
    with pytest.warns(cb.CalibrationWarning, match=said):
        cb.save_rule(fit(THREE_VALUES, weight="n", max_rate=0.3, **costs), tmp_path / "r")
    assert re.search(said, " ".join(str(cb.load_rule(tmp_path / "r")).split()))


@pytest.mark.parametrize(
    "options",
    [
        {"max_rate": 0.49},
        {"max_rate": 0.3, "cost_fp": 1, "cost_fn": 1},
        {"max_rate": 0.3, "min_recall": 0.1},
        {"max_rate": 0.6, "min_precision": 0.6},
    ],
)
def test_ties_are_not_blamed_if_little_is_unused_or_no_more_is_wanted(options):
    assert "Ties" not in str(fit(THREE_VALUES, weight="n", confidence=None, **options))
