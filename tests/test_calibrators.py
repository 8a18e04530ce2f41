"""One contract for every calibrator, and the inputs that broke other packages."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.isotonic import IsotonicRegression

import calibridge as cb
from calibridge._calibrators.method_table import METHODS
from tests.generated import generate

FITTED = [name for name in METHODS if name != "none"]
GRID = np.linspace(0, 1, 101)
every_method = pytest.mark.parametrize("method", FITTED)
quietly = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")


def predictions(method, scores, outcomes, weights=None, at=GRID):
    return cb.make_calibrator(method).fit(scores, outcomes, weights).predict(at)


@every_method
def test_contract(method, table):
    scores, outcomes = table.bold.to_numpy(copy=True), table.y.to_numpy(copy=True)
    scores.flags.writeable = outcomes.flags.writeable = False
    calibrator = cb.make_calibrator(method)
    with pytest.raises(NotFittedError):
        calibrator.predict(GRID)
    expected = calibrator.fit(scores, outcomes).predict(GRID)
    assert ((expected >= 0) & (expected <= 1)).all()
    assert_array_equal(pickle.loads(pickle.dumps(calibrator)).transform(GRID[:, None]), expected)
    reordered = clone(calibrator).fit(scores[::-1, None], outcomes[::-1])
    assert_allclose(reordered.predict(GRID), expected, atol=1e-10)


@every_method
def test_whole_weights_equal_repeated_rows(method, table):
    repeated = table.loc[table.index.repeat(table.w)]
    expected = predictions(method, repeated.good, repeated.y)
    assert_allclose(predictions(method, table.good, table.y, table.w), expected, atol=1e-9)


@every_method
def test_half_weights_on_doubled_rows_equal_the_rows(method, table):
    doubled = pd.concat([table, table])
    found = predictions(method, doubled.good, doubled.y, np.full(len(doubled), 0.5))
    assert_allclose(found, predictions(method, table.good, table.y), atol=1e-9)


@every_method
def test_containers_and_dtypes_do_not_matter(method, table):
    scores = table.good.astype("float32")
    expected = predictions(method, scores.to_numpy(float), table.y.to_numpy())
    for p, y in [
        (scores, table.y.astype(bool)),
        (scores.tolist(), table.y.tolist()),
        (scores.set_axis(scores.index[::-1]).astype("Float32"), table.y.astype("Int64")),
        (scores.to_frame(), table.y.astype("boolean")),
    ]:
        assert_array_equal(predictions(method, p, y), expected)


@quietly
@every_method
@pytest.mark.parametrize(
    "scores",
    [
        np.linspace(0.3, 0.6, 40),
        np.arange(40) % 2,
        0.5 + np.spacing(0.5) * (np.arange(40) % 3),
        5e-324 * np.arange(40),
        10.0 ** -np.linspace(0, 300, 40),
    ],
    ids=["narrow", "integers", "one ulp", "subnormal", "many magnitudes"],
)
def test_awkward_scores_give_probabilities(method, scores):
    found = predictions(method, scores, np.arange(40) % 5 < 2, at=np.append(GRID, scores))
    assert ((found >= 0) & (found <= 1)).all()


@quietly
@every_method
def test_four_rows(method):
    if method.startswith("locfit"):
        with pytest.raises(ValueError, match="too few rows"):
            predictions(method, [0.3] * 4, [0, 0, 0, 1])
        return
    assert predictions(method, [0.3] * 4, [0, 0, 0, 1], at=[0.3]) == pytest.approx(0.25, abs=0.1)
    assert (np.diff(predictions(method, [0.1, 0.2, 0.8, 0.9], [0, 0, 1, 1])) >= 0).all()


@pytest.mark.parametrize("method", ["platt_chapter", "beta"])
def test_separation_warns(method):
    with pytest.warns(cb.CalibrationWarning, match="separate"):
        predictions(method, [0.1, 0.2, 0.8, 0.9], [0, 0, 1, 1])


@every_method
def test_one_class_is_refused(method):
    with pytest.raises(ValueError, match="both classes"):
        predictions(method, GRID, np.ones(101))


@pytest.mark.parametrize("method", ["isotonic", "isotonic_chapter"])
def test_isotonic_pools_ties(method):
    assert_array_equal(predictions(method, [0.2, 0.2, 0.2, 0.6], [1, 1, 0, 0]), 0.5)


def test_isotonic_equals_scikit_learns_on_many_rows():
    draw = np.random.default_rng(1)
    scores, at = draw.normal(size=(2, 30_000)).round(3)
    outcomes = scores > draw.normal(size=30_000)
    expected = IsotonicRegression(out_of_bounds="clip").fit(scores, outcomes).predict(at)
    assert_allclose(predictions("isotonic", scores, outcomes, at=at), expected, atol=1e-12)


def test_platt_reaches_the_maximum_on_many_rows():
    _, outcomes, scores = generate(3, rows=120_000)
    residuals = outcomes - predictions("platt_chapter", scores, outcomes, at=scores)
    assert_allclose([residuals.mean(), (residuals * scores).mean()], 0, atol=1e-12)


@pytest.mark.parametrize("degree", [0, 1, 2])
def test_a_tie_group_gets_its_own_rate(degree):
    scores = np.append(np.zeros(80), np.linspace(0.05, 1, 20))
    outcomes = np.append(np.arange(80) < 8, np.arange(20) % 2)
    with pytest.warns(cb.CalibrationWarning, match="Local regression"):
        assert predictions(f"locfit_{degree}", scores, outcomes, at=[0]) == pytest.approx(0.1)


def test_raw_platt_ignores_the_scale():
    scores, outcomes = np.array([-3, -1, 1, 2]), [0, 1, 0, 1]
    expected = predictions("platt_chapter", scores, outcomes, at=scores)
    assert_allclose(predictions("platt_chapter", scores * 1e9, outcomes, at=scores * 1e9), expected)


@pytest.mark.parametrize("seed", range(18))
def test_shrinkage_is_monotone_even_against_the_data(seed):
    _, outcomes, scores = generate(seed)
    found = predictions("shrinkage", scores, outcomes if seed % 2 else 1 - outcomes)
    assert (np.diff(found) >= 0).all()


def test_shrinkage_leaves_the_identity_as_evidence_grows():
    draw = np.random.default_rng(0)
    scores = draw.random(100_000)
    outcomes = draw.random(100_000) < scores**2
    assert_allclose(predictions("shrinkage", scores, outcomes), GRID**2, atol=0.015)
    faint = predictions("shrinkage", scores[:10], outcomes[:10], np.full(10, 1e-4))
    assert_allclose(faint, GRID, atol=1e-3)
