import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import calibridge as cb
from tests.helpers.classes import drawn

P, Y, _ = drawn(classes=4)


@pytest.mark.parametrize(
    ("p", "words"),
    [
        (np.log(P), "log-probabilities"),
        (np.log(P) + 2, "logits"),
        (np.where(P > 0.5, np.inf, P), "logits"),
        (100 * P, "percentages"),
        (P[:, :3], "600 sum to another number.*column missing"),
        (np.column_stack([P, P[:, 0]]), "extra column"),
        (drawn(classes=400)[0].round(2), "look rounded"),
        (P.T, "transposing"),
        (np.where(P > 0.9, np.nan, P), "missing values"),
        (np.ma.masked_greater(P, 0.9), "missing values"),
        (P[:, 0], "a column for each class"),
        ([["a", "b"]], "matrix of numbers"),
        (P[:5], "lengths differ"),
    ],
)
def test_a_bad_matrix_has_its_likely_cause_named(p, words):
    with pytest.raises(cb.InputError, match=words):
        cb.MulticlassCalibrator().fit(p, Y)


@pytest.mark.parametrize(
    ("y", "classes", "words"),
    [
        (np.take([*"abcc"], Y), None, "3 labels, but there are 4 columns. Name"),
        (np.arange(600) % 5, None, "5 labels, but there are 4 columns. Is one missing"),
        (Y, [0, 1, 2, 7], "none of the classes, such as 3"),
        (Y, [0, 1, 2], "3 classes .*4 columns"),
        (Y, [0, 1, 2, "2.0"], "'2' twice"),
        (Y, {0, 1, 2, 3}, "in the order of the columns"),
        (Y, "abcd", "two or more labels"),
        (np.where(Y, Y, np.nan), None, "missing values"),
    ],
)
def test_bad_labels_are_refused(y, classes, words):
    with pytest.raises(cb.InputError, match=words):
        cb.MulticlassCalibrator(classes=classes).fit(P, y)


def test_columns_in_another_order_are_noticed():
    with pytest.warns(cb.CalibrationWarning, match="class 1 .* order of the columns"):
        cb.calibration_metrics(Y, P[:, [0, 2, 1, 3]])
    frame, labels = pd.DataFrame(P, columns=[*"dcba"]), np.take([*"dcba"], Y)
    with pytest.raises(cb.InputError, match="another order"):
        cb.calibration_metrics(labels, frame, classes=[*"abcd"])
    with pytest.raises(cb.InputError, match="another order"):
        cb.MulticlassCalibrator().fit(frame, labels).predict(frame[[*"abcd"]])


def test_several_labels_to_a_row():
    with pytest.raises(cb.InputError, match="Judge each label alone"):
        cb.calibration_metrics([[1, 1, 0], [0, 0, 1]], [[0.9, 0.8, 0.1], [0.2, 0.1, 0.7]])


def test_rounding_may_do_what_it_can_and_no_more():
    p = softmax(np.random.default_rng(1).normal(size=(3000, 10)), axis=1).round(2)
    assert p.sum(axis=1).min() < 0.975
    assert cb.calibration_metrics(p.argmax(axis=1), p)["accuracy"] == 1
    p[0] = [0.1] * 9 + [0.04]
    with pytest.raises(cb.InputError, match="1 row of 3,000 sums"):
        cb.calibration_metrics(p.argmax(axis=1), p)


def test_too_many_classes_are_refused_before_the_table_is_read():
    names = list(map(str, range(10_001)))
    with pytest.raises(cb.InputError, match="10,001 classes"):
        cb.diagnose("absent.csv", outcome="y", score=names, classes=names)
