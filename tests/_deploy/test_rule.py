import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import calibridge as cb
from tests.helpers.constraints import ROWS, fit
from tests.helpers.rules import COSTS, VERSION_1
from tests.rule_cases import BY_ROW, MAPS, part, rule_of


def test_an_unseen_group_can_use_the_pooled_part():
    rule = fit(group="site", cost_fp=1, cost_fn=3)
    found = rule.predict([0.3], group=["new"], unseen_group="pooled")
    assert found == fit(cost_fp=1, cost_fn=3).predict([0.3])
    assert list(rule.raw_threshold) == ["0", "1"]


def test_only_a_fitted_calibrator_becomes_a_rule():
    calibrator = cb.PlattCalibrator()
    with pytest.raises(cb.InputError, match="must be fitted"):
        cb.Rule.from_calibrator(calibrator, cost_fp=1, cost_fn=3)
    rule = cb.Rule.from_calibrator(calibrator.fit(ROWS.p, ROWS.y), cost_fp=1, cost_fn=3)
    assert_array_equal(rule.decide(ROWS.p), calibrator.predict(ROWS.p) >= 0.25)


def test_an_unknown_group_is_refused():
    with pytest.raises(ValueError, match="no part for the group 'other'"):
        cb.load_rule(VERSION_1).predict([0.5], group=["other"])
    with pytest.raises(ValueError, match="no pooled part"):
        cb.load_rule(VERSION_1).predict([0.5], group=["other"], unseen_group="pooled")


@pytest.mark.parametrize(
    ("fitted", "applied"), [(["2.0", "10.0"], [2, 10]), (["False", "True"], ["FALSE", True])]
)
def test_groups_match_however_they_were_saved(table, fitted, applied):
    table["site"] = np.resize(fitted, 600)
    rule = cb.fit_rule(table, outcome="y", score="good", group="site", **COSTS)
    assert list(rule.threshold) == [str(label).upper() for label in applied]
    assert_array_equal(
        rule.predict([0.5, 0.5], group=applied), rule.predict([0.5, 0.5], group=fitted)
    )
    assert rule.predict(0.5, group=applied[0]) == rule.predict([0.5], group=fitted[:1])


def test_a_rule_acts_at_its_threshold_and_says_so(table):
    rule = cb.fit_rule(table, outcome="y", score="good", method="none", **COSTS)
    assert rule.decide([np.nextafter(0.75, 0), 0.75]).tolist() == [False, True]
    assert "at least 0.75" in str(rule)
    text = str(cb.load_rule(VERSION_1))
    assert "never in group 'identity'" in text
    assert "always in group 'step'" in text


def test_a_table_in_place_of_scores_is_not_taken_for_predict_proba(rule):
    rows = pd.DataFrame({"p": [0.1, 0.8], "y": [0, 1]})
    with pytest.raises(cb.InputError, match=r"\)\. From a data frame, pass one column"):
        rule.predict(rows)
    with pytest.raises(cb.InputError, match="From predict_proba"):
        rule.predict(rows.to_numpy())


def test_deciding_imports_no_heavy_library(tmp_path):
    rule_of(tmp_path / "rule.json", [part(MAPS["average"], "gain", "1")], group="kind", **BY_ROW)
    code = """
import sys, numpy as np, calibridge as cb
rule = cb.load_rule("rule.json")
for group in [1], [1.0], ["1"], np.array(["1"], object):
    assert rule.decide([0.9], group=group, cost_fp=[1], cost_fn=[90])[0]
    rule.predict([0.9], group=group)
str(rule)
assert "sqlglot" not in sys.modules
rule.to_sql("t")
print(sorted({"matplotlib", "pandas", "pyarrow", "scipy", "sklearn"} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert done.stdout.strip() == b"[]", done.stderr.decode()
