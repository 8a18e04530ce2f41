"""Generated score sets against live R. benchmarks/r_campaign.py runs thousands more."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import calibridge as cb
from calibridge._validation import catalogue
from calibridge._validation.judging import run_check
from calibridge._validation.session import RSession, reference_sources
from calibridge._validation.validate import density_form
from tests.generated import generate

pytestmark = pytest.mark.r
EXPECTED = ("pass", "no_reference")


@pytest.fixture(scope="module")
def session():
    with RSession(reference_sources(), timeout=30) as running:
        yield running


@settings(max_examples=30)
@given(st.integers(0, 10**6))
@example(42)  # tiny scores, whose log loss needs all their digits
@example(250)  # exact 0s and 1s, on which a bare glm diverges
@example(16058)  # windows of two rows, which need more vertices than the chapter reserves
@example(319)  # a window so clustered that locfit drops a term
def test_no_mismatch(session, seed):
    _, obs, scores = generate(seed)
    checks = catalogue.chapter_checks(obs, scores, density_form(session.versions["R"]))
    checks = [*checks, *catalogue.further_checks(obs, scores)]
    outcomes = {check.quantity: run_check(check, session) for check in checks}
    assert {name: o for name, o in outcomes.items() if o.status not in EXPECTED} == {}
    assert sum(outcome.status == "pass" for outcome in outcomes.values()) >= 12


def test_loess_on_the_fewest_rows(session):
    data = {"obs": np.eye(6)[2], "scores": np.array([0.02, 0.7, 0.3, 0.34, 0.4, 0.05])}
    theirs = session.ask("call_function", "loess_errors", data, 1)["values"]["ici"]
    assert_allclose(cb.calibration_metrics(*data.values(), metrics="ici"), theirs, rtol=1e-10)


def test_an_ordinary_locfit_call_ports(tmp_path):
    bare = tmp_path / "bare.R"
    bare.write_text("library(locfit)\nbare <- function(y, s) fitted(locfit(y ~ lp(s)))\n")
    _, obs, scores = generate(0, rows=300)
    with RSession([bare], timeout=30) as session:
        theirs = session.ask("call_function", "bare", {"y": obs, "s": scores}, 1)["values"][""]
    ours = cb.LocalCalibrator(nn=0.7, degree=2, kernel="tricube").fit(scores, obs).predict(scores)
    assert_allclose(ours, np.clip(theirs, 0, 1), atol=catalogue.SOLVED)
