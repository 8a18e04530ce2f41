import pickle

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import calibridge as cb
from calibridge._metrics.metric_table import METRICS
from tests.helpers.classifiers import WEIGHTS, X, y


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize("metric", sorted(set(METRICS) - {"uncertainty", "ece_chapter"}))
def test_every_scorer_prefers_the_true_probabilities(metric):
    generator = np.random.default_rng(0)
    logits = generator.normal(size=(5000, 2)) * [1.5, 1]
    labels = np.where(generator.random(5000) < expit(logits[:, 0]), "spam", "ham")
    scorer, scores = pickle.loads(pickle.dumps(cb.metric_scorer(metric))), []
    for slopes, shift in ([1, 0], 0), ([3, 3], 2), ([0.3, 0.1], -1):
        model = LogisticRegression().fit(logits, labels)
        model.coef_[:], model.intercept_[:] = slopes, shift
        scores.append(scorer(model, logits, labels))
    assert scores[0] > max(scores[1:])


def test_a_scorer_takes_weights_and_either_event():
    model = GaussianNB().fit(X, y)
    p = model.predict_proba(X)[:, 0]
    found = cb.metric_scorer("observed_expected", pos_label=0)(model, X, y, sample_weight=WEIGHTS)
    assert found == pytest.approx(-abs(WEIGHTS @ (1 - y) / (WEIGHTS @ p) - 1))


def test_a_scorer_tunes_a_calibrator():
    p, scorer = expit(X[:, 0]), cb.metric_scorer("brier", response_method="predict")
    fitted = cb.PlattCalibrator().fit(p, y)
    assert scorer(fitted, p, y) == pytest.approx(-np.mean((fitted.predict(p) - y) ** 2))
