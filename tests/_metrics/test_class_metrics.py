import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import calibridge as cb
from tests.helpers.classes import drawn

P, Y, _ = drawn(classes=4, fault=lambda z: 2 * z)


def test_by_hand():
    p = [[0.7, 0.2, 0.1], [0.6, 0.3, 0.1], [0.1, 0.1, 0.8], [0.3, 0.4, 0.3]]
    found = cb.calibration_metrics([*"abcb"], p, n_bins=2)
    assert found.to_dict() == pytest.approx(
        {
            "brier": (0.14 + 0.86 + 0.06 + 0.54) / 4,
            "log_loss": -np.log(0.7 * 0.3 * 0.8 * 0.4) / 4,
            "accuracy": 0.75,
            "overconfidence": 2.5 / 4 - 0.75,
            "top_label_ece": (abs(2.1 - 2) + abs(0.4 - 1)) / 4,
            "classwise_ece": ((0.3 + 0.4) + 1.0 + (0.5 + 0.2)) / 4 / 3,
        }
    )


@pytest.mark.parametrize("option", ["sample_weight", "sampling_weight"])
def test_they_equal_scikit_learns(option):
    weights = np.arange(len(Y)) % 4
    found = cb.calibration_metrics(Y, P, **{option: weights})
    assert found["brier"] == pytest.approx(metrics.brier_score_loss(Y, P, sample_weight=weights))
    assert found["log_loss"] == pytest.approx(metrics.log_loss(Y, P, sample_weight=weights))
    right = metrics.accuracy_score(Y, P.argmax(axis=1), sample_weight=weights)
    assert found["accuracy"] == pytest.approx(right)


def test_two_columns_need_their_classes():
    p = [[0.9, 0.1], [0.4, 0.6]]
    with pytest.raises(cb.InputError, match="pass column"):
        cb.calibration_metrics([0, 1], p)
    found = cb.calibration_metrics([0, 1], p, classes=[0, 1], metrics="brier")
    assert found.item() == pytest.approx(0.01 + 0.16)


def test_a_sure_mistake_is_mentioned():
    with pytest.warns(cb.CalibrationWarning, match="infinite"):
        cb.calibration_metrics([0, 1, 1], np.eye(3), metrics="log_loss")


@pytest.mark.parametrize(
    "options", [{"pos_label": 0}, {"follow_up": Y}, {"censoring": "score"}, {"metrics": "auc"}]
)
def test_what_needs_an_event_is_refused_by_name(options):
    with pytest.raises(cb.InputError, match=next(iter(options)).removesuffix("s")):
        cb.calibration_metrics(Y, P, **options)


def test_a_scorer_takes_them():
    model = LogisticRegression().fit(P, Y + 1)
    assert cb.metric_scorer("accuracy")(model, P, Y + 1) == pytest.approx(model.score(P, Y + 1))
    some = P[Y < 2], Y[Y < 2] + 1
    with pytest.raises(cb.InputError, match="lack a class"):
        cb.metric_scorer("log_loss")(model, *some)
    loss = metrics.log_loss(some[1], model.predict_proba(some[0]), labels=model.classes_)
    scorer = cb.metric_scorer("log_loss", classes=model.classes_)
    assert scorer(model, *some) == pytest.approx(-loss)


def test_the_top_label_of_two_columns():
    y, p = [0, 1, 1, 0], np.array([0.15, 0.15, 0.75, 0.35])
    # Confidences of 0.85 twice, 0.75 and 0.65, of which one 0.85 is wrong.
    expected = (2 * 0.35 + 0.25 + 0.35) / 4
    found = cb.calibration_metrics(y, np.c_[1 - p, p], metrics="top_label_ece")
    assert found.item() == pytest.approx(expected)
    with pytest.raises(cb.InputError, match="a score for each class"):
        cb.calibration_metrics(y, p, metrics="top_label_ece")
