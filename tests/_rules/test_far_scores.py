import json

import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.score_ranges import LOGITS, P, rule_on


@pytest.mark.filterwarnings("ignore:The (map falls|rule has a gap)")
@pytest.mark.parametrize("method", ["isotonic", "locfit_1", "platt_chapter"])
def test_a_rule_counts_far_scores(method):
    rule = rule_on(P, method)
    rule.predict([0, 1, 1.0000001])
    with pytest.warns(cb.CalibrationWarning, match="4 scores far") as caught:
        rule.decide([2, 5, 0.5, 90, -999])
    assert [warning.message.code for warning in caught] == ["far_scores"]


def test_far_is_measured_by_the_fitted_range():
    rule_on(LOGITS).predict([-8, 8])
    for fitted, far in (LOGITS, 20), (P / 50, 0.9):
        with pytest.warns(cb.CalibrationWarning, match="1 score far"):
            rule_on(fitted).predict([0.01, far])


def test_knots_stand_in_for_a_missing_basis(tmp_path):
    cb.save_rule(rule_on(P / 50), path := tmp_path / "rule.json")
    content = json.loads(path.read_text())
    parts = [{"group": None, "threshold": 0.5, "map": content["parts"][0]["map"]}]
    path.write_text(json.dumps(content | {"version": 1, "parts": parts}))
    with pytest.warns(cb.CalibrationWarning, match="1 score far"):
        cb.load_rule(path).predict([0.9, 2])


def test_apply_warns_once_for_a_whole_file(tmp_path):
    pd.DataFrame({"p": [0.5, 90] * 100_000}).to_parquet(tmp_path / "new.parquet")
    with pytest.warns(cb.CalibrationWarning, match="100,000 scores far") as caught:
        cb.apply_rule(rule_on(P), tmp_path / "new.parquet", out=tmp_path / "out.parquet")
    assert len(caught) == 1
