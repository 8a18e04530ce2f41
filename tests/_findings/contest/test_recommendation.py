import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from benchmarks.false_advice import DESIGNS, errors, tied_contest
from tests.helpers.contests import run, run_small, words


def test_the_recommendation_and_its_rule(table):
    table["high"] = table.good**0.25
    result = run(table, score="high", cost_ratio=[1, 0.25], seeds=10)
    chosen, costs = result.recommendation, result.costs.query("cost_ratio == 1 and size == 300")
    means = costs.groupby("rule").cost.mean()
    assert means[chosen.cheapest] == pytest.approx(means.min())
    assert chosen.rule == result.rule.method + "_tstar" == "shrinkage_tstar"
    assert chosen.saving_on_raw.mean == pytest.approx(means["raw_tstar"] - means[chosen.rule])
    assert chosen.pays_from == chosen.surely_pays_from == 100
    assert "raw_tstar" not in chosen.indistinguishable
    assert result.rule.decide([0.3**0.25, 0.7**0.25]).tolist() == [False, True]


def test_it_compares_with_ignoring_the_scores_on_the_same_test_rows(table):
    chosen = run(table.assign(flat=0.5), score="flat", cost_ratio=50).recommendation
    assert (chosen.blind_rule, chosen.saving_on_blind.upper) == ("never", 0)


def test_the_better_score_column_is_recommended(table):
    table = table.assign(noise=table.good.to_numpy()[::-1])
    result = run(table, score=["noise", "good"], cost_ratio=1, seeds=8)
    assert result.recommendation.family == "good"
    assert "ignoring the scores" not in " ".join(str(result).split())


def test_a_lucky_rule_is_not_advised(contest):
    chosen = contest.recommendation
    assert chosen.cheapest != chosen.rule == "shrinkage_tstar"
    assert f"that of {chosen.cheapest}, but any lead may be luck" in words(contest)


def test_local_regression_is_advised_with_its_warning_where_the_truth_is_u_shaped():
    draw = np.random.default_rng(0)
    p = draw.random(2000)
    rows = {"p": p, "y": draw.random(2000) < 0.05 + 3.6 * (p - 0.5) ** 2}
    with pytest.warns(cb.CalibrationWarning) as caught:
        result = run_small(rows, score="p", seeds=8, size=1000)
    chosen = result.recommendation
    assert chosen.rule.startswith("locfit")
    assert {"map_falls", "rule_has_gaps"} <= {warning.message.code for warning in caught}
    assert result.rule.decide([0.02, 0.5, 0.98]).tolist() == [True, False, True]
    assert set(chosen.warnings) <= set(result.notes)
    assert " ".join(f"Warning: {chosen.warnings[0]}".split()) in words(result)
    assert f"default? Yes: {chosen.rule}" in words(result)


def test_calibrated_scores_are_shown_to_need_no_fitting():
    draw = np.random.default_rng(0)
    p = draw.random(6000)
    result = run_small({"p": p, "y": draw.random(6000) < p}, score="p", seeds=6, size=3000)
    assert result.recommendation.raw_is_as_good
    assert "Does fitting pay? Not by enough to matter: raw scores at t* are shown" in words(result)


def test_beating_raw_scores_is_not_paying_when_never_acting_is_as_cheap(table):
    result = run_small(table, score="good", seeds=8)
    assert result.recommendation.rule in result.recommendation.beat_blind
    result = run_small(table.assign(p=0.99), score="p", cost_ratio=10)
    chosen = result.recommendation
    assert chosen.saving_on_raw.lower > 0
    assert (chosen.unfitted_rule, chosen.pays_from, chosen.beat_blind) == ("never", None, ())
    assert "No rule is shown to beat ignoring the scores and never acting" in words(result)


@pytest.mark.simulation
def test_little_is_shown_where_all_rules_are_tied():
    results = [tied_contest(design, seed, seeds=8) for design in DESIGNS for seed in range(5)]
    counts = pd.DataFrame(map(errors, results)).sum()
    assert counts.pop("plain test of the cheapest") > 3
    assert (counts <= 3).all()
