import pandas as pd
import pytest

import calibridge as cb
from calibridge._validation.findings import ValidationSettings


def result_with(*statuses):
    settings = ValidationSettings("y", ("p",), 9, "", {}, "r4.4", 60, {"R": "4.5"})
    row = {"score": "p", "quantity": "q", "gap": 0.0, "tolerance": 1e-10, "detail": "", "worst": ""}
    row["round_off"] = 0.0
    return cb.ValidationResult(settings, (), pd.DataFrame([row | {"status": s} for s in statuses]))


def test_one_mismatch_fails_the_run():
    good, bad = result_with("pass", "pass"), result_with("pass", "mismatch")
    assert (good.passed, bad.passed) == (True, False)
    assert ("DISAGREE" in str(good), "DISAGREE on 1 of 2" in str(bad)) == (False, True)
    assert "<img" in bad._repr_html_()


@pytest.mark.parametrize(
    ("statuses", "verdict"),
    [
        ("pass no_reference skipped opinion", "passed"),
        ("pass r_error", "incomplete"),
        ("pass crash", "incomplete"),
        ("pass timeout", "incomplete"),
        ("pass not_compared", "incomplete"),
        ("pass not_recorded", "incomplete"),
        ("no_reference opinion", "incomplete"),
        ("pass python_error", "failed"),
        ("mismatch timeout", "failed"),
    ],
)
def test_the_verdict_and_its_words(statuses, verdict):
    result = result_with(*statuses.split())
    assert (result.verdict, result.passed) == (verdict, verdict == "passed")
    said = [word for word in ("passed", "incomplete", "failed") if word in str(result).lower()]
    assert said == [verdict]


@pytest.mark.slow
@pytest.mark.parametrize("statuses", ["pass python_error r_error", "no_reference opinion"])
def test_checks_without_a_gap_do_not_spoil_the_figure(statuses):
    assert "<img" in result_with(*statuses.split())._repr_html_()
