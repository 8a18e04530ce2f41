from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import calibridge as cb
from tests.helpers.validation import statuses_of

pytestmark = pytest.mark.r
DRAW = np.random.RandomState(3)
TABLE = pd.DataFrame({"x": DRAW.rand(300).round(2), "n": DRAW.poisson(9, 300), "tenth": 0.1})
TABLE["z"] = TABLE.x + DRAW.normal(0, 0.3, 300)
TABLE[["a", "b"]] = DRAW.normal([0.55, 0.5], 0.1, (300, 2)).round(1)
TABLE["y"] = (TABLE.z > 0.5).astype(int)


def residuals(data):
    design = np.column_stack([np.ones(len(data)), data.x])
    return data.z - design @ np.linalg.pinv(design) @ data.z


def above(data, is_counted):
    return stats.binom.sf(is_counted.sum() - 1, len(data), 0.1)


def test_small_numbers_must_keep_their_digits():
    chi = "pchisq(sum(data$x), 3, lower.tail = FALSE)"
    assert (TABLE.x == 0.5).any()
    cut = "pbinom(sum(data$x >= 0.5) - 1, nrow(data), 0.1, lower.tail = FALSE)"
    coded = "1e-12 * sum(data$x[data$y == 1])"
    ranks = "wilcox.test(data$a, data$b, paired = TRUE, digits.rank = Inf)$p.value"
    right = {
        chi: lambda data: stats.chi2.sf(data.x.sum(), 3),
        cut: lambda data: above(data, data.x >= 0.5),
        coded: lambda data: 1e-12 * data.x[data.y == 1].sum(),
        ranks: lambda data: stats.wilcoxon(data.a, data.b, correction=True).pvalue,
        "c(0.5, 1e-300)": lambda data: [0.5, 1e-300],
        "1e-320": lambda data: 0,  # beyond the range in which a double has all its digits
    }
    wrong = {
        chi: lambda data: stats.chi2.sf(data.x.sum(), 4),
        f"({chi})": lambda data: 1 - stats.chi2.cdf(data.x.sum(), 3),
        # These three jump when the inputs are nudged, and a jump is no round-off.
        cut: lambda data: above(data, data.x > 0.5),
        coded: lambda data: 1e-12 * data.x[data.y == 0].sum(),
        ranks: lambda data: stats.wilcoxon(data.a, data.b, correction=False).pvalue,
        "c(0.5, 1e-300)": lambda data: [0.5, 1e-9],
        "0": lambda data: 1e-17 * data.x.mean(),
        "mean(data$x - mean(data$x))": lambda data: 1e-12,
        "c(sum(data$x - mean(data$x)), 1e-20)": lambda data: [(data.x - data.x.mean()).sum(), 0],
    }
    assert statuses_of(TABLE, right) == dict.fromkeys(right, "pass")
    assert statuses_of(TABLE, wrong) == dict.fromkeys(wrong, "mismatch")


NEAR_MEAN = TABLE.z.mean() - 1e-11
NOISE = {
    "sum(data$x - mean(data$x))": lambda data: (data.x - data.x.mean()).sum(),
    "sum(data$n - mean(data$n))": lambda data: (data.n - data.n.mean()).sum(),
    "sum(residuals(lm(z ~ x, data)))": lambda data: residuals(data).sum(),
    "mean(data$z - mean(data$z))": lambda data: 0,
    "sd(data$tenth)": lambda data: np.std(data.tenth.to_numpy()),
    "sum(data$z) - sum(rev(data$z))": lambda data: (
        data.z.sum() - (data.z / 7).cumsum().iloc[-1] * 7
    ),
    f"mean(data$z) - {NEAR_MEAN}": lambda data: (data.z - NEAR_MEAN).mean(),
    "abs(mean(data$x - mean(data$x)))": lambda data: abs((data.x - data.x.mean()).mean()),
}


def test_round_off_passes_and_the_report_says_so():
    result = cb.validate(TABLE, pairs=NOISE | {"mean(data$x)": lambda data: data.x.mean()})
    assert result.passed
    assert (result.checks.round_off > 0).tolist() == [True] * len(NOISE) + [False]
    assert "8 comparisons passed only by an allowance" in " ".join(str(result).split())
    assert "round-off" not in str(cb.validate(TABLE, pairs={"nrow(data)": len}))


def test_calibridges_own_metrics_keep_absolute_gaps():
    rows = {"y": [0, 1], "p": [1e-6, 1 - 1e-6]}  # a Brier score of 1e-12
    pairs = {"5e-11": "brier", "6e-11": cb.brier_score, "7e-11": lambda y, p: cb.brier_score(y, p)}
    found = cb.validate(rows, outcome="y", score="p", pairs=pairs).checks
    assert found.status.tolist() == ["pass", "pass", "mismatch"]


@pytest.mark.usefixtures("run")
def test_r_is_nudged_no_more_once_it_is_lost():
    code = "if (any(data$n %% 1 > 0)) {cat('x', file = 'lost', append = TRUE); quit()}; 0"
    assert statuses_of(TABLE, {code: lambda data: 1e-9}) == {code: "mismatch"}
    assert Path("lost").read_text() == "x"
