"""Pairs, the hunt for a difference, and R as the user has it."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata

import calibridge as cb
from calibridge._validation.session import RSession, reference_sources
from tests.live_r.test_validation import BRIER, VALIDATE, _table_file, source  # noqa: F401

pytestmark = pytest.mark.r
STRICT_AUC = 'mean(outer(scores[obs == 1], scores[obs == 0], ">"))'


def validate(pairs=None, **options):
    return cb.validate("table.csv", outcome="y", score="good", pairs=pairs, **options)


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


def test_an_auc_that_ignores_ties_is_caught_only_by_the_cases():
    def by_ranks(obs, scores):
        events = obs.sum()
        return (rankdata(scores) @ obs - events * (events + 1) / 2) / events / (len(obs) - events)

    assert validate({STRICT_AUC: "auc"}).passed
    result = validate({STRICT_AUC: "auc", "sum(obs)": lambda y, p: y.sum()}, cases=30)
    assert result.verdict == "failed"
    assert result.cases.differed.astype(bool).tolist() == [True, False]
    found, pasted = result.cases.iloc[0], {"np": np}
    exec(found.python_input, pasted)
    assert (found.rows, by_ranks(pasted["obs"], pasted["scores"])) == (2, 0.5)
    assert found.r_input in str(result).replace("\n\n", "\n")


def test_the_smallest_input_keeps_every_digit_in_both_languages():
    result = validate({"sum(scores != signif(scores, 9)) > 0": lambda y, p: 0}, cases=5)
    found, pasted = result.cases.iloc[0], {"np": np}
    exec(found.python_input, pasted)
    script = source(f'{found.r_input}\ncat(sprintf("%a", scores))')
    in_r = subprocess.run(["Rscript", script], capture_output=True, text=True).stdout.split()
    assert [float.fromhex(text) for text in in_r] == pasted["scores"].tolist()
    assert (pasted["scores"] != pasted["scores"].round(9)).any()


def test_refused_cases_are_counted_but_all_refused_is_no_pass(table):
    some = validate({"stopifnot(length(obs) > 7); mean((obs - scores)^2)": "brier"}, cases=18)
    assert some.passed
    assert (some.cases.agreed[0], some.cases.r_refused[0]) == (16, 2)  # one kind in nine is short
    only_mine = f"stopifnot(length(obs) == {len(table)}); mean((obs - scores)^2)"
    assert validate({only_mine: "brier"}, cases=5).verdict == "incomplete"


def test_chapter_functions_are_hunted_too():
    clipped = source(BRIER.replace("- scores", "- pmin(scores, 1 - 1e-4)"))
    assert validate(r_source=clipped, cases=20).checks.status.iloc[-1] == "mismatch"


def test_a_function_that_nothing_checked_is_named(run):
    code = source(f"{BRIER}auc <- function(obs, scores) 999")
    assert "Not checked: auc." in run(VALIDATE, code, "--report=r.html").stdout
    assert "Not checked: auc." in Path("r.html").read_text(encoding="utf-8")
    pairs = {"list(auc = 1)$auc": lambda y, p: 1}
    assert validate(pairs, r_source=code).unchecked == ("auc",)


def test_fields_that_only_r_returns_are_named():
    code = "get_summary_bins <- function(obs, scores) list(nb = rep(length(obs) / 10, 10), own = 9)"
    assert "only R returns them: own." in " ".join(str(validate(r_source=source(code))).split())


def test_an_r_error_exits_3_and_names_the_package_to_attach(run):
    code = source(f"{BRIER}qmse_error <- function(obs, scores) pull(tibble(x = 999), x)")
    assert "--r-library dplyr" in " ".join(run(VALIDATE, code, status=3).stdout.split())
    assert "999.0 in R" in run(VALIDATE, code, "--r-library=dplyr", status=1).stdout


def test_a_time_out_exits_3(run):
    code = source(f"{BRIER}qmse_error <- function(obs, scores) Sys.sleep(60)")
    assert "INCOMPLETE" in run(VALIDATE, code, "--timeout=1", status=3).stdout


@pytest.mark.parametrize("kind", [cb.InputError, KeyError])
def test_an_exception_in_calibridge_is_a_failure(run, monkeypatch, kind):
    def broken(**_):
        raise kind("broken")

    monkeypatch.setattr(cb.chapter, "qmse_error", broken)
    code = source(f"{BRIER}qmse_error <- function(obs, scores) 0")
    assert "Python raised" in run(VALIDATE, code, status=1).stdout


def test_sources_run_as_under_rscript_and_cannot_mask_the_bridge():
    Path("elsewhere").mkdir()
    first = 'stopifnot(!interactive()); setwd("elsewhere"); list <- as.double <- function(...) 0'
    files = [source(first, "first.R"), source(BRIER)]
    assert validate(r_source=files).passed
    assert validate({"as.double(1)": lambda y, p: 1}, r_source=files).verdict == "failed"


def test_a_profile_gives_the_reference_only_its_library_paths(monkeypatch):
    Path("library").mkdir()
    code = '.libPaths("library"); RNGkind("Wichmann-Hill"); mean <- function(...) 999'
    monkeypatch.setenv("R_PROFILE_USER", str(Path(source(f"{code}\n", "profile.R")).absolute()))
    with RSession(reference_sources(), 30) as session:
        asked = "c(.libPaths()[1], RNGkind()[1], mean(1))"
        found = session.ask("evaluate", asked, {}, 1)["values"]["values"]
    assert found == [str(Path("library").resolve()), "Mersenne-Twister", "1"]
    own = validate({"f()": lambda y, p: 999}, r_source=source("f <- function() mean(1)"))
    assert (own.passed, own.unchecked) == (True, ())
