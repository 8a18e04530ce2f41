import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import calibridge as cb
from tests.helpers.constraints import ACTIONS, ROWS, TEN, fit

IDLE = ACTIONS | {"ask": {0: 5, 1: 5}}


def test_the_summary_gives_ranges_shares_and_the_cost():
    rule = fit(TEN, method="none", costs=IDLE)
    assert rule.decide([0.0999, 0.1, 0.7499, 0.75]).tolist() == [
        *("approve", "review", "review", "decline")
    ]
    text = " ".join(str(rule).split())
    assert "'review' at a probability from 0.1 to 0.75: on raw scores from 0.1 to 0.75." in text
    assert "Never best, at any probability: 'ask'." in text
    assert "Never best" not in str(fit(TEN, method="none", costs=ACTIONS))
    # Of ten rows, six are reviewed at 1 each, and one non-event is declined at 4.
    measured = rule.frames()["performance"].set_index("measure").value.to_dict()
    shares = {"share approve": 0.1, "share review": 0.6, "share decline": 0.3}
    rivals = {"cost_raw": 1.0, "cost of always review": 1.0}
    assert measured == pytest.approx(shares | {"cost": 1.0} | rivals)
    assert (rule.threshold, rule.raw_threshold, rule.cost_fp) == (None, None, None)


@pytest.mark.parametrize("design", [{"group": "site"}, {"prevalence": 0.05}, {"stream": True}])
def test_the_action_is_the_cheapest_for_the_rules_own_probability(design, tmp_path):
    cb.save_rule(fit(costs=IDLE, method="platt", **design), tmp_path / "r")
    rule = pickle.loads(pickle.dumps(cb.load_rule(tmp_path / "r")))
    group = ROWS.site if "group" in design else None
    p = rule.predict(ROWS.p, group=group)
    expected = pd.DataFrame({a: c[0] * (1 - p) + c[1] * p for a, c in IDLE.items()}).idxmin(axis=1)
    assert rule.decide(ROWS.p, group=group).tolist() == expected.tolist()
    assert rule.costs["decline"] == {"0": 4, "1": 0}


def test_ranges_of_raw_scores_follow_the_map_however_narrow():
    # The map is 2 s - 0.5, and reviewing is best only from 0.30001 to 0.30002.
    calibrator = cb.IsotonicCalibrator().fit([0.25, 0.75], [0, 1])
    costs = {"a": {0: 0, 1: 0}, "b": {0: 0.30001, 1: -0.69999}, "c": {0: 0.60003, 1: -1.39997}}
    found = cb.Rule.from_calibrator(calibrator, costs=costs | {"d": {0: 9, 1: 9}}).frames()[
        "actions"
    ]
    assert_allclose(found.lowest_score, [0, 0.400005, 0.40001, np.nan], atol=1e-12)
    assert_allclose(found.highest_probability, [0.30001, 0.30002, 1, np.nan], atol=1e-12)


def test_an_action_that_no_score_reaches_is_named():
    calibrator = cb.IsotonicCalibrator().fit([0.2, 0.2, 0.8, 0.8], [0, 0, 0, 1])
    assert "0.75 to 1, which no score gives" in str(
        cb.Rule.from_calibrator(calibrator, costs=ACTIONS)
    )


def test_a_file_of_costs_goes_from_fit_to_apply(run):
    pd.DataFrame(TEN).replace({"y": {0: "good", 1: "bad"}}).to_csv("in.csv", index=False)
    costs = "Action;Bad;good\napprove;10;0\n=review;1,0;1\ndecline;0;4\n"
    Path("costs.csv").write_text(costs, encoding="utf-8-sig")
    run("fit in.csv --outcome y --positive bad --score p --method none --costs costs.csv --out r")
    run("apply r in.csv --out out.xlsx")
    assert cb.read_table("out.xlsx").decision[[0, 1, 9]].tolist() == [
        "approve",
        "=review",
        "decline",
    ]


@pytest.mark.parametrize(
    "damage",
    [
        lambda rule: rule["parts"][0]["policy"].update(cuts=[0.75, 0.1]),
        lambda rule: rule["parts"][0]["policy"].update(cuts=[0.1]),
        lambda rule: rule["parts"][0]["policy"].update(actions=["approve", "other", "decline"]),
        lambda rule: rule["parts"][0].update(policy={"kind": "none"}),
        lambda rule: rule.update(costs=None),
        lambda rule: rule.update(costs=[1]),
    ],
)
def test_a_damaged_file_is_refused(damage, tmp_path):
    cb.save_rule(fit(TEN, method="none", costs=ACTIONS), path := tmp_path / "r")
    damage(content := json.loads(path.read_text()))
    path.write_text(json.dumps(content))
    with pytest.raises(cb.InputError, match="damaged"):
        cb.load_rule(path)


@pytest.mark.parametrize("place", range(4))
def test_a_row_of_totals_is_no_action(tmp_path, place):
    lines = ["wait,0,0", "call,-4.1,1", "visit,-5.9,-8"]
    given = {
        "data": {"y": [0, 1] * 20, "p": [0.2, 0.7, 0.6, 0.4] * 10},
        "outcome": "y",
        "score": "p",
    }
    (path := tmp_path / "costs.csv").write_text("\n".join(["action,0,1", *lines]))
    assert set(cb.fit_rule(**given, costs=path).decide([0.5])) == {"visit"}
    lines.insert(place, "Summe,-10,-7")
    path.write_text("\n".join(["action,0,1", *lines]))
    with pytest.raises(cb.InputError, match="'Summe' are the sums of the other rows"):
        cb.fit_rule(**given, costs=path)
