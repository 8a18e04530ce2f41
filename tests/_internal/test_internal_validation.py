import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import calibridge as cb
from benchmarks import internal_validation as benchmark
from tests.helpers.rates import at_least
from tests.reference import read_csv

TABLE = read_csv("development_rows.csv")
X, Y = TABLE.drop(columns="y").to_numpy(), TABLE.y.to_numpy()
RMS = read_csv("clinical_answers.csv").query("package == 'rms'")
LOGISTIC = LogisticRegression(solver="newton-cholesky")


def words(result):
    return " ".join(str(result).split())


@pytest.mark.slow
def test_corrected_metrics_and_curve_agree_with_rms():
    found = cb.internal_validation(LOGISTIC, 1000 * X, Y)  # on this scale, no penalty is felt
    assert found.settings.method == "bootstrap"
    expected = RMS[RMS.part == "corrected"].set_index("metric")
    ours = found.metrics.set_index("metric").loc[expected.index]
    assert (abs(ours.value - expected.value) < 3 * expected.error).all()
    assert (abs(ours.optimism) > 5 * expected.error).all()
    assert_allclose(ours.apparent - ours.optimism, ours.value)
    # rms's curve is a lowess, so the two agree only in where they leave the diagonal.
    curve = RMS[RMS.part == "curve"]
    at = curve.metric.astype(float)
    assert_allclose(np.interp(at, found.curve["at"], found.curve.value), curve.value, atol=0.02)


def test_a_learner_that_memorises_is_cross_validated():
    noise, nearest = np.random.default_rng(0).permutation(Y), KNeighborsClassifier(1)
    found = cb.internal_validation(nearest, X, noise, n_resamples=20)
    flattered = cb.internal_validation(nearest, X, noise, n_resamples=20, method="bootstrap")
    auc, of_bootstrap = (r.metrics.set_index("metric").loc["auc"] for r in (found, flattered))
    assert auc.apparent == 1
    assert auc.lower < 0.5 < auc.upper < of_bootstrap.value
    assert "is apt to flatter this learner" in words(found)
    assert "too extreme" in words(found)
    # Its own rows' risks would be their outcomes.
    assert abs(found.stability.risk.corr(pd.Series(noise))) < 0.15


@pytest.mark.slow
def test_a_risks_spread_is_the_delta_methods():
    found = cb.internal_validation(LOGISTIC, X[:, :1], Y, method="cross_validation")
    p, design = found.stability.risk.to_numpy(), np.column_stack([np.ones(len(Y)), X[:, 0]])
    covariance = np.linalg.inv((design.T * p * (1 - p)) @ design)
    errors = p * (1 - p) * np.sqrt((design @ covariance * design).sum(axis=1))
    assert found.stability.mape.mean() == pytest.approx(errors.mean() * np.sqrt(2 / np.pi), rel=0.2)
    widths = found.stability.upper - found.stability.lower
    assert widths.mean() == pytest.approx(2 * 1.96 * errors.mean(), rel=0.25)
    assert "too extreme" not in words(found)
    assert "flatter" not in words(found)
    assert "on average: expect" not in words(found)


def test_risks_that_are_too_high_are_said_to_be():
    weighted = LogisticRegression(class_weight="balanced")
    assert "too high on average" in words(cb.internal_validation(weighted, X, Y, n_resamples=5))


def test_a_linear_model_that_picks_from_noise_is_cross_validated():
    noise = np.random.default_rng(0).normal(size=(100, 300))
    model = make_pipeline(SelectKBest(k=10), LOGISTIC)
    found = cb.internal_validation(model, noise, Y[:100], n_resamples=10)
    auc = found.metrics.set_index("metric").loc["auc"]
    assert found.settings.method == "cross_validation"
    assert auc.lower < 0.5 < auc.upper < auc.apparent


