import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import calibridge as cb
from calibridge._validation import catalogue
from calibridge._validation.catalogue import EXACT, SOLVED, generator_checks
from calibridge._validation.judging import python_side, run_check
from calibridge._validation.r_side import RSide
from calibridge._validation.validate import density_form
from tests.generated import generate
from tests.reference import read_json
from tests.reference.regenerate import checks_of

CASES = read_json("chapter_cases.json")
ANSWERS = read_json("r_answers.json")
ITERATIVE = {"platt_chapter", "beta_chapter", "beta_am", "beta_ab", "locfit_2"}
EXPECTED = ("pass", "no_reference")


def compute(name, case):
    if name in ("brier", "ece_chapter", "qmse", "wmse", "lcs"):
        return getattr(cb, name.replace("brier", "brier_score"))(case["obs"], case["scores"])
    if name in ("beta_am", "beta_ab"):
        calibrator = cb.BetaCalibrator(parameters=name[-2:], clip=1e-16)
    else:
        calibrator = cb.make_calibrator(name)
    return calibrator.fit(case["scores"], case["obs"]).predict(case["new_scores"])


@pytest.mark.parametrize(
    ("case", "name"),
    [pytest.param(c, name, id=f"{c['name']}-{name}") for c in CASES for name in c["expected"]],
)
@pytest.mark.filterwarnings("ignore:.*depends on the order of the rows")  # a forest's tied scores
def test_the_chapters_own_code(case, name):
    tolerance = SOLVED if name in ITERATIVE else EXACT
    assert_allclose(compute(name, case), case["expected"][name], rtol=0, atol=tolerance)


@pytest.mark.parametrize(
    ("case", "method"),
    [
        ("spambase-random_forest-seed14-n250", "locfit_1"),
        ("spambase-hist_gbdt-seed1-n100", "beta_chapter"),
    ],
)
def test_a_finite_answer_and_a_warning_where_r_has_none(case, method):
    case = next(c for c in CASES if c["name"] == case)
    with pytest.warns(cb.CalibrationWarning):
        predictions = compute(method, case)
    assert ((predictions >= 0) & (predictions <= 1)).all()


@pytest.mark.parametrize("case", ANSWERS["cases"], ids=["uniform", "rounded", "bimodal"])
def test_the_bundled_reference(case):
    for check in checks_of(np.array(case["obs"]), np.array(case["scores"])):
        ours, doubt = python_side(check)
        assert not doubt, check.quantity
        for name, values in ours.items():
            theirs = case["answers"][check.quantity][name]
            assert_allclose(values, theirs, rtol=0, atol=check.tolerance, err_msg=check.quantity)


@pytest.mark.parametrize("check", list(generator_checks()), ids=lambda check: check.quantity)
def test_the_generator(check):
    for name, values in python_side(check)[0].items():
        assert_allclose(values[::100], ANSWERS["every_100th_row"][check.quantity][name], rtol=1e-13)


@pytest.mark.r
@settings(max_examples=30)
@given(st.integers(0, 10**6))
@example(42)  # tiny scores, whose log loss needs all their digits
@example(250)  # exact 0s and 1s, on which a bare glm diverges
@example(16058)  # windows of two rows, which need more vertices than the chapter reserves
@example(319)  # a window so clustered that locfit drops a term
def test_no_mismatch(r_session, seed):
    _, obs, scores = generate(seed)
    checks = catalogue.chapter_checks(obs, scores, density_form(r_session.versions["R"]))
    checks = [*checks, *catalogue.further_checks(obs, scores)]
    outcomes = {check.quantity: run_check(check, RSide.live(r_session)) for check in checks}
    assert {name: o for name, o in outcomes.items() if o.status not in EXPECTED} == {}
    assert sum(outcome.status == "pass" for outcome in outcomes.values()) >= 12
