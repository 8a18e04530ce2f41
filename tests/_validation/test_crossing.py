import datetime
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from calibridge._validation import pasting
from calibridge._validation.given import Given
from tests.helpers.validation import source, statuses_of

TEXT = 'a"); stop("ran") # \\ é\n'
TABLE = pd.DataFrame(
    {
        "dose": pd.Categorical(["high", None, "low"], ["low", "unused", "high"]),
        "stage": pd.Categorical([2, 1, None], [2, 1], ordered=True),
        TEXT: [TEXT, None, "NA"],
        "n": pd.array([1, None, -(2**31) + 1], "Int64"),
        "id": [2**31, 2**53, 0],
        "x": [0.1 + 0.2, np.nan, -np.inf],
        "flag": [True, None, False],
        "day": pd.to_datetime(["2024-02-29", None, "1960-01-01"]),
        "time": pd.to_datetime(["2024-07-01 09:30:00.25", None, "2024-01-01 00:00:00.00"]),
        "stay": pd.to_timedelta([90, None, 0.5], "s"),
    }
)
TABLE["time"] = TABLE.time.dt.tz_localize("Europe/Paris")
IN_R = r"""structure(list(
  dose = factor(c("high", NA, "low"), c("low", "unused", "high")),
  stage = ordered(c(2, 1, NA), c(2, 1)),
  'a"); stop("ran") # \\ é\n' = c('a"); stop("ran") # \\ é\n', NA, "NA"),
  n = c(1L, NA, -2147483647L), id = c(2^31, 2^53, 0), x = c(0.1 + 0.2, NA, -Inf),
  flag = c(TRUE, NA, FALSE), day = as.Date(c("2024-02-29", NA, "1960-01-01")),
  time = as.POSIXct(c("2024-07-01 09:30:00.25", NA, "2024-01-01 00:00:00"), tz = "Europe/Paris"),
  stay = as.difftime(c(90, NA, 0.5), units = "secs")
), class = "data.frame", row.names = c(NA, -3L))"""


def whole(table):
    return Given.read(table, None, [], True, pos_label=None, drop_missing=False).whole


@pytest.mark.r
@pytest.mark.usefixtures("run")
def test_a_table_crosses_intact_and_comes_back():
    pairs = {
        "identical(data, expected)": lambda data: data.equals(TABLE),
        "data[-10]": lambda data: data.iloc[:, :-1],
        "data$day[1]": lambda data: datetime.date(2024, 2, 29),
        "data$day[-2]": lambda data: data.day.dropna().to_numpy("M8[ns]"),
        "data$time": lambda data: data.time.dt.tz_convert("UTC"),
        "as.POSIXlt(data$time)": lambda data: data.time.dt.tz_localize(None),
        "(data$time)": lambda data: data.time.dt.tz_localize(None).dt.tz_localize("UTC"),
        "table(1:2)": lambda data: pd.Series(1, [10, 20]),
        "data$day[-2] + 1": lambda data: data.day.dropna(),
    }
    found = statuses_of(TABLE, pairs, r_source=source(f"expected <- {IN_R}"))
    assert list(found.values()) == ["pass"] * 6 + ["mismatch"] * 3


@pytest.mark.r
@pytest.mark.usefixtures("run")
def test_pasted_code_makes_the_same_table_in_both_languages():
    case, names = whole(TABLE), {"np": np, "pd": pd}
    exec(pasting.for_python(case), names)
    pd.testing.assert_frame_equal(names["data"], TABLE, check_exact=True)
    script = source(f"{pasting.for_r(case, None)}\ncat(identical(data, {IN_R}))")
    assert subprocess.run(["Rscript", script], capture_output=True, text=True).stdout == "TRUE"


@pytest.mark.r
@pytest.mark.usefixtures("run")
def test_files_keep_their_factors_and_integers():
    TABLE[["dose", "n", "day"]].to_parquet("t.parquet")
    Path("t.csv").write_text("n,x\n1,1.0\nNA,2.0\n")
    subprocess.run(["Rscript", source(f'saveRDS({IN_R}[c(1, 2, 4, 8)], "t.rds")')], check=True)
    levels = {"levels(data$dose)": lambda data: ["low", "unused", "high"]}
    for file, classes, more in [
        ("t.parquet", "factor integer Date", levels),
        ("t.rds", "factor ordered integer Date", levels),
        ("t.csv", "integer numeric", {}),
    ]:
        pairs = {"unname(sapply(data, function(x) class(x)[1]))": lambda data, c=classes: c.split()}
        assert cb.validate(file, pairs=pairs | more).passed, file


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([[1], [2]], "its values are mixed"),
        ([1, "a"], "its values are mixed"),
        ([2**53 + 1, 0], "R would round"),
        (pd.Categorical([1, "1"]), "spelt alike"),
        (["a\0b", "c"], "null character"),
        (pd.to_datetime(["2024-01-01 10:00+02:00"] * 2), "one named zone"),
    ],
)
def test_what_cannot_cross_is_named(column, message):
    with pytest.raises(cb.InputError, match=f"Column 'odd' cannot go to R: .*{message}"):
        whole(pd.DataFrame({"odd": column}))


def test_the_hash_follows_the_content_and_not_how_pandas_holds_it():
    table = pd.DataFrame({"g": ["a", None], "n": [1, 2], "day": pd.to_datetime(["2024-01-01"] * 2)})
    same = table.astype({"g": "string", "n": "Int32", "day": "M8[s]"}).set_axis([5, 3])
    assert whole(same).key == whole(table).key == whole(table.set_index("g")).key
    others = [table[::-1], table.astype({"n": float}), table.rename(columns={"n": "m"})]
    others += [table.replace({"a": "b"}), table.astype({"g": "category"})]
    assert len({whole(other).key for other in [table, *others]}) == 6
