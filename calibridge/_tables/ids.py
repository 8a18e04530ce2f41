"""The columns that may identify a person or a case, which are few however wide the table is."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import ne
from typing import Any

import pandas as pd

from calibridge._tables.names import as_words

#: A few of the first cells in each of these columns.
FirstCells = Callable[[list[int]], list[list[Any]]]
#: Chooses, from a table's names and first cells, further columns to read.
Further = Callable[[Sequence[Hashable], FirstCells], Iterable[int]]
FIRST_ROWS = 60
_NOUNS = "id|row|rowindex|key|case|patient|subject|person|mrn|customer|client|account|user|member"
_ID = re.compile(rf"(?<![^\W_])({_NOUNS})(?![^\W_])|[a-z](?-i:I[dD])$", re.I)
#: Unlike a site, which may be just one of those that the question is about.
_PERSON = re.compile(
    r"p?id|usubjid|mrn|row( index)?|(patient|pat|subject|subj|participant|person|case|customer|"
    r"cust|client|borrower|account|loan|user|member)( ?(id|key|code|no|nbr|num(ber)?))?"
)
#: What mice, SPSS, SAS and Stata call the number of a copy. In all of them, 0 is the original.
_IMPUTATION = re.compile(r"\.imp|_?imputation_|_mi_m", re.I)
#: So many columns, from either end, are looked at beside those with an ID's name; and then tested.
_LOOKED_AT, _TESTED = 200, 6
#: Reading a column of a file costs up to a tenth of a diagnosis.
_READ = 3
#: A column with no ID's name must be this fresh. One that begins with a single value just is.
_FRESH = 0.6


def names_id(name: Hashable) -> bool:
    return bool(_ID.search(str(name))) or names_person(name)


def names_person(name: Hashable) -> bool:
    return bool(_PERSON.fullmatch(as_words(name)))


def names_case(name: Hashable) -> bool:
    """As tidymodels and caret number the rows that they resample."""
    return name in (".row", "rowIndex")


def names_resample(name: Hashable) -> bool:
    """As they label each resample."""
    return name in ("id", "Resample")


def names_imputation(name: Hashable) -> bool:
    return bool(_IMPUTATION.fullmatch(str(name).strip()))


def _likely(names: Sequence[Hashable], first_cells: FirstCells) -> dict[int, float]:
    """With their freshness, the likeliest first: by name, then those whose values recur least."""
    by_distance = sorted(range(len(names)), key=lambda i: min(i, len(names) - 1 - i))
    named = [i for i in by_distance if names_id(names[i])][:_TESTED]
    places = list(dict.fromkeys([*named, *by_distance[:_LOOKED_AT]]))
    fresh = dict(zip(places, map(_freshness, first_cells(places)), strict=True))
    likely = [i for i in places if fresh[i] >= (1e-9 if i in named else _FRESH)]
    return {i: fresh[i] for i in sorted(likely, key=lambda i: (i not in named, -fresh[i]))}


def id_places(names: Sequence[Hashable], first_cells: FirstCells) -> list[int]:
    """The few that are worth reading from a file."""
    likely = _likely(names, first_cells)
    named = [i for i, fresh in likely.items() if names_id(names[i]) and fresh > _FRESH]
    persons = [i for i in likely if names_person(names[i])]
    return [*dict.fromkeys(persons + (named or list(likely)))][:_READ]


def first_cells_of(table: pd.DataFrame) -> FirstCells:
    return lambda places: table.iloc[:FIRST_ROWS].take(places, axis=1).to_numpy(object).T.tolist()


def id_columns(table: pd.DataFrame, but: Sequence[Hashable] = ()) -> list[pd.Series]:
    places = [
        i
        for i in _likely(table.columns.tolist(), first_cells_of(table))
        if table.columns[i] not in but
    ]
    return [table.iloc[:, i] for i in places[:_TESTED]]


def _freshness(cells: list[Any]) -> float:
    """The share of runs of equal cells whose value is new; 0 unless all are labels or whole."""
    if set(map(type, cells)) != {int} and not all(map(_is_label, cells)):
        return 0
    runs = 1 + sum(map(ne, cells, cells[1:]))
    return len(set(cells)) / runs if runs > 1 else _FRESH * bool(cells)


def _is_label(cell: Any) -> bool:
    if isinstance(cell, str):
        return not re.fullmatch(r"\s*-?\d*[.,]\d*[1-9]\d*([eE]-?\d+)?\s*", cell)
    return isinstance(cell, int) or (isinstance(cell, float) and cell.is_integer())
