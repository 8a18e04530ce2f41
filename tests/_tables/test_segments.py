import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from calibridge._tables.segments import cells_of

DRAW = np.random.default_rng(0)
DAYS = pd.Series(pd.date_range("2023-01-01", periods=400)).repeat(3)
NUMBERS = {
    "smooth": DRAW.normal(size=3000),
    "far from zero": 1e9 + DRAW.random(3000),
    "tiny": DRAW.lognormal(-40, 5, 3000),
    "spike": np.maximum(DRAW.normal(size=3000), 0),
    "few": DRAW.integers(-2, 9, 3000) / 2,
    "endless": np.append(DRAW.normal(size=3000), [np.inf, -np.inf, np.nan] * 200),
}


def by_words(words, x):
    """The rows that a reader of these words would pick."""
    if "missing" in words:
        return np.isnan(x) != ("not" in words)
    for old, new in [("at or below", "x <="), (", up to", " and x <="), ("above", "x >")]:
        words = words.replace(old, new)
    query = words.removeprefix("x ").replace("or = ", "or x == ")
    return pd.eval(
        f"x ={query}" if query[0] == "=" else query, local_dict={"x": x}, engine="python"
    )


@pytest.mark.parametrize("kind", NUMBERS)
def test_the_words_pick_exactly_the_segments_rows(kind):
    cells = cells_of(pd.Series(NUMBERS[kind], name="x"), None)
    assert sum(part for part, _ in cells.families()) == 1
    members = np.vstack([own[::7] for _, own in cells.families()])
    for segment in filter(np.any, [*members, *cells.opposite(members)]):
        assert (by_words(cells.words(segment), NUMBERS[kind]) == segment[cells.codes]).all()
        labels, bins = cells.bins(segment)
        assert len(labels) < 23
        assert (bins.sum(axis=0)[cells.sizes > 0] == 1).all()


@pytest.mark.parametrize(
    "column",
    [
        DAYS + pd.Timedelta(hours=23),
        DAYS.dt.tz_localize("Asia/Tokyo"),
        DAYS.dt.date,
        DAYS.dt.date.astype("date32[pyarrow]"),
        DAYS.dt.to_period("D"),
        DAYS.dt.strftime("%d/%m/%Y"),
        DAYS.dt.strftime("%Y-%m-%d 09:30"),
    ],
)
def test_dates_of_every_type_are_days(column):
    cells = cells_of(column.rename("day").mask(DAYS.iloc[0] == DAYS), None)
    assert cells.words(cells.opposite(np.arange(len(cells.sizes)) < 30)) == "day after 2023-01-31"
    assert cells.sizes[-1] == 3


@pytest.mark.parametrize(
    ("values", "why"),
    [
        (DRAW.permutation(500) + 10_000, "ID"),
        ([f"case {i // 1.5}x" for i in range(500)], "ID"),
        ([3] * 500, "one value"),
        (["a"] * 500, "one value"),
        ([None, " "] * 250, "empty"),
        ([np.nan] * 500, "empty"),
        ([[1, 2]] * 500, "lists"),
    ],
)
def test_what_cannot_be_scanned_says_why(values, why):
    assert why in cells_of(pd.Series(values), None)


def test_amounts_and_days_that_do_not_repeat_are_no_id_and_a_constant_may_have_gaps():
    for values in (DRAW.choice(10**6, 500, replace=False), [3, None] * 50, DAYS.unique()):
        assert not isinstance(cells_of(pd.Series(values), None), str)


def test_amounts_written_as_money_are_numbers():
    with pytest.warns(cb.CalibrationWarning, match="taken as numbers"):
        assert cells_of(pd.Series([f"${i * 37.5:,.2f}" for i in range(99)]), None).is_ordered


def test_the_rarest_of_many_labels_share_a_cell():
    labels = pd.Series([f"shop {i}" for i in range(1200)]).repeat([4] * 1000 + [3] * 200)
    cells = cells_of(labels.rename("shop"), None)
    assert cells.sizes[-2] == 600
    assert cells.words(np.arange(1002) == 1000) == "shop = one of the 200 rarest"


def test_blank_text_is_missing():
    assert cells_of(pd.Series(["b", "", "a", " ", None, "a"]), None).codes.tolist() == [
        1,
        2,
        0,
        2,
        2,
        0,
    ]
