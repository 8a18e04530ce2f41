"""A contest in the user's own costs."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from scipy.special import expit, logit
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

import calibridge as cb
from calibridge._contest import run_contest
from calibridge._decisions.costs import Costs
from calibridge._findings.contest.arms import choose_arms
from calibridge._findings.contest.splits import plan_splits
from calibridge._rows.design import Design
from calibridge._rules.pricing import Pricing
from calibridge._tables.design_columns import DesignColumns
from calibridge._tables.selection import select_columns
from tests.helpers.contests import as_taken, words

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
DRAW = np.random.default_rng(0)
LOANS = pd.DataFrame({"p": expit(DRAW.normal(-2.5, 1.3, 2000))})
LOANS["y"] = DRAW.random(2000) < expit(logit(LOANS.p) + 1.5)
LOANS["amount"] = DRAW.lognormal(2, 1, 2000)
#: Acting costs 2, so it cannot pay on the smallest amounts.
BY_ROW = {"cost_fp": 2, "cost_fn": "amount", "cost_tp": 2, "cost_tn": -1}


def contest(table=LOANS, **options):
    defaults = {"outcome": "y", "score": "p", "seeds": 3, "size": 1000, "n_jobs": 1}
    return cb.run_contest(table, **defaults | options)


@pytest.fixture(scope="module")
def by_row():
    return contest(**BY_ROW, seeds=15)


def test_an_own_table_needs_costs_and_takes_them_one_way():
    with pytest.raises(cb.InputError, match="depends on your costs"):
        contest()
    with pytest.raises(cb.InputError, match="cost_ratio and cost_fp"):
        contest(cost_ratio=2, cost_fp=1, cost_fn=2)


def test_four_numbers_are_their_ratio_in_other_units():
    ratio, priced = contest(cost_ratio=0.25), contest(cost_fp=60, cost_tn=-40, cost_fn=400)
    earned = 40 * (1 - LOANS.y.mean())
    assert priced.costs.cost.to_numpy() == approx(400 * ratio.costs.cost - earned, abs=0.05)
    assert priced.contrasts.margin.to_numpy() == approx(400 * ratio.contrasts.margin, rel=1e-3)
    saving, as_ratio = (found.recommendation.saving_on_raw for found in (priced, ratio))
    assert (saving.lower, saving.upper) == approx((400 * as_ratio.lower, 400 * as_ratio.upper))
    assert (priced.rule.cost_tn, priced.rule.threshold) == (-40, 0.2)
    assert "When cost_fp is 60, cost_fn is 400 and cost_tn is -40, it costs" in words(priced)


def test_each_row_is_cut_and_charged_at_its_own_costs(by_row):
    loans = as_taken(LOANS, "p")
    split = plan_splits(loans.y.to_numpy(np.int8), Design(), None, 3, trains=False).draw(0)
    fitted, test = loans.iloc[split.decision], loans.iloc[split.test]
    costs = BY_ROW | {"cost_fn": test.amount}
    platt = cb.make_calibrator("platt").fit(fitted.p, fitted.y).predict(test.p)
    own = cb.bayes_threshold(**costs)
    rules = {"raw_tstar": (test.p, own), "platt_tstar": (platt, own), "fixed_half": (test.p, 0.5)}
    found = by_row.costs.query("seed == 0").set_index("rule")
    for rule, (p, cut) in rules.items():
        assert found.cost[rule] == approx(cb.expected_cost(test.y, p, threshold=cut, **costs))
    edge, shifts = logit(test.p) - logit(own.clip(max=1)), np.linspace(-1, 3, 400)
    moved = [cb.expected_cost(test.y, expit(edge + s), threshold=0.5, **costs) for s in shifts]
    assert found.cost["raw_tstar"] - found.regret["raw_tstar"] == approx(min(moved), rel=0.01)
    never = np.where(LOANS.y, LOANS.amount, -1).mean()
    assert by_row.baselines.iloc[0, 1:].tolist() == approx([never, 2])
    assert by_row.recommendation.saving_on_raw.lower > 0
    assert "each row's own t*" in words(by_row)


@pytest.mark.parametrize("arm", ["shrinkage_tstar", "empirical_raw", "isotonic_empirical"])
def test_the_stored_rule_decides_by_row(by_row, arm, tmp_path):
    pricing = Pricing.of(Costs(2, LOANS.amount.to_numpy(), 2, -1), None)
    columns, chosen = select_columns(LOANS, outcome="y", scores=["p"]), by_row.recommendation
    priced = pricing, Costs(2, "amount", 2, -1), choose_arms(()), replace(chosen, rule=arm)
    cb.save_rule(
        run_contest._final_rule(columns, np.arange(2000), DesignColumns(), *priced), tmp_path / "r"
    )
    acts = cb.load_rule(tmp_path / "r").decide(LOANS.p, cost_fn=LOANS.amount)
    assert not acts[LOANS.amount < 2].any()
    cost = np.where(acts, 2, np.where(LOANS.y, LOANS.amount, -1)).mean()
    assert cost == approx(chosen.cost, rel=0.05)


def test_the_cheapest_learner_is_named():
    learners = {"blind": DummyClassifier(), "line": LogisticRegression()}
    found = contest(score=(), size=400, estimators=learners, cost_ratio=0.5)
    chosen, means = found.recommendation, found.summary.set_index(["family", "rule"]).cost
    assert (chosen.family, chosen.cost) == ("line", approx(means["line", chosen.rule]))
    assert "on line, the cheapest of 2 learners on average" in words(found)


def test_an_old_pickle_gets_the_new_names(by_row):
    names = {
        name: name.removeprefix("study_") for name in by_row.contrasts if "verdict" not in name
    }
    names |= {
        n: f"corrected_{n}" for n in ("lower", "upper", "p_value", "tost_p", "smallest_margin")
    }
    old = replace(by_row, contrasts=by_row.contrasts.drop(columns="t_stat").rename(columns=names))
    assert str(pickle.loads(pickle.dumps(old))) == str(by_row)
