"""How a comparison with R is judged and worded, with no R at hand."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from calibridge._validation import hunt
from calibridge._validation.catalogue import Check
from calibridge._validation.judging import judge
from calibridge._validation.outcome import Outcome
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


@pytest.mark.parametrize(
    ("statuses", "verdict"),
    [
        ("pass no_reference skipped opinion", "passed"),
        ("pass r_error", "incomplete"),
        ("pass crash", "incomplete"),
        ("pass timeout", "incomplete"),
        ("pass not_compared", "incomplete"),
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
    assert "<img" in result._repr_html_()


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


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pairs": {}}, "one or more R expressions"),
        ({"pairs": {"f(obs)": "aucc"}}, "got 'aucc'"),
        ({"pairs": {"": "auc"}}, "must be an R expression"),
        ({"cases": 5}, "give r_source or pairs"),
        ({"r_library": "dplyr"}, "give r_source or pairs"),
        ({"cases": -1}, "cases"),
        ({"tolerance": np.nan}, "tolerance"),
    ],
)
def test_bad_options_are_refused_before_r_starts(options, message):
    with pytest.raises(cb.InputError, match=message):
        cb.validate(**options)


def test_the_cases_are_awkward_in_every_promised_way():
    cases = [hunt.awkward_case(seed) for seed in range(18)]
    assert all(set(y) == {0, 1} and 0 <= p.min() <= p.max() <= 1 for y, p in cases)
    assert any(set(p[y == 0]) & set(p[y == 1]) for y, p in cases)
    assert any({0, 1} <= set(p) for _, p in cases)
    assert any(y.mean() < 0.02 for y, _ in cases)
    assert any(len(y) < 8 for y, _ in cases)


def test_shrinking_stops_when_time_is_up(monkeypatch):
    clock, tried = iter(range(0, 1000, 4)), []
    monkeypatch.setattr(hunt, "time", SimpleNamespace(monotonic=lambda: next(clock)))

    def agrees(obs, scores):
        tried.append(obs)
        return Outcome("pass")

    case = hunt.awkward_case(0)
    assert hunt.shrink(agrees, case, Outcome("mismatch"))[0] is case
    assert len(tried) == 2  # at 4 and at 8 seconds, of the 10 allowed