def test_clusters_are_kept_whole_and_repeats_without_them_are_refused():
    table = pd.concat([TABLE.assign(person=TABLE.index)] * 3, ignore_index=True)
    nearest = KNeighborsClassifier(1)
    with pytest.raises(cb.InputError, match="Rows of X recur with the same outcome"):
        cb.internal_validation(nearest, table.drop(columns="person"), "y")
    moved = table.assign(x1=table.x1 + np.arange(900) / 1e4)
    with pytest.raises(cb.InputError, match=r"Column 'person' repeats.*inside the model"):
        cb.internal_validation(nearest, moved, "y")
    with pytest.raises(cb.InputError, match=r"Column '\.imp' numbers imputed copies"):
        cb.internal_validation(nearest, moved.assign(**{".imp": table.index // 300}), "y")
    aucs = [
        cb.internal_validation(nearest, table, "y", cluster=cluster, n_resamples=5).metrics.value[3]
        for cluster in ("person", False)
    ]
    assert aucs[0] < 0.65 < 0.95 < aucs[1]


def test_each_centre_is_predicted_by_the_others_and_pooled_as_in_diagnose(tmp_path):
    site, risks = np.arange(len(Y)) % 5, np.empty(len(Y))
    labels = np.where(Y, "died", "lived")
    for own in (site == k for k in range(5)):
        risks[own] = LOGISTIC.fit(X[~own], Y[~own]).predict_proba(X[own])[:, 1]
    found = cb.internal_validation(LOGISTIC, X, labels, by=site, pos_label="died", n_resamples=5)
    table = {"y": Y, "p": risks, "site": site}
    named = {"outcome": "y", "score": "p", "group": "site", "cluster": "site"}
    expected = cb.diagnose(table, **named).heterogeneity.set_index("metric")
    limits, ours = ["value", "lower", "upper"], found.metrics.set_index("metric")
    assert_allclose(ours.loc[expected.index, limits], expected[limits], atol=1e-4)
    assert ours.value["brier"] == pytest.approx(np.mean((risks - Y) ** 2), abs=1e-6)
    first = found.centres.query("group == '0' and metric == 'auc'").value.item()
    assert first == pytest.approx(roc_auc_score(Y[site == 0], risks[site == 0]))
    assert "centres differ:" not in words(found)
    cb.save_results(found, tmp_path)
    assert {"heterogeneity.csv", "stability.csv"} < {path.name for path in tmp_path.iterdir()}
    assert (tmp_path / "report.html").read_text().count("<img") == 2


def test_the_finding_says_that_centres_differ():
    draw, site = np.random.default_rng(0), np.arange(1200) % 6
    x = draw.normal(size=(1200, 1))
    y = draw.logistic(size=1200) < x[:, 0] + (-1.0) ** site
    said = "But the centres differ: in a new one, the ratio of observed to expected events may be"
    assert said in words(cb.internal_validation(LOGISTIC, x, y, by=site, n_resamples=2))


class Fussy(LogisticRegression):
    def fit(self, X, y):
        if not (X[:, 0] == 9).any():
            raise ValueError("The marked row is missing.")
        return super().fit(X, y)


def test_a_refit_that_fails_is_named():
    marked = np.vstack([np.full(8, 9), X[1:]])
    said = (
        "The refit failed for centre 'a', of 3. The results rest on the others. ValueError: The m"
    )
    with pytest.warns(cb.CalibrationWarning) as caught:
        cb.internal_validation(Fussy(), marked, Y, by=[*"abc"] * 100, n_resamples=80)
    texts = [str(warning.message) for warning in caught]
    assert any(text.startswith("The refit failed for bootstrap samples ") for text in texts)
    assert any(text.startswith(said) for text in texts)
    with pytest.raises(cb.InputError, match="centre 'a', of 2"):
        cb.internal_validation(Fussy(), marked, Y, by=[*"ab"] * 150, n_resamples=80)


@pytest.mark.slow
def test_workers_change_nothing_and_progress_is_shown():
    shown = []

    def progress(done, total, desc):
        shown.append((desc, total))
        return done

    one = cb.internal_validation(LOGISTIC, X, Y, n_resamples=6)
    two = cb.internal_validation(LOGISTIC, X, Y, n_resamples=6, n_jobs=2, progress=progress)
    pd.testing.assert_frame_equal(one.metrics, two.metrics, check_exact=True)
    assert shown == [("Bootstrap samples", 6), ("Folds", 30)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": LinearSVC()}, "with predict_proba"),
        ({"model": LogisticRegression}, "with predict_proba"),
        (
            {"X": X * np.nan},
            "could not be fitted to all the rows. ValueError: Input X contains NaN",
        ),
        ({"by": np.where(Y, np.nan, 1)}, "by has"),
        ({"model": FrozenEstimator(LogisticRegression().fit(X, Y))}, "cannot be refitted"),
        ({"y": Y[1:]}, "lengths"),
        ({"y": np.arange(300) < 3}, "at least 5 independent rows"),
        ({"by": "site"}, "only if X is a pandas frame"),
        ({"by": Y, "method": "bootstrap"}, "method and by cannot be combined"),
        ({"by": np.arange(300) % 2, "cluster": np.arange(300) // 2}, "lies in several centres"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(cb.InputError, match=cause):
        cb.internal_validation(**{"model": LOGISTIC, "X": X, "y": Y} | options)


@pytest.mark.simulation
@pytest.mark.parametrize("case", ["logistic, 6 events a term", "logistic, clustered", "neighbours"])
def test_intervals_hold_the_fitted_models_true_metrics(case):
    assert benchmark.rates(case, 100)[benchmark.METRICS].min() >= at_least(0.95, 100)
