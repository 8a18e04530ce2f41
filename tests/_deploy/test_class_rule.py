import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import calibridge as cb
from tests.helpers.classes import COSTS, NAMED, PETS, SCORES, pets

TABLE = pets(fault=lambda z: 2 * z)


def fit(table=TABLE, **options):
    return cb.fit_rule(table, **NAMED | options)


def test_it_takes_the_cheapest_action_and_the_first_of_a_tie():
    backwards = {action: dict(reversed(row.items())) for action, row in COSTS.items()}
    rule = fit(method="none", costs=backwards)
    p = [[0.8, 0.1, 0.1], [0.1, 0.15, 0.75], [0.4, 0.6, 0], [0.1, 0.7, 0.2]]
    assert rule.decide(p).tolist() == ["say owl", "say dog", "ask a person", "say cat"]
    assert (rule.classes, rule.costs) == (tuple(PETS), COSTS)


@pytest.mark.parametrize(("asking", "is_idle"), [(0.66, False), (0.67, True)])
def test_an_action_that_is_never_best_is_named(asking, is_idle):
    # A guess costs at most 2/3, where the three are equally likely.
    costs = COSTS | {"ask a person": dict.fromkeys(PETS, asking), "twin": COSTS["say owl"]}
    idle = "'ask a person' and 'twin'" if is_idle else "'twin'"
    assert f"Never best, at any probability: {idle}." in str(fit(method="none", costs=costs))


def test_its_performance_by_hand():
    decisions = fit(method="none", costs=COSTS).decide(TABLE)
    cost = np.mean([COSTS[a][pet] for a, pet in zip(decisions, TABLE["pet"], strict=True)])
    found = fit(method="none", costs=COSTS).frames()["performance"].set_index("measure")["value"]
    assert found["cost"] == pytest.approx(cost)
    assert found["share ask a person"] == pytest.approx(np.mean(decisions == "ask a person"))
    alone = fit().frames()["performance"].set_index("measure")
    raw = cb.calibration_metrics(TABLE["pet"], TABLE[SCORES], classes=PETS)["brier"]
    assert alone["value"]["brier"] - alone["value"]["brier_change"] == pytest.approx(raw)
    assert alone["upper"]["brier_change"] < 0


def test_its_map_is_the_calibrators_in_each_group():
    rule, own = fit(group="site", weight="n"), TABLE[TABLE["site"] == "b"]
    alone = cb.MulticlassCalibrator(classes=PETS).fit(own[SCORES], own["pet"], own["n"])
    assert "for each of 2 groups of 'site'" in str(rule)
    assert_allclose(rule.predict(own, group=own["site"]), alone.predict(own[SCORES]), rtol=1e-9)


def test_rows_that_are_repeated_within_clusters_teach_no_more():
    repeated = pd.concat([TABLE[:100]] * 10).reset_index()
    once, clustered = fit(TABLE[:100]), fit(repeated, cluster="index")
    assert_allclose(clustered.predict(TABLE), once.predict(TABLE), atol=1e-6)


@pytest.mark.parametrize("method", ["shrinkage", "temperature", "isotonic"])
def test_the_file_and_a_pickle_predict_alike(method, rule_path):
    rule = fit(method=method, costs=COSTS, group="site")
    cb.save_rule(rule, rule_path)
    for other in (cb.load_rule(rule_path), pickle.loads(pickle.dumps(rule))):
        assert str(other) == str(rule)
        for call in ("predict", "decide"):
            found = [getattr(r, call)(TABLE, group=TABLE["site"]) for r in (rule, other)]
            assert np.array_equal(*found)


@pytest.mark.parametrize(
    "damage",
    [
        lambda c: c["classes"].pop(),
        lambda c: c.update(score="p"),
        lambda c: c.update(costs=None),
        lambda c: c.pop("classes"),
        lambda c: c["costs"]["say owl"].pop("cat"),
        lambda c: c["parts"][0]["map"]["weights"].pop(),
        lambda c: c["parts"][0]["map"]["weights"][0].pop(),
        lambda c: c["parts"][0]["map"]["knots"].reverse(),
        lambda c: c["parts"][0].update(map={"kind": "identity"}),
        lambda c: c["parts"][0].update(map={"kind": "temperature", "temperature": 0}),
        lambda c: c["parts"][0].update(map={"kind": "each_class", "maps": [{"kind": "identity"}]}),
        lambda c: c["parts"][0].update(policy={"kind": "score", "threshold": 0.5}),
    ],
)
def test_a_damaged_file_is_refused(damage, rule_path):
    cb.save_rule(fit(TABLE[:60], costs=COSTS), rule_path)
    damage(content := json.loads(rule_path.read_text()))
    rule_path.write_text(json.dumps(content))
    with pytest.raises(cb.InputError, match="damaged"):
        cb.load_rule(rule_path)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cost_fp": 1, "cost_fn": 2}, "cost_fp .* several classes"),
        ({"max_rate": 0.2}, "max_rate .* several classes"),
        ({"prevalence": 0.2}, "prevalence .* several classes"),
        ({"stream": True}, "stream .* several classes"),
        ({"follow_up": "n", "horizon": 1}, "follow_up .* several classes"),
        ({"costs": {a: {"owl": 1, "cat": 2} for a in "ab"}}, "each of the classes"),
        ({"classes": None}, "one score column, or with classes"),
        ({"classes": None, "score": "p_owl", "method": "temperature"}, "with classes"),
    ],
)
def test_options_are_refused_by_name(options, words):
    with pytest.raises(cb.InputError, match=words):
        fit(**options)


def test_the_commands(run):
    TABLE.to_csv("pets.csv", index=False)
    TABLE.rename(columns=dict(zip(SCORES, "xyz", strict=True))).to_csv("other.csv", index=False)
    pd.DataFrame(COSTS).T.to_csv("costs.csv")
    flags = " ".join(f"--score {s} --class {pet}" for s, pet in zip(SCORES, PETS, strict=True))
    run(f"fit pets.csv --outcome pet {flags} --costs costs.csv --method temperature --out r.json")
    run("apply r.json other.csv --score x --score y --score z --out decided.csv")
    found, rule = pd.read_csv("decided.csv"), fit(costs=COSTS, method="temperature")
    assert_allclose(found[[f"probability_{pet}" for pet in PETS]], rule.predict(TABLE))
    assert found["decision"].tolist() == rule.decide(TABLE).tolist()
    assert "each of the 3 classes" in run("apply r.json other.csv --score x", status=2).stderr
    turned = " ".join(f"--score {score}" for score in reversed(SCORES))
    assert "another order" in run(f"apply r.json pets.csv {turned}", status=2).stderr
    assert "several classes cannot be written as SQL" in run("export r.json", status=2).stderr


def test_a_vast_cost_blurs_no_other():
    rule = fit(method="none", costs=COSTS | {"forbidden": dict.fromkeys(PETS, 1e30)})
    assert rule.decide([[0.1, 0.8, 0.1], [0.5, 0.5, 0]]).tolist() == ["say cat", "ask a person"]
    assert "Never best, at any probability: 'forbidden'." in str(rule)
