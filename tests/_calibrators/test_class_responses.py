import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from packaging.version import Version
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import calibridge as cb

ALL_X, ALL_Y = make_classification(2400, 8, n_informative=4, n_classes=4, random_state=0)
X, NEW, y, NEW_Y = ALL_X[:400], ALL_X[400:], ALL_Y[:400], ALL_Y[400:]


@pytest.mark.parametrize("method", ["isotonic", "temperature"])
@pytest.mark.parametrize("ensemble", [False, True])
def test_it_equals_scikit_learns_wrapper(method, ensemble):
    if method == "temperature" and Version(sklearn.__version__) < Version("1.10"):
        pytest.skip("Before 1.10, scikit-learn's temperature scaling took zeros otherwise")
    for model in (GaussianNB(), KNeighborsClassifier(20)):
        peer = CalibratedClassifierCV(model, method=method, ensemble=ensemble).fit(X, y)
        ours = cb.CalibratedClassifier(model, calibrator=method, ensemble=ensemble).fit(X, y)
        assert_allclose(ours.predict_proba(NEW), peer.predict_proba(NEW), atol=1e-7)


class Scaled(RidgeClassifier):
    def decision_function(self, X):
        return 1e6 * super().decision_function(X)


def test_margins_of_any_scale_are_as_good_as_probabilities():
    small, large = (
        cb.CalibratedClassifier(model).fit(X, y).predict_proba(NEW)
        for model in (RidgeClassifier(), Scaled())
    )
    assert_allclose(small, large, atol=1e-8)
    logistic = LogisticRegression().fit(X, y).predict_proba(NEW)
    assert log_loss(NEW_Y, small) < 1.03 * log_loss(NEW_Y, logistic)


class Backwards(ClassifierMixin, BaseEstimator):
    """Its classes fall, and its columns with them."""

    def __init__(self, method="predict_proba"):
        self.method = method

    def fit(self, X, y):
        self.inner_ = LogisticRegression().fit(X, -y)
        self.classes_ = -self.inner_.classes_
        setattr(self, self.method, getattr(self.inner_, self.method))
        return self


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("method", ["predict_proba", "decision_function"])
def test_a_models_classes_need_not_be_sorted(classes, method):
    labels, found = y % classes, []
    for sign in (1, -1):
        model = Backwards(method).fit(X, labels)
        if sign < 0:
            model.inner_.fit(X, labels)
            model.classes_ = model.inner_.classes_
        found.append(cb.CalibratedClassifier(model, cv="prefit").fit(X, labels).predict_proba(NEW))
    assert_allclose(*found, atol=1e-6)


@pytest.mark.parametrize("model", [GaussianNB(), RidgeClassifier()])
def test_a_class_may_be_absent_from_a_split_or_from_the_calibration(model):
    rare = np.where(np.arange(400) < 2, 9, y % 2)
    found = cb.CalibratedClassifier(model, cv=KFold(4)).fit(X, rare).predict_proba(NEW)
    assert 0 < found[:, 2].mean() < 0.05
    frozen = cb.CalibratedClassifier(FrozenEstimator(model.fit(X, y)))
    assert frozen.fit(X[y < 2][:20], y[y < 2][:20]).predict_proba(X).shape == (400, 4)


def test_refusals():
    by_pair = GridSearchCV(make_pipeline(SVC(decision_function_shape="ovo")), {}, cv=2)
    with pytest.raises(cb.InputError, match="each pair"):
        cb.CalibratedClassifier(by_pair).fit(X, y % 3)
    with pytest.raises(cb.InputError, match="leave its own unset"):
        cb.CalibratedClassifier(calibrator=cb.MulticlassCalibrator(classes=[3, 2, 1, 0])).fit(X, y)


def test_a_stored_wrapper_reads_the_column_that_it_was_fitted_to():
    # As an earlier release stored it: Platt's slope has made up for the wrong column.
    model, stored = Backwards().fit(X, y % 2), cb.CalibratedClassifier()
    platt = cb.PlattCalibrator().fit(model.predict_proba(X)[:, 1], y % 2)
    fitted = {"estimator_": model, "calibrator_": platt, "classes_": np.arange(2)}
    stored.__setstate__(vars(stored) | fitted | {"_margin_scale": None})
    assert_allclose(stored.predict_proba(X)[:, 1], platt.predict(model.predict_proba(X)[:, 1]))
