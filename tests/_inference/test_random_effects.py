from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit

from calibridge._findings.findings import by_group
from calibridge._inference.likelihoods import Cells, Ratios, Shares, intercepts
from calibridge._inference.random_effects import marginal, pool
from tests.helpers.diagnoses import diagnosis
from tests.reference import FOLDER

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
METAFOR = pd.read_csv(FOLDER / "metafor_answers.csv", index_col=0)
LME4 = pd.read_csv(FOLDER / "lme4_answers.csv", index_col=0)


@dataclass
class Normal:
    values: np.ndarray
    errors: np.ndarray

    def __len__(self):
        return len(self.values)

    def __call__(self, thetas):
        return -(((thetas - self.values[:, None]) / self.errors[:, None]) ** 2) / 2

    def moments(self, theta):
        return self.errors**-2, np.zeros(len(self))


@pytest.mark.parametrize("name", METAFOR.index)
def test_normal_likelihoods_are_pooled_as_by_metafor(name):
    found = diagnosis(pd.read_csv(FOLDER / "centres.csv"), group="centre", metrics=name)
    values, errors = by_group(found.metrics)[["value", "standard_error"]].to_numpy().T
    back = np.positive
    if name == "observed_expected":
        values, errors, back = np.log(values), errors / values, np.exp
    elif name == "auc":
        values, errors, back = logit(values), errors / (values * (1 - values)), expit
    pooled = pool(Normal(values, errors))
    table = pd.Series(pooled._asdict())
    table = back(table).mask(table.index.isin(["tau", "p_value"]), table)
    assert list(table.index) == list(METAFOR)
    expected = METAFOR.loc[name].copy()
    if expected.p_value > 0.05:
        # R's qchisq(0.95, 8) and qnorm(0.975); the mean's error is from metafor's qt(0.975, 8).
        w, error = errors**-2, (pooled.upper - pooled.value) / 2.30600413520417
        unseen = (15.5073130558655 - 8) / (w.sum() - w @ w / w.sum())
        reach = 1.95996398454005 * np.hypot(error, unseen**0.5) * np.array([-1, 1])
        ends, theirs = back(pooled.value + reach), expected.filter(like="prediction")
        assert ends[0] < theirs.iloc[0] < theirs.iloc[1] < ends[1]
        expected[theirs.index] = ends
    assert_allclose(table, expected, atol=1e-7)


@pytest.mark.parametrize("name", LME4.index)
def test_the_marginal_likelihood_peaks_where_lme4_finds_it(name):
    n, p, y = pd.read_csv(FOLDER / "centre_counts.csv")[["n", "p", "y"]].to_numpy().T
    is_ratio = name == "observed_expected"
    groups = Ratios(y / n, n, p) if is_ratio else intercepts(Cells(np.arange(10), logit(p), n, y))
    mean, tau = LME4.loc[name, ["ml_mean", "ml_tau"]]
    scores, weights = marginal(groups, mean, tau)
    # Newton's steps in the mean and in τ², which are within the error of lme4's nine nodes.
    assert abs(scores.sum() / weights.sum()) < 1e-3
    assert abs((scores**2 - weights).sum() / (weights @ weights)) < 1e-3


def test_the_test_is_pearsons_scaled_for_few_events():
    # Each expects 2 of 100: X² = 8 / 1.96, kurtosis (1 - 6 pq) / 1.96, and so a scale of 1.2251.
    found = pool(Shares(np.array([0, 0.02, 0.04]), np.full(3, 100.0)))
    assert found.p_value == pytest.approx(0.1393396, abs=1e-6)  # R's pchisq(X² / scale, 2 / scale)


@pytest.mark.parametrize("share", [0, 1])
def test_outcomes_that_are_all_alike_bound_no_mean(share):
    counts = np.full(4, float(share)), np.full(4, 30.0)
    assert pool(Shares(*counts)) is None
    assert pool(Ratios(*counts, np.full(4, 0.2))) is None
