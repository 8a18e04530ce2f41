import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.datasets import make_classification
from sklearn.linear_model import Perceptron, SGDClassifier
from sklearn.metrics import roc_auc_score

import calibridge as cb
from tests.helpers.classifiers import X, y


@pytest.mark.parametrize("calibrator", ["shrinkage", "platt", "beta"])
@pytest.mark.parametrize(
    ("estimator", "scale"),
    [
        (Perceptron(), 30),
        (SGDClassifier(random_state=0), 30),
        (SGDClassifier(loss="log_loss", random_state=0), 30),
        (SGDClassifier(loss="modified_huber", random_state=0), 30),
        (Perceptron(fit_intercept=False), 1e-9),
        (Perceptron(), 1e20),
    ],
)
def test_margins_of_any_scale_keep_their_auc(estimator, scale, calibrator):
    rows, labels = make_classification(2000, 6, flip_y=0.1, random_state=0)
    rows *= scale
    model = cb.CalibratedClassifier(estimator, calibrator=calibrator).fit(rows[::2], labels[::2])
    own = roc_auc_score(labels[1::2], model.estimator_.decision_function(rows[1::2]))
    found = model.predict_proba(rows[1::2])[:, 1]
    assert roc_auc_score(labels[1::2], found) == pytest.approx(own, abs=1e-9)
    assert np.mean((found - labels[1::2]) ** 2) < 0.24


def test_ordinary_margins_go_through_the_logistic_function():
    model = cb.CalibratedClassifier(calibrator="none").fit(X, y)
    assert_allclose(model.predict_proba(X)[:, 1], expit(model.estimator_.decision_function(X)))
