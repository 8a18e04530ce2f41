"""Regret and its limits, against hand arithmetic and a search of every cut-off."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats
from scipy.special import expit, logit

import calibridge as cb
from benchmarks import regret as simulated
from benchmarks.gate import rate

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
FIGURES = ["cost", "regret", "lower", "upper", "share", "share_lower", "share_upper"]


def regret(table, **options):
    return cb.diagnose(table, outcome="y", score="p", metrics="brier", **options).regret.iloc[0]


def drawn(rows, truth=lambda p: expit(logit(p) + 1), seed=0):
    draw = np.random.default_rng(seed)
    p = expit(draw.normal(-2.5, 1.3, rows))
    table = {"y": draw.random(rows) < truth(p), "p": p, "amount": draw.lognormal(2, 1, rows)}
    return pd.DataFrame(table)


def best_saving(edge, gain):
    """In the sample, over all cut-offs on the edge."""
    by_value = np.bincount(np.unique(-edge, return_inverse=True)[1], gain)
    return (max(by_value.cumsum().max(), 0) - gain[edge >= 0].sum()) / len(edge)


def test_three_grades_by_hand():
    """A miss costs 9, so break-even is 10%. The middle grade is spared, and has 20% events."""
    grades = {"p": [0.01, 0.05, 0.3], "n": [10**6] * 3, "y": [10_000, 200_000, 300_000]}
    found = regret(grades, trials="n", cost_fp=1, cost_fn=9)
    assert (found.threshold, found.never, found.always) == approx((0.1, 1.53, 0.83))
    assert found.cost == approx((9 * 0.21 + 0.7) / 3)
    assert found.regret == approx((9 * 0.2 - 0.8) / 3, rel=1e-3)
    assert found.share == approx(found.regret / found.cost)
    error = np.sqrt(81 * 200_000 + 800_000) / 3e6
    assert found.upper == approx(1 / 3 + 1.645 * error, abs=0.02 * error)
    assert 1 / 3 - 3 * error < found.lower < 1 / 3 - 1.645 * error


def test_with_no_error_seen_the_limit_is_poissons():
    found = regret({"p": [0.9] * 1000, "y": [1] * 1000}, cost_fp=4, cost_fn=4)
    assert (found.cost, found.regret, found.lower, found.share_upper) == (0, 0, 0, 1)
    assert found.upper == approx(4 * stats.gamma.ppf(0.95, 1) / 1000, rel=0.01)


def test_a_score_at_break_even_is_acted_on():
    table = {"p": [0.2] * 100, "y": [1] * 10 + [0] * 90, "fn": [4.0] * 100, "d": ["2024-01"] * 100}
    for options in ({"cost_fn": 4}, {"cost_fn": "fn"}, {"cost_fn": 4, "stream": True}):
        assert regret(table, cost_fp=1, **options).cost == approx(0.9)


@pytest.mark.parametrize("rows", [20_000, 80_000])
@pytest.mark.parametrize("miss", [8, "amount"])
def test_many_rows_give_the_best_saving_in_the_sample(rows, miss):
    table = drawn(rows, lambda p: expit(logit(p) + 1.5))
    costs = {"cost_fp": 1.5, "cost_fn": table.get(miss, miss), "cost_tp": 0, "cost_tn": 0.5}
    found = regret(table, **costs | {"cost_fn": miss})
    cuts = cb.bayes_threshold(**costs)
    for name, cut in {"cost": cuts, "never": np.inf, "always": 0}.items():
        assert found[name] == approx(cb.expected_cost(table.y, table.p, threshold=cut, **costs))
    gain = np.where(table.y, costs["cost_fn"], -1.0)
    best = best_saving(logit(table.p.to_numpy()) - logit(cuts), gain)
    assert found.lower < best < found.upper < 1.25 * best
    assert found.regret == approx(best, rel=0.05)


@pytest.mark.slow
def test_the_estimate_for_a_right_model_is_far_below_the_samples_maximum():
    tables = [drawn(1000, lambda p: p, seed) for seed in range(20)]
    plain = [best_saving(t.p.to_numpy() - 1 / 11, np.where(t.y, 10, -1.0)) for t in tables]
    assert sum(regret(t, cost_fp=1, cost_fn=10).regret for t in tables) < 0.2 * sum(plain)


@pytest.mark.parametrize("miss", [1, "one"])
@pytest.mark.parametrize(
    "squash", [lambda p: 0.1 + 1e-7 * p, lambda p: p**60, lambda p: (p > 0.5) * 1e-3]
)
def test_scores_that_only_rank_well_lose_much(squash, miss):
    draw = np.random.default_rng(0)
    truth = draw.random(5000)
    table = {"y": draw.random(5000) < truth, "p": squash(truth), "one": np.ones(5000)}
    found = regret(table, cost_fp=1, cost_fn=miss)
    assert found.lower > 0.15
    assert found.lower < found.cost - 0.25 < found.upper + 0.02


@pytest.mark.slow
@pytest.mark.parametrize("miss", [8, "amount"])
def test_what_must_not_matter(miss):
    table = drawn(1500).assign(n=np.resize([1, 2, 3], 1500), each=np.arange(1500))
    costs = {"cost_fp": 1, "cost_fn": miss}
    plain = regret(table, **costs)[FIGURES].tolist()
    assert regret(table[::-1], **costs)[FIGURES].tolist() == approx(plain)
    assert regret(table, **costs, cluster="each")[FIGURES].tolist() == approx(plain, rel=0.15)
    repeated = regret(table.loc[table.index.repeat(table.n)], **costs, cluster=False)[
        FIGURES
    ].tolist()
    assert regret(table, **costs, weight="n", cluster=False)[FIGURES].tolist() == approx(repeated)
    for unit in (100, 1e100, 1e-100):
        costs = {"cost_fp": unit, "cost_fn": 8 * unit if miss == 8 else miss}
        found = regret(table.assign(amount=unit * table.amount), **costs)[FIGURES]
        assert (found / ([unit] * 4 + [1] * 3)).tolist() == approx(plain)


def test_a_column_of_one_value_is_that_number():
    table = drawn(1000).assign(amount=8.0)
    by_row, constant = (regret(table, cost_fp=1, cost_fn=miss) for miss in ("amount", 8))
    assert by_row[FIGURES].tolist() == approx(constant[FIGURES].tolist(), rel=0.01)
    assert np.isnan(by_row.threshold)


def test_copies_of_a_row_in_one_cluster_add_nothing():
    table = drawn(1000).assign(person=np.arange(1000))
    once = regret(table, cost_fp=1, cost_fn=8)
    copied = regret(table.loc[table.index.repeat(9)], cost_fp=1, cost_fn=8, cluster="person")
    assert (copied.lower, copied.upper) == approx((once.lower, once.upper), rel=0.2)
    few = regret(table.assign(person=table.person % 3), cost_fp=1, cost_fn=8, cluster="person")
    assert few[["lower", "upper", "share_upper"]].isna().all()


def test_an_unseen_error_is_a_whole_cluster():
    table = drawn(300, lambda p: p).assign(
        person=np.arange(300), p=lambda rows: rows.p.clip(0, 0.5)
    )
    once = regret(table, cost_fp=50, cost_fn=1)
    copied = regret(table.loc[table.index.repeat(9)], cost_fp=50, cost_fn=1, cluster="person")
    assert copied.upper == approx(once.upper, rel=0.1)
    assert copied.recalibrating_upper == approx(once.recalibrating_upper, rel=0.1)


def test_earnings_forgone_count_as_a_cost():
    table = drawn(3000)
    lost = regret(table, cost_fp=2, cost_fn="amount")
    earned = regret(table, cost_fp=0, cost_tn=-2, cost_fn="amount")
    assert earned.cost == approx(lost.cost - 2 * (1 - table.y.mean()))
    assert earned[FIGURES[1:]].tolist() == approx(lost[FIGURES[1:]].tolist())


def test_rows_in_which_acting_cannot_pay_are_never_moved():
    table = drawn(2000).assign(amount=lambda rows: rows.amount + 1)
    small = table.assign(amount=0.5)
    costs = {"cost_fp": 1, "cost_tp": 1, "cost_fn": "amount"}
    alone, both = regret(table, **costs), regret(pd.concat([table, small]), **costs, cluster=False)
    assert (both.regret, both.lower) == approx((alone.regret / 2, alone.lower / 2), rel=0.1)
    assert both.cost == approx((alone.cost + 0.5 * table.y.mean()) / 2)


def test_a_hospital_that_stops_short_could_hide_any_loss():
    table, options = simulated.stops_short(np.random.default_rng(0), lambda p: p)
    costs = {"cost_fp": 1, "cost_fn": 4}
    others = pd.DataFrame(table).query("g > 0")
    assert regret(table, **options, **costs).upper > 2 * regret(others, **options, **costs).upper


@pytest.mark.slow
def test_acted_rows_that_are_nearly_all_lost_could_be_false_alarms():
    assert simulated.coverage("lost_by_score", "step", 0.1, 0, sets=30)["upper"] >= 0.93


@pytest.mark.simulation
@pytest.mark.parametrize("case", sorted(set(simulated.CASES) - {"200000"}))
@pytest.mark.parametrize("setting", simulated.HARD)
def test_each_limit_holds(case, setting):
    held = simulated.settled_coverage(case, *setting, sets=200, jobs=1)
    assert min(held[name] for name in simulated.LIMITS) >= 0.93
    assert simulated.recalibrating_holds(case, *setting, sets=200).min() >= 0.92


@pytest.mark.simulation
@pytest.mark.parametrize(("miss", "spread"), [(1, 0), (10, 0), (10, 1)])
def test_a_right_model_passes(miss, spread):
    assert rate(simulated.right_model_passes, 20_000, miss, spread, sets=200) >= 0.9


@pytest.mark.simulation
@pytest.mark.parametrize("case", ["20000", "centres", "repeated", "survey", "censored"])
def test_parts_at_the_bound_are_seldom_objected_to(case):
    assert rate(simulated.objects_to_a_part, case, sets=200) <= 0.05
