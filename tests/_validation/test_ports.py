"""Wrong ports of the usual kinds fail, and their right twins pass."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import calibridge as cb

pytestmark = pytest.mark.r


def clean_table():
    """It has no ties, no missing values and no empty level, so it hides half of the faults."""
    draw = np.random.RandomState(0)
    table = pd.DataFrame({"x": draw.normal(50, 9, 120), "y": draw.normal(0, 1, 120)})
    table["dose"] = pd.Categorical(draw.choice(["low", "high"], 120), ["low", "high"])
    table["day"] = pd.to_datetime("2024-01-01") + pd.to_timedelta(draw.permutation(120), "D")
    return table.assign(y=table.y + table.x / 5, visits=draw.poisson(3, 120))


def contrast(data, reference):
    means = data.groupby("dose", observed=False).y.mean()
    return means.drop(reference).iloc[0] - means[reference]


def spread_p(data, lost):
    x = data.x.dropna()
    return stats.chi2.sf(((x - x.mean()) ** 2).sum() / 20, len(x) - lost) if len(x) > 1 else None


#: R's code, its right port and its wrong one.
TWINS = {
    "ddof": ("sd(data$x, na.rm = TRUE)", lambda data: data.x.std(), lambda data: np.std(data.x)),
    "quantile type": (
        "unname(quantile(data$x, 0.3, type = 6))",
        lambda data: np.quantile(data.x, 0.3, method="weibull"),
        lambda data: np.quantile(data.x, 0.3),
    ),
    "ties": (
        "rank(data$x, na.last = 'keep')",
        lambda data: data.x.rank(),
        lambda data: data.x.rank(method="first"),
    ),
    "missing values": (
        "mean(data$x)",
        lambda data: data.x.mean(skipna=False),
        lambda data: data.x.mean(),
    ),
    "off by one": (
        "sum(head(data$visits, 3))",
        lambda data: data.visits.iloc[:3].sum(skipna=False),
        lambda data: data.visits.loc[:3].sum(skipna=False),
    ),
    "level order": (
        "unname(diff(tapply(data$y, data$dose, mean, na.rm = TRUE)))",
        lambda data: contrast(data, data.dose.cat.categories[0]),
        lambda data: contrast(data, min(data.dose.cat.categories)),
    ),
    "empty level": (
        "table(data$dose)",
        lambda data: data.dose.value_counts(),
        lambda data: data.groupby("dose", observed=True).size(),
    ),
    "closed side": (
        "sum(data$x > 40 & data$x <= 50, na.rm = TRUE)",
        lambda data: data.x.between(40, 50, "right").sum(),
        lambda data: data.x.between(40, 50, "left").sum(),
    ),
    "degrees of freedom": (
        "x <- na.omit(data$x); stopifnot(length(x) > 1)\n"
        "pchisq(sum((x - mean(x))^2) / 20, length(x) - 1, lower.tail = FALSE)",
        lambda data: spread_p(data, 1),
        lambda data: spread_p(data, 0),
    ),
    "day of the week": (
        "as.POSIXlt(data$day)$wday",
        lambda data: (data.day.dt.day_of_week + 1) % 7,
        lambda data: data.day.dt.day_of_week + 1,
    ),
    "order of groups": (
        "unname(c(tapply(data$y, data$visits, length)))",
        lambda data: data.groupby("visits").size().to_numpy(),
        lambda data: data.groupby("visits", sort=False).size().to_numpy(),
    ),
    "an empty group": (
        "mean(data$y[which(data$dose == 'high')], na.rm = TRUE)",
        lambda data: data.y[data.dose == "high"].mean(),
        lambda data: data.groupby("dose", observed=True).y.mean()["high"],
    ),
}


@pytest.mark.parametrize(("twin", "is_right"), [(1, True), (2, False)], ids=["right", "wrong"])
def test_each_wrong_port_fails_and_its_right_twin_passes(twin, is_right):
    pairs = {sides[0]: cb.Pair(sides[twin], name=fault) for fault, sides in TWINS.items()}
    result = cb.validate(clean_table(), pairs=pairs, cases=42)
    hunted = result.checks[result.checks.score == "generated cases"]
    expected = ["pass"] * 12 if is_right else ["mismatch"] * 11 + ["python_error"]
    assert hunted.set_index("quantity").status.to_dict() == dict(zip(TWINS, expected, strict=True))
    assert result.verdict == ("passed" if is_right else "failed")
    assert result.cases.rows.max() <= (0 if is_right else 5)
