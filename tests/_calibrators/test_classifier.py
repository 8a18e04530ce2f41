import pickle

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    GroupKFold,
    KFold,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    check_cv,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import calibridge as cb
from tests.helpers.classifiers import WEIGHTS, X, y
from tests.helpers.inputs import P

SPLITTERS = [
    TimeSeriesSplit(3),
    ShuffleSplit(3, test_size=0.3, random_state=0),
    RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0),
    [(list(range(250)), list(range(250, 400)))],
]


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


@pytest.mark.parametrize("cv", SPLITTERS)
def test_an_ensemble_equals_scikit_learns(cv):
    peer = CalibratedClassifierCV(GaussianNB(), method="isotonic", cv=cv).fit(X, y, WEIGHTS)
    ours = cb.CalibratedClassifier(GaussianNB(), calibrator="isotonic", cv=cv, ensemble="auto")
    ours = pickle.loads(pickle.dumps(ours.fit(X, y, WEIGHTS)))
    assert_allclose(ours.predict_proba(X), peer.predict_proba(X), atol=1e-12)
    assert not hasattr(ours.set_params(ensemble=False).fit(X, y), "calibrated_classifiers_")


@pytest.mark.parametrize("cv", SPLITTERS)
def test_splits_need_not_partition_the_rows(cv):
    splits = list(check_cv(cv).split(X, y))
    held = np.concatenate([test for _, test in splits])
    scores = [GaussianNB().fit(X[a], y[a]).predict_proba(X[b])[:, 1] for a, b in splits]
    peer = IsotonicRegression(out_of_bounds="clip")
    peer.fit(np.concatenate(scores), y[held], 1 / np.bincount(held)[held])
    ours = cb.CalibratedClassifier(GaussianNB(), calibrator="isotonic", cv=iter(splits)).fit(X, y)
    expected = peer.predict(GaussianNB().fit(X, y).predict_proba(X)[:, 1])
    assert_allclose(ours.predict_proba(X)[:, 1], expected, atol=1e-12)


def test_repeated_splits_are_no_further_evidence():
    splits = list(check_cv(3).split(X, y))
    once = cb.CalibratedClassifier(GaussianNB(), cv=splits).fit(X, y)
    with parallel_config("threading"):
        often = cb.CalibratedClassifier(GaussianNB(), cv=splits * 4, n_jobs=2).fit(X, y)
    assert_allclose(often.predict_proba(X), once.predict_proba(X), atol=1e-9)


def test_further_arguments_reach_the_estimator():
    pipeline, given = make_pipeline(GaussianNB()), {"gaussiannb__sample_weight": list(WEIGHTS)}
    model = cb.CalibratedClassifier(pipeline).fit(X, y, **given)
    assert_allclose(model.estimator_[0].theta_, GaussianNB().fit(X, y, WEIGHTS).theta_)
    with pytest.raises(cb.InputError, match="gaussiannb__sample_weight"):
        cb.CalibratedClassifier(FrozenEstimator(model.estimator_)).fit(X, y, **given)


@pytest.mark.parametrize("wanted", [True, False])
def test_metadata_routing(wanted):
    given = {"sample_weight": WEIGHTS, "groups": np.arange(400) // 10}
    with config_context(enable_metadata_routing=True):
        inner = GaussianNB().set_fit_request(sample_weight=wanted)
        options = {"cv": GroupKFold(3), "ensemble": True}
        peer = CalibratedClassifierCV(inner, method="isotonic", **options).fit(X, y, **given)
        ours = cb.CalibratedClassifier(inner, calibrator="isotonic", **options)
        scorer = cb.metric_scorer("brier").set_score_request(sample_weight=True)
        search = GridSearchCV(ours.set_fit_request(sample_weight=True), {}, scoring=scorer, cv=2)
        assert_allclose(
            search.fit(X, y, **given).predict_proba(X), peer.predict_proba(X), atol=1e-12
        )
        frozen = FrozenEstimator(GaussianNB().fit(X, y))
        cb.CalibratedClassifier(frozen, ensemble=wanted).fit(X, y, WEIGHTS)


def test_a_precomputed_kernel():
    plain = cb.CalibratedClassifier(SVC(kernel="linear", tol=1e-9)).fit(X, y)
    kernel = cb.CalibratedClassifier(SVC(kernel="precomputed", tol=1e-9)).fit(X @ X.T, y)
    assert_allclose(kernel.predict_proba(X @ X.T), plain.predict_proba(X), atol=1e-4)


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_weights_reach_the_model_of_a_search(in_pipeline):
    model, grid = DummyClassifier(), {"strategy": ["prior"]}
    if in_pipeline:
        model, grid = make_pipeline(model), {"dummyclassifier__strategy": ["prior"]}
    y, search = np.array([0, 1] * 30), GridSearchCV(model, grid)
    fitted = cb.CalibratedClassifier(search, calibrator="none").fit(
        y[:, None], y, sample_weight=1 + 2 * y
    )
    assert fitted.estimator_.predict_proba([[0]])[0, 1] == pytest.approx(0.75)


@pytest.mark.parametrize("ensemble", [True, False])
def test_folds_of_rows_sorted_by_class(ensemble):
    model = cb.CalibratedClassifier(LogisticRegression(), cv=KFold(3), ensemble=ensemble)
    with pytest.raises(cb.InputError, match="fold of split 1 lacks a class"):
        model.fit(P[:90], np.repeat([*"abc"], 30))
