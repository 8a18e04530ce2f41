"""Each short cut on many rows gives the answer of the plain way."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from scipy.stats import spearmanr
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import train_test_split

import calibridge as cb
from calibridge._contest import arms, contrasts, scoring
from calibridge._numerics import knot_maps, logistic, maps
from calibridge._numerics.confusion import cost_per_row
from calibridge._numerics.crossings import mapped_for
from calibridge._numerics.sorted_scores import sort_scores
from calibridge._rows.rows import Rows
from calibridge._rows.stratified_split import split_in_two


def test_splits_hold_the_rows_of_scikit_learn_in_their_order():
    draw = np.random.default_rng(0)
    for seed in range(300):
        others, events = draw.integers(10, 80, 2)
        y = draw.permutation(np.repeat([0, 1], [others, events if seed % 3 else others]))
        share = (0.5, 0.45, 0.15 / 0.55)[seed // 100]
        wanted = train_test_split(
            np.arange(len(y)), train_size=share, stratify=y, random_state=seed
        )
        assert [*map(list, split_in_two(y, share, seed))] == [*map(list, wanted)]


@pytest.mark.parametrize("decimals", [1, 3, 15])
def test_pooled_runs_cost_what_single_rows_do(decimals):
    draw = np.random.default_rng(decimals)
    s, y = draw.random(20_000).round(decimals), draw.integers(2, size=20_000).astype(np.int8)
    view = sort_scores(s, y)
    for _ in range(15):
        knots, values = np.sort(draw.uniform(0.2, 0.8, 8)), draw.random(8).round(1)
        steps = knot_maps.LinearMap(knots, np.sort(values))
        wavy = knot_maps.HermiteMap(knots, values, draw.normal(0, 4, 8), draw.normal(0, 20))
        for fitted in (
            *(
                steps,
                wavy,
                knot_maps.ExtendedLinearMap(knots, values),
                knot_maps.StepMap(knots, values),
            ),
            *(maps.BetaMap(*draw.normal(1, 1, 3), 1e-6), maps.AverageMap((steps, steps))),
        ):
            p = fitted(s)
            # Flat stretches sit on a threshold, and only a few rows reach each peak or trough.
            along = fitted(np.unique(s))
            peaks = along[1:-1][np.diff(np.sign(np.diff(along))) != 0][:20]
            cuts = np.concatenate([values, p[:3], peaks, peaks + 1e-7])
            wanted = [(3 * ((p >= t) > y).sum() + ((p >= t) < y).sum()) / len(y) for t in cuts]
            assert cost_per_row(mapped_for(view, fitted, cuts), cuts, 3).tolist() == wanted
    assert len(mapped_for(view, wavy, np.array([0.55]))) < len(y) / 5


@pytest.mark.parametrize("design", [{}, {"sampling_weight": "w", "cluster": "site"}])
def test_the_contest_costs_what_mapping_every_row_does(design, monkeypatch):
    draw = np.random.default_rng(1)
    s = draw.random(9000)
    rows = pd.DataFrame({"y": draw.random(9000) < 0.4 + 0.3 * np.sin(9 * s), "p": s})
    rows = rows.assign(tied=s.round(2), w=draw.uniform(1, 3, 9000), site=np.arange(9000) // 9)

    def costs():
        options = {"seeds": 2, "size": [100, 4000], "n_jobs": 1, **design}
        return cb.run_contest(rows, outcome="y", score=["p", "tied"], **options).costs

    fast = costs()
    monkeypatch.setattr(arms, "fit_own_map", arms.fit_map)
    monkeypatch.setattr(arms._SortedOnce, "sorted", Rows.sorted)
    monkeypatch.setattr(
        scoring, "mapped_for", lambda v, f, _: sort_scores(f(v.scores), v.events, v.weights)
    )
    pd.testing.assert_frame_equal(fast, costs(), rtol=1e-11, atol=1e-13)


@pytest.mark.parametrize("shape", [(2, 3), (0.5, 60)])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_start_from_cells_reaches_the_maximum_in_two_passes(shape, weighted, monkeypatch):
    draw = np.random.default_rng(2)
    s = draw.beta(*shape, 60_000).clip(1e-6)
    y, w = draw.random(len(s)) < s**1.1, draw.integers(1, 4, len(s)) if weighted else None
    passes, one_pass = [], logistic._Likelihood.gradient_and_information

    def counted(self, coefficients):
        passes.append(len(self.events))
        return one_pass(self, coefficients)

    monkeypatch.setattr(logistic._Likelihood, "gradient_and_information", counted)
    platt = cb.PlattCalibrator(smooth_targets=False).fit(s, y, w)
    assert passes.count(len(s)) <= 2
    glm = sm.GLM(y, sm.add_constant(logit(s)), sm.families.Binomial(), freq_weights=w)
    wanted = glm.fit(tol=1e-10).params
    assert [platt.intercept_, platt.slope_] == pytest.approx(wanted, abs=1e-9)


@pytest.mark.parametrize("gaps", [[1, 3, 2], [1, 2, 3, 4, 5], [5, 2, 2, 3, 0], [1, 2, 2, 1]])
def test_the_trend_is_spearmans(gaps):
    ratios = [1, 2, 5, 10, 20][: len(gaps)]
    keys = dict(zip(["rule_a", "rule_b"], contrasts.PRIMARY, strict=True), family="(pooled)")
    table = pd.DataFrame({"cost_ratio": ratios, "mean_diff": gaps, "size": 9, **keys})
    assert contrasts.trend(table, 9) == pytest.approx(tuple(spearmanr(ratios, gaps)), abs=1e-12)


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
    found = cb.run_contest(rows, outcome="y", estimators=models, seeds=2, size=300, n_jobs=1)
    means = found.diagnostics.groupby("family").mean(numeric_only=True)
    assert means.loc["huge", "auc"] == pytest.approx(means.loc["plain", "auc"], abs=1e-12)
    assert means.loc["plain", "brier"] == pytest.approx(means.loc["sigmoid", "brier"], abs=1e-12)
