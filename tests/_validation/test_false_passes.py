"""Wrong ports that look right, each beside a right one."""

import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.validation import checks_of

pytestmark = pytest.mark.r
TABLE = pd.DataFrame({"y": [1.5, 2, 4, 10], "k": [2, 2, 3, 3], "s": ["low", "high"] * 2})


def sums_in(edges):
    return lambda data: data.y.groupby(pd.cut(data.y, edges), observed=False).sum()


#: R's code, its right port and its wrong one.
TWINS = {
    "a count": ("1000000010L", lambda data: 1000000010, lambda data: 1000000011),
    "an ID beside an estimate, with a tolerance": (
        "data.frame(id = 4e15, b = 0.5)",
        cb.Pair(lambda data: {"id": [4e15], "b": [0.50001]}, tolerance=1e-4),
        cb.Pair(lambda data: {"id": [4e15 + 1], "b": [0.5]}, tolerance=1e-4),
    ),
    "codes as values": ('c("01", "02")', lambda data: ["01", "02"], lambda data: [1, 2]),
    "codes as labels": (
        'c("01" = 5, "02" = 6)',
        lambda data: pd.Series([5, 6], ["01", "02"]),
        lambda data: pd.Series([5, 6], [1, 2]),
    ),
    "groups": (
        "tapply(data$y, data$k, sum)",
        lambda data: data.groupby("k").y.sum(),
        lambda data: pd.Series([3.5, 14]),
    ),
    "bins": (
        "tapply(data$y, cut(data$y, c(0, 9, 10)), sum)",
        sums_in([0, 9, 10]),
        sums_in([0, 8.5, 99]),
    ),
    "ordered levels": (
        "ordered(data$s, c('low', 'high'))",
        lambda data: pd.Categorical(data.s, ["low", "high"], ordered=True),
        lambda data: pd.Categorical(data.s, ["high", "low"], ordered=True),
    ),
}


@pytest.mark.parametrize(("twin", "status"), [(1, "pass"), (2, "mismatch")])
def test_the_wrong_port_fails_and_the_right_one_passes(twin, status):
    found = checks_of(TABLE, {sides[0]: sides[twin] for sides in TWINS.values()})
    assert dict(zip(TWINS, found.status, strict=True)) == dict.fromkeys(TWINS, status)


def test_a_misspelt_field_is_no_pass():
    code = "f <- list(statistic = 9, p.value = 0.1); list(t = f$statistic, p = f$pvalue)"
    pairs = {code: lambda data: {"t": 9.0, "p": None}, "list(1, integer())": lambda data: [1, []]}
    found = checks_of(TABLE, pairs)
    assert found.status.tolist() == ["not_compared", "pass"]
    assert found.detail.iloc[0] == "result$p has no value, as when a field is misspelt."


def test_a_tolerance_that_is_meant_for_a_count_holds():
    pairs = {
        "1000L": cb.Pair(lambda data: 1001, tolerance=0.01),
        "c(n = 1000, m = 0.5)": cb.Pair(lambda data: {"n": 1001, "m": 0.5}, tolerance={"n": 0.01}),
        "(1000L)": lambda data: 1001,
    }
    found = checks_of(TABLE, pairs, tolerance=0.01)
    assert found.status.tolist() == ["pass", "pass", "mismatch"]
    assert found.detail.iloc[2] == "Whole numbers must be equal."


def test_a_typing_error_is_no_refusal():
    table = pd.DataFrame({"x": np.arange(300.0)})

    def port(on_short_tables, fewest=300):
        return lambda data: len(data) if len(data) >= fewest else on_short_tables(data)

    sides = [
        cb.Pair(port(lambda data: data.lenght), may_refuse=True),
        cb.Pair(port(lambda data: data["z"], 10), may_refuse=True),
        cb.Pair(port(lambda data: data.lenght), may_refuse=ValueError),
        cb.Pair(port(lambda data: data.x.quantile(interpolation="lowr")), may_refuse=True),
        cb.Pair(port(lambda data: int("few"), 10), may_refuse=True),
        cb.Pair(port(lambda data: int("few")), may_refuse=(KeyError, ValueError)),
    ]
    pairs = {f"nrow(data) + 0 * {i}": side for i, side in enumerate(sides)}
    found = checks_of(table, pairs, cases=7).status.tolist()
    assert found == ["pass"] * 6 + ["python_error"] * 3 + ["not_compared", "pass", "pass"]


def test_a_failed_assertion_shows_the_pair_and_both_values():
    pairs = {"nrow(data)": len, "mean(data$y)": lambda data: data.y.median()}
    result = cb.validate(TABLE, pairs=pairs)
    with pytest.raises(AssertionError) as failure:
        assert result.passed, result
    shown = "<FAILED. mean(data$y): result is 3.0 in Python and 4.375 in R.>"
    assert str(failure.value).splitlines()[0] == shown
