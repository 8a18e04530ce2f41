import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

import calibridge as cb
from calibridge._cli import main

GENERATOR = np.random.default_rng(0)
P = GENERATOR.uniform(0.02, 0.98, 400)
Y = (GENERATOR.random(400) < P).astype(int)
LOGITS = np.log(P / (1 - P))


def rule_on(scores, method="isotonic"):
    table = {"y": Y, "p": scores}
    return cb.fit_rule(table, outcome="y", score="p", cost_fp=1, cost_fn=1, method=method)


@pytest.mark.parametrize(
    ("low", "edge", "is_on"),
    [
        (0, 1 - 0.9, True),
        (0.6, np.float32(0.7), True),
        (0.1, np.float32(1) - np.float32(0.8), True),
        (0.1, 0.19999999, True),
        (0, 0.1 - 1e-9, False),
        (0.6, 0.699999, False),
    ],
)
def test_a_score_that_misses_an_edge_by_round_off_is_on_it(low, edge, is_on):
    events = round(10 * low)
    y = [1] * (events + 1) + [0] * (9 - events) + [1] * events + [0] * (10 - events)
    # The two gaps are 0.1 each way, and cancel if they share a bin.
    assert cb.ece(y, [low] * 10 + [edge] * 10) == pytest.approx(0.1 * is_on, abs=1e-6)


@pytest.mark.parametrize("top", [1.0000000000000002, np.float32(1.0000001)])
def test_the_ends_tolerate_round_off(top):
    assert cb.brier_score([1, 0], [top, -1e-17]) == 0
    assert cb.calibration_metrics([1, 0], [top, 1], metrics="auc")["auc"] == 0.5
    with pytest.raises(cb.InputError, match="1 value outside"):
        cb.brier_score([1, 0], [top, 1.000001])


@pytest.mark.parametrize("method", ["none", "shrinkage"])
def test_sql_tolerates_the_same_round_off(method):
    rule = rule_on(P, method)
    with closing(sqlite3.connect(":memory:")) as database:
        pd.DataFrame({"p": [-1e-9, 1.0000001, 1.000001]}).to_sql("t", database, index=False)
        low, high, beyond = (row[1:] for row in database.execute(rule.to_sql("t")))
    assert_allclose([low[0], high[0]], rule.predict([0, 1]), rtol=1e-12)
    assert (low[1], high[1], beyond) == (0, 1, (None, None))


@pytest.mark.parametrize("scores", [LOGITS, np.ceil(10 * P), np.exp(9 * P), LOGITS * 1e-9])
def test_ranks_take_any_score(scores):
    auc = pytest.approx(roc_auc_score(Y, scores))
    assert cb.calibration_metrics(Y, scores, metrics="auc")["auc"] == auc
    with pytest.warns(cb.CalibrationWarning, match="not probabilities"):
        found = cb.diagnose({"y": Y, "s": scores}, outcome="y", score="s", metrics="auc")
    assert found.metrics.value.item() == auc
    assert "only their ranking" in found._repr_html_()
    assert found.tests.empty
    assert found.curves.empty
    assert found.net_benefit.empty
    cut = cb.best_threshold(Y, scores, cost_fp=1, cost_fn=1)
    least = min(np.mean((scores >= s) != Y) for s in scores)
    assert cb.expected_cost(Y, scores, threshold=cut, cost_fp=1, cost_fn=1) == pytest.approx(least)


def test_the_command_line_ranks_any_score(tmp_path):
    table = pd.DataFrame({"y": Y, "s": LOGITS, "p": P**2, "g": np.arange(400) % 2})
    table.to_csv(tmp_path / "t.csv", index=False)
    command = ["metrics", str(tmp_path / "t.csv"), "--outcome", "y", "--score", "s", "--score", "p"]
    more = ["--group", "g", "--report", str(tmp_path / "r.html"), "--out", str(tmp_path / "out")]
    done = CliRunner().invoke(main, [*command, "--metric", "auc", *more], catch_exceptions=False)
    assert done.exit_code == 0
    assert f"{roc_auc_score(Y, P):.2f}"[:3] in done.stdout
    assert "only their ranking" in (tmp_path / "r.html").read_text(encoding="utf-8")
    refused = CliRunner().invoke(main, command)
    assert refused.exit_code == 2
    assert "into probabilities" in refused.output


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


@pytest.mark.parametrize("state", [None, np.random.default_rng(1), np.random.RandomState(1)])
def test_the_seed_used_is_recorded(state):
    given = {"outcome": "y", "score": "p", "metrics": "ece", "n_resamples": 30, "n_jobs": None}
    first = cb.diagnose({"y": Y, "p": P}, random_state=state, **given)
    again = cb.diagnose({"y": Y, "p": P}, random_state=first.settings.random_state, **given)
    pd.testing.assert_frame_equal(first.metrics, again.metrics)
    local = {"method": "local", "n_resamples": 20}
    curve = cb.calibration_curve(Y, P, random_state=state, **local)
    pd.testing.assert_frame_equal(curve, cb.calibration_curve(Y, P, **curve.attrs, **local))


def test_a_calibrator_gives_advice_on_text_outcomes_that_can_be_followed():
    with pytest.raises(cb.InputError, match=r"np.asarray\(y\) == 'spam'") as caught:
        cb.IsotonicCalibrator().fit([0.1, 0.9], ["ham", "spam"])
    assert "pos_label" not in str(caught.value)
