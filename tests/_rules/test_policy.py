import math

import numpy as np
import pandas as pd
import pytest
from sklearn.isotonic import IsotonicRegression

import calibridge as cb
from calibridge._decisions.costs import Costs
from calibridge._numerics.maps import LogisticMap
from calibridge._rules.part import RulePart
from calibridge._rules.policy import CUTOFFS, policy_from_record
from tests.helpers.constraints import ROWS, fit


def test_a_rule_acts_on_expected_gain_and_applies_to_a_file(tmp_path):
    cb.save_rule(fit(cost_fp=5, cost_fn="amount", cost_tp=5, method="none"), tmp_path / "r")
    rule = cb.load_rule(tmp_path / "r")
    assert rule.decide([0.1, 0.1, 1], cost_fn=[49, 51, 0]).tolist() == [False, True, False]
    assert rule.raw_threshold is None
    (tmp_path / "in.csv").write_text("p,due\n0.1,49\n0.1,51\n")
    cb.apply_rule(rule, tmp_path / "in.csv", out=tmp_path / "out.csv", cost_fn="due")
    assert pd.read_csv(tmp_path / "out.csv").decision.tolist() == [0, 1]
    with pytest.raises(cb.InputError, match="needs each row's 'amount'"):
        rule.decide([0.1])
    with pytest.raises(cb.InputError, match="takes no cost_fp by row"):
        rule.decide([0.1], cost_fn=[1], cost_fp=[1])


@pytest.mark.parametrize("threshold", [0.3, -math.inf, math.inf])
@pytest.mark.parametrize("kind", CUTOFFS)
def test_every_policy_does_what_it_says_of_itself(kind, threshold):
    policy, fitted = CUTOFFS[kind](threshold), LogisticMap(-2.0, 4.0)
    part, scores = RulePart(fitted, policy), np.linspace(0.005, 0.995, 100)
    probabilities = 1 / (1 + np.exp(2 - 4 * scores))
    by_hand = {"score": scores, "probability": probabilities, "gain": 3 * probabilities - 1}
    acts = policy.acts(scores, fitted(scores), Costs(1, 2))
    assert (acts == (by_hand[kind] >= threshold)).all()
    assert policy_from_record(policy.to_record()) == policy
    said = {-math.inf: "always", math.inf: "never"}.get(threshold, "is at least 0.3")
    assert said in str(cb.Rule("platt", "p", None, 1, Costs(1, 2), {None: part}))
    assert part.gaps() == []
    cuts = part.raw_threshold(), part.threshold()
    if policy.needs_costs:
        assert cuts == (None, None)
    else:
        assert (acts == (scores >= cuts[0])).all()
        assert (acts == (probabilities >= cuts[1])).all()


def test_a_map_alone_adds_only_probabilities(tmp_path):
    cb.save_rule(fit(method="isotonic"), tmp_path / "r")
    rule = cb.load_rule(tmp_path / "r")
    expected = IsotonicRegression().fit(ROWS.p, ROWS.y).predict(ROWS.p)
    ROWS.assign(decision="kept").to_parquet(tmp_path / "in.parquet")
    cb.apply_rule(rule, tmp_path / "in.parquet", out=tmp_path / "out.csv")
    found = pd.read_csv(tmp_path / "out.csv")
    assert list(found.columns) == [*ROWS.columns, "decision", "probability"]
    assert found.probability.to_numpy() == pytest.approx(expected)
    assert ("map alone" in str(rule), rule.threshold, rule.plot().get_xlabel()) == (
        1,
        None,
        "Score",
    )
    with pytest.raises(cb.InputError, match="map alone"):
        rule.decide([0.5])


def test_a_map_alone_is_judged_by_the_brier_score():
    rows = ROWS.assign(p=ROWS.p**0.3)
    kept, mended = (fit(rows, method=m).frames()["performance"] for m in ("none", "platt"))
    assert kept.value.tolist() == pytest.approx([((rows.p - rows.y) ** 2).mean(), 0])
    assert mended.value[1] == pytest.approx(mended.value[0] - kept.value[0])
    assert mended.upper[1] < 0
