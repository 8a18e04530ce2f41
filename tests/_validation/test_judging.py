import numpy as np
import pytest

import calibridge as cb
from calibridge._validation.catalogue import Check
from calibridge._validation.judging import judge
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
        ({"": [np.inf]}, {"": [-np.inf]}, "mismatch"),
        ({"": [np.inf]}, {"": [np.inf]}, "pass"),
    ],
)
def test_only_values_that_were_compared_pass(ours, theirs, status):
    sides = [{name: np.array(v, float) for name, v in side.items()} for side in (ours, theirs)]
    assert judge(*sides, Check("q", "q", {}, float)).status == status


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
