import warnings

import numpy as np
import pandas as pd
import pytest

import calibridge as cb

pytestmark = pytest.mark.usefixtures("run")  # for its empty folder

P = np.tile((np.arange(500) + 0.5) / 500, 2)
ROWS = pd.DataFrame({"p": P, "y": np.random.default_rng(0).random(1000) < P})
ROWS["site"] = np.repeat(["a", "b"], 500)


def applied(table, **options):
    limits = {"max_rate": 0.1, "confidence": None, "method": "none"}
    cb.save_rule(cb.fit_rule(ROWS, outcome="y", score="p", **limits | options), "rule.json")
    table.to_csv("new.csv", index=False)
    with warnings.catch_warnings(record=True, action="always") as caught:
        counts = cb.apply_rule("rule.json", "new.csv", out="out.csv")
    return counts, [str(w.message) for w in caught if w.message.code == "rate_exceeded"]


def test_apply_counts_and_warns_only_beyond_the_limit(run):
    assert applied(ROWS) == ({0: 900, 1: 100}, [])
    assert applied(ROWS.tail(1)) == ({1: 1}, [])
    counts, (warning,) = applied(ROWS.query("p > 0.6"))
    assert counts == {0: 300, 1: 100}
    assert "acted on 25.0% of the rows, which breaks its max_rate of 0.1" in warning
    said = run("apply rule.json new.csv")
    assert "Acted on 100 of 400 rows (25.0%)." in said.stderr
    assert ("max_rate" in said.stderr, "Acted" in said.stdout) == (True, False)


@pytest.mark.parametrize(("limits", "warnings_raised"), [("each", 1), ("shared", 0)])
def test_a_limit_in_each_group_is_checked_in_each(limits, warnings_raised):
    table = ROWS.query("(site == 'a' and p < 0.9) or (site == 'b' and p > 0.6)")
    _, caught = applied(table, group="site", limits=limits)
    assert ["25.0% of the rows in group 'b', which" in text for text in caught] == [
        True
    ] * warnings_raised


def test_a_limit_on_cases_is_checked_on_cases():
    grades = pd.DataFrame({"p": [0.01, 0.2, 0.4], "n": [9500, 300, 200], "y": [95, 60, 80]})
    rule = cb.fit_rule(grades, outcome="y", score="p", trials="n", max_rate=0.0501, confidence=None)
    for sizes, said in [([9500, 300, 200], []), ([500, None, 500], ["50.0% of the cases"])]:
        grades.assign(n=sizes).to_csv("new.csv", index=False)
        with warnings.catch_warnings(record=True, action="always") as caught:
            assert cb.apply_rule(rule, "new.csv", out="out.csv") == {0: 1, 1: 2}
        assert [str(w.message)[18:36] for w in caught] == said


def test_actions_are_counted_by_name_and_a_map_has_none(run):
    costs = {"pay": {0: 0, 1: 3}, "block": {0: 1, 1: 0}}
    assert applied(ROWS, max_rate=None, costs=costs)[0] == {"block": 750, "pay": 250}
    assert "Took 'pay' on 250 of 1,000 rows" in run("apply rule.json new.csv --out o.csv").stderr
    assert applied(ROWS, max_rate=None) == ({}, [])
