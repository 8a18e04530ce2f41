import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss

import calibridge as cb
from tests.helpers.classes import drawn

METHODS = ["shrinkage", "temperature"]
P, Y, _ = drawn(fault=lambda z: 2 * z)


def error(p, true):
    return abs(p - true).mean()


@pytest.mark.parametrize(
    "fault",
    [
        lambda z: 3 * z,
        lambda z: 30 * z,
        lambda z: z / 5,
        lambda z: z + np.array([2, 0, 0, -2]),
        lambda z: z + 0.6 * np.roll(z, 1, axis=1),
    ],
    ids=["over-confident", "saturated", "timid", "biased", "confused"],
)
def test_many_rows_mend_a_fault(fault):
    p, y, true = drawn(5000, 4, fault=fault)
    fitted = cb.MulticlassCalibrator().fit(p, y)
    assert error(fitted.predict(p), true) < error(p, true) / 3


def test_few_rows_do_little_harm_to_a_calibrated_model():
    new, _, true = drawn(5000, 10, seed=99)
    losses = [
        -(true * np.log(cb.MulticlassCalibrator().fit(p, y).predict(new))).sum(axis=1).mean()
        for p, y, _ in (drawn(100, 10, seed=seed) for seed in range(10))
    ]
    assert np.mean(losses) < 1.03 * -(true * np.log(true)).sum(axis=1).mean()


def test_the_temperature_has_the_least_log_loss():
    def loss(temperature):
        return log_loss(Y, softmax(np.log(P) / temperature, axis=1))

    best = minimize_scalar(loss, bounds=(0.5, 5), options={"xatol": 1e-9}).x
    fitted = cb.MulticlassCalibrator("temperature").fit(P, Y)
    assert fitted.temperature_ == pytest.approx(best, rel=1e-6)
    assert not hasattr(cb.MulticlassCalibrator().fit(P, Y), "temperature_")


@pytest.mark.parametrize("method", METHODS)
def test_weights_equal_repeated_rows(method):
    weights = np.arange(len(Y)) % 4
    weighted = cb.MulticlassCalibrator(method).fit(P, Y, weights)
    repeated = cb.MulticlassCalibrator(method).fit(P.repeat(weights, axis=0), Y.repeat(weights))
    assert_allclose(weighted.predict(P), repeated.predict(P), rtol=1e-7)


@pytest.mark.parametrize("method", METHODS)
def test_the_order_of_rows_and_of_classes_plays_no_part(method):
    fitted = cb.MulticlassCalibrator(method).fit(P, Y)
    turned = cb.MulticlassCalibrator(method, [2, 1, 0]).fit(P[::-1, ::-1], Y[::-1])
    assert_allclose(turned.predict(P[:, ::-1])[:, ::-1], fitted.predict(P), rtol=1e-7)


AWKWARD = {
    "a class with no rows": (P[Y > 0][:20], Y[Y > 0][:20], None),
    "one row": (P[:1], Y[:1], None),
    "votes": (np.eye(3)[P.argmax(axis=1)], Y, None),
    "never wrong": (np.eye(3)[Y], Y, None),
    "constant": (np.full((600, 3), 1 / 3), Y, None),
    "float16": (P.astype(np.float16), Y, None),
    "two decimals": (P.round(2), Y, None),
    "huge weights": (P, Y, np.full(600, 1e14)),
    "huge weights, never wrong": (np.eye(3)[Y], Y, np.full(600, 1e14)),
    "two classes": (*drawn(classes=2)[:2], None),
    "40 classes": (*drawn(200, 40)[:2], None),
    "1,000 classes": (*drawn(20, 1000)[:2], None),
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_rows_give_probabilities_above_zero(case, method):
    p, y, weights = AWKWARD[case]
    fitted = cb.MulticlassCalibrator(method).fit(p, y, weights)
    found = fitted.predict(np.vstack([p, np.eye(p.shape[1])[:3]]))
    assert found.min() > 0
    assert_allclose(found.sum(axis=1), 1, rtol=1e-12)


def test_a_start_from_some_rows_ends_at_the_same_fit(monkeypatch):
    whole = cb.MulticlassCalibrator().fit(P, Y).predict(P)
    monkeypatch.setattr("calibridge._numerics.class_fits._MANY_CELLS", 100)
    monkeypatch.setattr("calibridge._numerics.class_fits._ROWS_AT_ONCE", 70)
    assert_allclose(cb.MulticlassCalibrator().fit(P, Y).predict(P), whole, atol=0.01)


def test_a_class_that_was_filtered_out_is_mentioned():
    with pytest.warns(cb.CalibrationWarning, match="No row has the class of column 3"):
        assert cb.MulticlassCalibrator().fit(P[Y < 2], Y[Y < 2]).predict(P).min() > 0
    with pytest.raises(cb.InputError, match="count from 1"):
        cb.MulticlassCalibrator().fit(P[Y < 2], Y[Y < 2] + 1)


def test_labels_find_their_columns():
    expected = cb.MulticlassCalibrator().fit(P, Y).predict(P)
    for labels, p, classes in [
        (["a", "b", "c"], P, None),
        ([1, 2, 3], P, None),
        (["z", "a", "m"], pd.DataFrame(P, columns=[*"zam"]), None),
        (["z", "Z", "m"], P, ["z", "Z", "m"]),
    ]:
        fitted = cb.MulticlassCalibrator(classes=classes).fit(p, np.take(labels, Y))
        assert fitted.classes_.tolist() == labels
        assert_allclose(fitted.predict(p), expected, rtol=1e-9)


def test_it_is_an_estimator():
    fitted = cb.MulticlassCalibrator("temperature", [0, 1, 2]).fit(P, Y)
    assert (pickle.loads(pickle.dumps(fitted)).transform(P) == fitted.predict(P)).all()
    with pytest.raises(NotFittedError):
        clone(fitted).predict(P)
    with pytest.raises(cb.InputError, match="2 columns, for 3 classes"):
        fitted.predict([[0.5, 0.5]])
    with pytest.raises(cb.InputError, match="method must be one of shrinkage, temperature"):
        cb.MulticlassCalibrator("platt").fit(P, Y)
    with pytest.raises(cb.InputError, match="at most 2,000 classes"):
        cb.MulticlassCalibrator().fit(np.eye(2001)[:2], [0, 1])


def test_a_frames_columns_must_keep_their_order():
    frame = pd.DataFrame(P).add_prefix("p_")
    fitted = cb.MulticlassCalibrator().fit(frame, Y).set_output(transform="pandas")
    assert list(fitted.transform(frame)) == list(frame)
    assert_allclose(fitted.transform(frame), cb.MulticlassCalibrator().fit(P, Y).predict(P))
    with pytest.raises(cb.InputError, match="'p_0' was column 1, and is now column 2"):
        fitted.predict(frame.rename(columns={"p_0": "other", "p_1": "p_0"}))
    assert not hasattr(fitted.fit(P, Y), "feature_names_in_")
