import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.validation import validate


@pytest.mark.r
@pytest.mark.usefixtures("table_file")
def test_what_compares_and_what_does_not():
    def frame(obs, scores):
        return pd.DataFrame({"kind": np.where(obs, "event", "other"), "p": scores})

    table = 'data.frame(p = scores, kind = factor(ifelse(obs == 1, "event", "other")))'
    expected = {
        "mean((obs - scores)^2)": ("brier", "pass"),
        "as.stepfun(isoreg(scores, obs))(scores)": ("isotonic_chapter", "pass"),
        "fitted(glm(obs ~ scores, binomial))": (cb.make_calibrator("platt_chapter"), "pass"),
        table: (frame, "pass"),
        "c(b = 2, a = sum(obs))": (lambda scores, obs: {"a": obs.sum(), "b": 2}, "pass"),
        "cbind(obs, scores)": (lambda y, p: np.column_stack([y, p]), "pass"),
        "list(a = c(NA, Inf), b = list(1, 2:3))": (
            lambda y, p: {"a": [None, np.inf], "b": [1, [2, 3]]},
            "pass",
        ),
        table.replace("other", "else"): (frame, "mismatch"),
        "rbind(obs, scores)": (lambda y, p: np.column_stack([y, p]), "mismatch"),
        "c(1, 1)": (lambda y, p: 1, "mismatch"),
        "c(a = 1, b = 2)": (lambda y, p: pd.Series({"b": 1, "a": 2}), "mismatch"),
        "list(a = 1)": (lambda y, p: {"b": 1}, "mismatch"),
        "list(a = 1, b = 999)": (lambda y, p: {"a": 1}, "mismatch"),
        "list(a = 999, a = 1)": (lambda y, p: {"a": 1}, "mismatch"),
        "invisible(NULL)": ("auc", "mismatch"),
        "NA_integer_": ("auc", "mismatch"),
        "'word'": (lambda y, p: np.nan, "mismatch"),
        "NULL": (lambda y, p: None, "not_compared"),
        "list()": (lambda y, p: {}, "not_compared"),
        "NA": (lambda y, p: np.nan, "not_compared"),
        "mean": ("auc", "r_error"),
        "quit()": ("auc", "crash"),
        "1": (lambda y, p: 1 / 0, "python_error"),
    }
    found = validate({code: side for code, (side, _) in expected.items()}).checks
    assert found.status.tolist() == [status for _, status in expected.values()]


@pytest.mark.r
@pytest.mark.usefixtures("table_file")
def test_the_command_takes_files_a_tolerance_and_tells_each_verdict(run):
    Path("port.py").write_text(
        "def mean(obs, scores):\n  print('hi')\n  return scores.mean() + 1e-5\n"
        "def broken(obs, scores):\n  raise SystemExit(0)\n"
    )
    line = "validate table.csv --outcome y --score good --format json --pair mean(scores) port.py:"
    assert json.loads(run(f"{line}mean", status=1).stdout)["verdict"] == "failed"
    assert json.loads(run(f"{line}mean --tolerance 1e-4").stdout)["passed"]
    assert "Python raised SystemExit" in run(f"{line}broken", status=1).stdout
    assert "no function 'absent'" in run(f"{line}absent", status=2).stderr
    assert "not an R expression" in run(f"{line}mean --pair f( auc", status=2).stderr


@pytest.mark.parametrize(
    "option",
    [
        {"tolerance": -1},
        {"tolerance": {"a": 2}},
        {"name": ""},
        {"may_refuse": "no"},
        {"fields": ["a"]},
        {"keys": [1]},
        {"ordered": 1},
        {"min_rows": -1},
    ],
)
def test_a_pair_checks_its_options(option):
    with pytest.raises(cb.InputError, match=next(iter(option))):
        cb.Pair("auc", **option)
