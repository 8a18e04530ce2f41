"""How a comparison with R is judged and worded, with no R at hand."""

import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from calibridge._validation.catalogue import Check
from calibridge._validation.judging import judge
from calibridge._validation.validation_result import ValidationSettings


def result_with(*statuses):
    settings = ValidationSettings("y", ("p",), 9, "", {}, "r4.4", 60, {"R": "4.5"})
    row = {"score": "p", "quantity": "q", "gap": 0.0, "tolerance": 1e-10, "detail": "", "worst": ""}
    return cb.ValidationResult(settings, (), pd.DataFrame([row | {"status": s} for s in statuses]))


@pytest.mark.parametrize(("gap", "status"), [(0.9e-10, "pass"), (1.1e-10, "mismatch")])
def test_the_tolerance_decides(gap, status):
    check = Check("q", "q", {}, float)
    assert judge({"": np.zeros(1)}, {"": np.array([gap])}, check).status == status


def test_one_mismatch_fails_the_run():
    good, bad = result_with("pass", "pass"), result_with("pass", "mismatch")
    assert (good.passed, bad.passed) == (True, False)
    assert ("DISAGREE" in str(good), "DISAGREE on 1 of 2" in str(bad)) == (False, True)
    assert "<img" in bad._repr_html_()
