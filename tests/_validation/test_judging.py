import numpy as np
import pytest

import calibridge as cb
from calibridge._cautions import caution
from calibridge._validation.catalogue import Check
from calibridge._validation.judging import judge, run_check
from calibridge._validation.r_side import RSide
from tests.helpers.validation import BRIER, VALIDATE, source


@pytest.mark.parametrize(("gap", "status"), [(0.9e-10, "pass"), (1.1e-10, "mismatch")])
def test_the_tolerance_decides(gap, status):
    check = Check("q", "q", {}, float)
    assert judge({"": np.zeros(1)}, {"": np.array([gap])}, check).status == status


@pytest.mark.parametrize(
    ("ours", "theirs", "status"),
    [
        ({"": [np.nan]}, {"": [np.nan]}, "not_compared"),
        ({"": []}, {"": []}, "not_compared"),
        ({"": [1]}, {}, "mismatch"),
        ({"": [1]}, {"": [1, 1]}, "mismatch"),
        ({"a": [1]}, {"b": [1]}, "mismatch"),
        ({"a": [1], "b": [1]}, {"a": [1], "b": [2]}, "mismatch"),
        ({"": [np.inf]}, {"": [-np.inf]}, "mismatch"),
        ({"": [np.inf]}, {"": [np.inf]}, "pass"),
    ],
)
def test_only_values_that_were_compared_pass(ours, theirs, status):
    sides = [{name: np.array(v, float) for name, v in side.items()} for side in (ours, theirs)]
    assert judge(*sides, Check("q", "q", {}, float)).status == status


def status_against_zeros(python, arguments=None, *, warnings=(), is_bundled=True, **options):
    reply = {"values": {"": [0, 0]}, "warnings": warnings}
    r = RSide({}, [], {"f": ["..."]}, is_bundled, replies={"q": {"": reply}})
    return run_check(Check("q", "f", arguments or {}, python, **options), r).status


@pytest.mark.parametrize(
    ("warning", "is_bundled", "status"),
    [
        ("algorithm did not converge", True, "no_reference"),
        ("algorithm did not converge", False, "not_compared"),
        ("NAs introduced by coercion", True, "mismatch"),
    ],
)
def test_only_the_references_failure_to_converge_excuses_a_gap(warning, is_bundled, status):
    assert status_against_zeros(lambda: [0, 1], warnings=[warning], is_bundled=is_bundled) == status


@pytest.mark.parametrize(
    ("code", "status"), [("no_maximum", "no_reference"), ("heavy_ties", "mismatch")]
)
def test_a_warning_about_the_definition_excuses_nothing(code, status):
    assert status_against_zeros(lambda: caution(code, "Take care.") or [0, 1]) == status


@pytest.mark.parametrize(("distinct", "status"), [(9, "no_reference"), (10, "python_error")])
def test_python_may_refuse_only_what_has_no_answer(distinct, status):
    def refuse(**_):
        raise cb.InputError("No.")

    rows = {"obs": np.arange(20) % 2, "scores": np.arange(20) % distinct / 10}
    assert status_against_zeros(refuse, rows) == status


@pytest.mark.parametrize(("ours", "status"), [([0, 1], "no_reference"), ([1, 1], "mismatch")])
def test_locfits_round_off_excuses_only_the_scores_that_it_reaches(ours, status):
    at = {"at": np.array([0.1, 0.9])}
    assert status_against_zeros(lambda at: ours, at, precise_at=lambda at: at < 0.5) == status


@pytest.mark.r
@pytest.mark.usefixtures("table_file")
def test_an_r_error_exits_3_and_names_the_package_to_attach(run):
    code = source(f"{BRIER}qmse_error <- function(obs, scores) pull(tibble(x = 999), x)")
    assert "--r-library dplyr" in " ".join(run(VALIDATE, code, status=3).stdout.split())
    assert "999.0 in R" in run(VALIDATE, code, "--r-library=dplyr", status=1).stdout


@pytest.mark.r
@pytest.mark.usefixtures("table_file")
def test_a_time_out_exits_3(run):
    code = source(f"{BRIER}qmse_error <- function(obs, scores) Sys.sleep(60)")
    assert "INCOMPLETE" in run(VALIDATE, code, "--timeout=1", status=3).stdout


@pytest.mark.r
@pytest.mark.usefixtures("table_file")
@pytest.mark.parametrize("kind", [cb.InputError, KeyError])
def test_an_exception_in_calibridge_is_a_failure(run, monkeypatch, kind):
    def broken(**_):
        raise kind("broken")

    monkeypatch.setattr(cb.chapter, "qmse_error", broken)
    code = source(f"{BRIER}qmse_error <- function(obs, scores) 0")
    assert "Python raised" in run(VALIDATE, code, status=1).stdout
