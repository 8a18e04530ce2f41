"""What all results share, and how errors and warnings are told apart."""

import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.isotonic import IsotonicRegression
from sklearn.naive_bayes import GaussianNB

import calibridge as cb
from calibridge._calibrators.method_table import METHODS

NAMED = {"outcome": "y", "score": "bold"}
COSTS = {"cost_fp": 1, "cost_fn": 1}


class Capped(cb.PlattCalibrator):
    def predict(self, X):
        return super().predict(X).clip(0, 0.25)


@pytest.fixture
def results(table, contest, simulation):
    return [cb.diagnose(table, **NAMED, n_resamples=40), contest, simulation, contest.rule]


def test_a_notebook_shows_the_summary_and_a_figure(results):
    for result in results:
        html = result._repr_html_()
        assert html.count("<img") == 1
        assert "<html" not in html
        assert f"<h2>{str(result).splitlines()[0]}</h2>" in html
        # A bare selector would restyle the whole notebook.
        assert all(rule.startswith(".calibridge") for rule in re.findall(r"(?m)^(.*) \{ ", html))
        assert result.plot().has_data()


def test_a_folder_holds_the_frames(results, tmp_path):
    for i, result in enumerate(results[:2]):
        cb.save_results(result, tmp_path / str(i))
        saved = {path.stem: pd.read_csv(path) for path in (tmp_path / str(i)).glob("*.csv")}
        assert {k: v.shape for k, v in saved.items()} == {
            k: v.shape for k, v in result.frames().items()
        }


def test_a_subclass_of_a_result_is_a_result(table, tmp_path):
    class Mine(cb.Diagnosis):
        pass

    cb.save_results(Mine(**vars(cb.diagnose(table, **NAMED))), tmp_path)
    assert json.loads((tmp_path / "settings.json").read_text())["kind"] == "diagnosis"
    with pytest.raises(cb.InputError, match="result must come from"):
        cb.write_report(type("Diagnosis", (), {})(), tmp_path / "report.html")


@pytest.mark.parametrize("method", METHODS)
def test_a_pickle_does_not_grow_by_predicting(method, table):
    fitted = cb.make_calibrator(method).fit(table.good, table.y)
    before = pickle.dumps(fitted)
    fitted.predict(np.linspace(0, 1, 20_000))
    assert pickle.dumps(fitted) == before


def test_a_subclasss_own_predict_is_used_everywhere(table, tmp_path):
    rule = cb.fit_rule(table, **NAMED, **COSTS, method=Capped())
    assert (rule.method, rule.predict([0.99])[0]) == ("Capped", 0.25)
    with pytest.raises(cb.InputError, match="Capped predicts by its own code"):
        cb.save_rule(rule, tmp_path / "rule.json")
    model = cb.CalibratedClassifier(GaussianNB(), calibrator=Capped()).fit(table[["good"]], table.y)
    assert model.predict_proba(table[["good"]])[:, 1].max() == 0.25
    assert model.calibrator_.slope_ > 0
    options = {"calibrators": Capped(), "cost_ratio": 1, "seeds": 2, "n_jobs": 1}
    costs = cb.run_contest(table, **NAMED, **options).costs.query("rule == 'Capped_tstar'")
    assert_allclose(costs.cost, table.y.mean(), atol=0.002)  # it never acts


def test_a_rule_takes_a_calibrator_and_leaves_it_unfitted(table):
    mine = cb.IsotonicCalibrator()
    rule = cb.fit_rule(table, **NAMED, **COSTS, method=mine)
    expected = IsotonicRegression().fit(table.bold, table.y).predict(table.bold)
    assert_allclose(rule.predict(table.bold), expected, atol=1e-12)
    assert (rule.method, hasattr(mine, "map_")) == ("isotonic", False)


def test_a_new_method_changes_no_line_up(table, monkeypatch):
    def tables():
        contest = cb.run_contest(table, **NAMED, cost_ratio=1, size=100, seeds=3, n_jobs=1)
        return contest.contrasts, cb.diagnose(table, **NAMED, compare_calibrators=True).calibrators

    before = tables()
    monkeypatch.setitem(METHODS, "beta_am", ("beta", "BetaCalibrator", {"parameters": "am"}))
    for then, now in zip(before, tables(), strict=True):
        pd.testing.assert_frame_equal(then, now)


@pytest.mark.parametrize(
    "line",
    [
        "metrics table.csv --outcome y --score good --report r.html",
        "fit table.csv --outcome y --score good --group site --cost-fp 1 --cost-fn 1 --out r.json",
        "contest table.csv --outcome y --score good --seeds 2 --jobs 1",
    ],
)
def test_a_bug_is_not_taken_for_bad_input(line, run, table, monkeypatch):
    table.to_csv("table.csv", index=False)
    monkeypatch.setattr(cb.ShrinkageCalibrator, "_fit_map", lambda *_: np.ones(2) + np.ones(3))
    with pytest.raises(ValueError, match="broadcast") as caught:
        run(line)
    assert not isinstance(caught.value, cb.InputError)


def test_a_bug_has_its_own_exit_status():
    code = "import calibridge._cli as c; c.main = lambda: int('x'); c.run()"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (70, True)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"y": [0, 1], "bold": [0.5]}, {}, "not a table"),
        ({"y": [0, 1], "bold": [0.5, 0.5]}, {"outcome": pd.Series([0, 1])}, "name of a column"),
        ({"y": [0, 1], "bold": [0.5, 0.5]}, {"score": np.ones(2)}, "name of a column"),
        ({"y": [0, 1], "bold": [0.5, 0.5]}, {"score": [["bold"]]}, "flat list"),
    ],
)
def test_bad_input_is_an_input_error(data, options, message):
    with pytest.raises(cb.InputError, match=message):
        cb.diagnose(data, **NAMED | options)


@pytest.mark.slow
def test_the_manual_lists_every_warning_code():
    package = Path(cb.__file__).parent
    source = "".join(path.read_text("utf-8") for path in package.rglob("*.py"))
    listed = re.findall(r"(?m)^\| `(\w+)`", (package.parent / "docs/warnings.md").read_text())
    # A warning is raised at once, or handed on as a code and its text.
    forms = r'caution\(\s*"(\w+)"', r'return "(\w+_\w+)", \(?\s*f?"', r'doubts\["(\w+)"\] ='
    raised = [code for form in forms for code in re.findall(form, source)]
    assert set(listed) == set(raised)
