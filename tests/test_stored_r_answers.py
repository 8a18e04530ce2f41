"""Python against what R answered, with no R at hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import calibridge as cb
from calibridge._numerics.r_stream import RStream
from calibridge._validation.catalogue import EXACT, SOLVED, generator_checks
from calibridge._validation.judging import python_side
from tests.reference import read_json
from tests.reference.regenerate import checks_of

CASES = read_json("chapter_cases.json")
ANSWERS = read_json("r_answers.json")
ITERATIVE = {"platt_chapter", "beta_chapter", "beta_am", "beta_ab", "locfit_2"}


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


def test_rs_stream_after_set_seed_1():
    stream = RStream(1)
    assert_allclose(stream.uniform(3), [0.2655086631421, 0.37212389963679, 0.5728533633518964])
    assert_allclose(stream.normal(2, 1), [1.3297992629225006, 1.2724293214294047], rtol=1e-14)
    assert stream.bernoulli(np.array([0.1, 0.9, 0.5, 0.3, 0.7, 0.6])).tolist() == [0, 1, 0, 0, 1, 0]
    assert (stream.sample(2000, 4) + 1).tolist() == [597, 1301, 1898, 1974]
    assert (stream.sample(100_000, 2) + 1).tolist() == [90442, 61257]
