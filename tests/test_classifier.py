import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.frozen import FrozenEstimator
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, GroupKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import calibridge as cb

X, y = make_classification(400, 6, flip_y=0.2, random_state=0)


@pytest.mark.filterwarnings("ignore:The least populated class")  # some checks use ten rows
@parametrize_with_checks([cb.CalibratedClassifier(LogisticRegression(tol=1e-10))])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("calibrator", ["isotonic", IsotonicRegression(out_of_bounds="clip")])
@pytest.mark.parametrize("estimator", [GaussianNB(), FrozenEstimator(GaussianNB().fit(X, y))])
def test_it_equals_scikit_learns_wrapper(calibrator, estimator):
    peer = CalibratedClassifierCV(estimator, method="isotonic", ensemble=False).fit(X, y)
    ours = cb.CalibratedClassifier(estimator, calibrator=calibrator).fit(X, y)
    assert_allclose(ours.predict_proba(X), peer.predict_proba(X), atol=1e-12)


def test_prefit_leaves_the_estimator_alone():
    fitted = GaussianNB().fit(X[:200], y[:200])
    model = cb.CalibratedClassifier(fitted, calibrator="none", cv="prefit").fit(X[200:], y[200:])
    assert_allclose(model.predict_proba(X), fitted.predict_proba(X), atol=1e-15)


def test_in_a_pipeline_a_search_and_a_fixed_threshold():
    labels = np.array(["ham", "spam"])[y]
    pipeline = make_pipeline(StandardScaler(), cb.CalibratedClassifier(LinearSVC()))
    options = {"calibratedclassifier__calibrator": ["platt", cb.BetaCalibrator()]}
    best = (
        GridSearchCV(pipeline, options, scoring="neg_log_loss", cv=3).fit(X, labels).best_estimator_
    )
    decided = FixedThresholdClassifier(best, threshold=0.8).fit(X, labels).predict(X)
    assert ((decided == "spam") == (best.predict_proba(X)[:, 1] >= 0.8)).all()


def test_groups_reach_the_splitter():
    groups, splitter = np.arange(400) // 10, GroupKFold(4)
    splits = list(splitter.split(X, y, groups))
    peer = CalibratedClassifierCV(GaussianNB(), method="isotonic", cv=splits, ensemble=False)
    ours = cb.CalibratedClassifier(GaussianNB(), calibrator="isotonic", cv=splitter)
    expected = peer.fit(X, y).predict_proba(X)
    assert_allclose(ours.fit(X, y, groups=groups).predict_proba(X), expected, atol=1e-12)
