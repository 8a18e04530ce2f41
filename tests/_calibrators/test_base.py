import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.naive_bayes import GaussianNB

import calibridge as cb
from calibridge._calibrators.method_table import METHODS
from tests.helpers.calibrators import GRID, predictions
from tests.helpers.warning_codes import codes

FITTED = [name for name in METHODS if name != "none"]
every_method = pytest.mark.parametrize("method", FITTED)
quietly = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")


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


@pytest.mark.parametrize("method", METHODS)
def test_a_pickle_does_not_grow_by_predicting(method, table):
    fitted = cb.make_calibrator(method).fit(table.good, table.y)
    before = pickle.dumps(fitted)
    fitted.predict(np.linspace(0, 1, 20_000))
    assert pickle.dumps(fitted) == before


def test_a_calibrator_gives_advice_on_text_outcomes_that_can_be_followed():
    with pytest.raises(cb.InputError, match=r"np.asarray\(y\) == 'spam'") as caught:
        cb.IsotonicCalibrator().fit([0.1, 0.9], ["ham", "spam"])
    assert "pos_label" not in str(caught.value)


@pytest.mark.parametrize(("weight", "warns"), [(1 / 600, True), (0.3, True), (0.5, False)])
def test_weights_that_sum_to_far_less_than_the_rows_warn(table, weight, warns):
    weights, expected = np.full(600, weight), {"small_weights"} if warns else set()
    assert codes(cb.ShrinkageCalibrator().fit, table.bold, table.y, weights) == expected
    wrapper = cb.CalibratedClassifier(GaussianNB())
    assert codes(wrapper.fit, table[["bold"]], table.y, weights) == expected


def test_weights_that_a_design_has_made_small_do_not_warn(table):
    copies = table.loc[table.index.repeat(10)].reset_index(names="person")
    options = {"outcome": "y", "score": "bold", "cost_fp": 1, "cost_fn": 1, "cluster": "person"}
    assert codes(cb.fit_rule, copies, **options) == set()
