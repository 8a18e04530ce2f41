import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import calibridge as cb
from tests.helpers.contests import run, run_small


class Fussy(IsotonicRegression):
    def fit(self, X, y):
        if len(X) < 200:
            raise RuntimeError("too few for me")
        return super().fit(X, y)


def test_a_failing_arm_or_model_is_reported(table):
    estimators = {"fine": GaussianNB(), "broken": GaussianNB(var_smoothing=-1)}
    with pytest.warns(cb.CalibrationWarning, match="failed 3 times on 'broken'"):
        result = run(table, estimators=estimators)
    assert result.costs.cost.isna().equals(result.costs.family == "broken")
    with pytest.warns(cb.CalibrationWarning, match="Fussy_tstar failed 3 times.*too few for me"):
        result = run(table, score="good", calibrators=Fussy(out_of_bounds="clip"))
    costs = result.costs.set_index("rule")
    assert costs.cost["Fussy_tstar"].isna().tolist() == [True, False, False] * 3
    assert "failed" in set(result.contrasts.verdict)


def test_a_family_keeps_its_best_configuration(table):
    blind, good = DummyClassifier(), LogisticRegression()
    result = run(table, estimators={"both": [blind, good, blind], "good": good})
    auc = result.diagnostics.pivot(index="seed", columns="family", values="auc")
    assert auc["both"].tolist() == auc["good"].tolist()


class Spy(GaussianNB):
    fits = []  # noqa: RUF012

    def fit(self, X, y, sample_weight=None):
        Spy.fits.append((X, sample_weight))
        return super().fit(X, y, sample_weight)


@pytest.mark.parametrize("design", [{"cluster": "id"}, {"date": "id"}])
def test_design_columns_are_not_features_and_models_are_weighted(table, design):
    Spy.fits.clear()
    rows = table[["y", "good"]].assign(id=np.arange(600) // 4, w=1 + table.y)
    result = run_small(rows, estimators=Spy(), sampling_weight="w", size=50, **design)
    assert result.costs.cost.notna().all()
    assert [(X.shape[1], w.max() / w.min()) for X, w in Spy.fits] == [(1, pytest.approx(2))] * 3


class Margins(ClassifierMixin, BaseEstimator):
    def __init__(self, factor=1.0):
        self.factor = factor

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X):
        return self.factor * np.asarray(X)[:, 0]


def test_huge_margins_keep_their_order_and_ordinary_ones_their_sigmoid():
    draw = np.random.default_rng(3)
    x = draw.normal(0, 1.5, 1500)
    rows = pd.DataFrame({"x": x, "y": draw.random(1500) < expit(x)})

    class Probabilities(Margins):
        def predict_proba(self, X):
            return expit(np.outer(self.decision_function(X), [-1, 1]))

    models = {"plain": Margins(), "huge": Margins(1e6), "sigmoid": Probabilities()}
    found = cb.run_contest(
        rows, outcome="y", estimators=models, cost_ratio=10, seeds=2, size=300, n_jobs=1
    )
    means = found.diagnostics.groupby("family").mean(numeric_only=True)
    assert means.loc["huge", "auc"] == pytest.approx(means.loc["plain", "auc"], abs=1e-12)
    assert means.loc["plain", "brier"] == pytest.approx(means.loc["sigmoid", "brier"], abs=1e-12)


class Falling(ClassifierMixin, BaseEstimator):
    """Naive Bayes, with its classes and its columns in falling order."""

    def fit(self, X, y):
        self.inner_, self.classes_ = GaussianNB().fit(X, y), np.array([1, 0])
        return self

    def predict_proba(self, X):
        return self.inner_.predict_proba(X)[:, ::-1]


def test_a_models_classes_need_not_be_sorted(table):
    costs = run(table, estimators={"rising": GaussianNB(), "falling": Falling()}).costs
    rising, falling = (costs.cost[costs.family == name].tolist() for name in ("rising", "falling"))
    assert falling == rising
