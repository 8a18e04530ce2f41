"""A table's named columns, and the checks that whole and streamed tables share."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from calibridge._cautions import caution
from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Floats, Indices
from calibridge._rows import checks
from calibridge._rows.labels import members_of
from calibridge._rows.rows import Rows
from calibridge._rows.sampling import Sampling
from calibridge._rows.spelling import MISSING
from calibridge._tables.design_columns import DesignColumns
from calibridge._tables.names import find_name
from calibridge._tables.numbers import parse_amounts

MOST_GROUPS = 1000
WHOLE_MODEL = "(all)"


@dataclass(frozen=True)
class Columns:
    """The rows kept, and what the named columns hold in them."""

    table: pd.DataFrame
    event: Any
    scores: dict[str, Floats]
    sampling: Sampling
    group_codes: Indices | None
    group_labels: list[str]
    amounts: dict[str, Floats] = field(default_factory=dict)
    #: For the scores of each horizon, the sampling with that horizon and their model of loss.
    rivals: dict[tuple[str, ...], Sampling] = field(default_factory=dict)
    time_unit: str | None = None
    censored_within: tuple[str, ...] = ()

    def sampling_of(self, score: str) -> Sampling:
        return next((own for names, own in self.rivals.items() if score in names), self.sampling)

    def rows(self, score: str, which: Indices | slice = slice(None)) -> Rows:
        return self.sampling_of(score).rows(self.scores[score], which)

    def groups(self) -> dict[str, Indices]:
        """Each group's rows. A group whose weights are all 0 has none, and so is no group."""
        if self.group_codes is None:
            return {}
        if len(self.group_labels) > MOST_GROUPS:
            raise InputError(
                f"There are {len(self.group_labels):,} groups, and the limit is {MOST_GROUPS:,}."
            )
        counted = np.zeros(len(self.group_codes), dtype=bool)
        counted[self.sampling.counted()] = True
        members = zip(self.group_labels, members_of(self.group_codes), strict=True)
        return {label: rows[counted[rows]] for label, rows in members if counted[rows].any()}


def column_of(table: pd.DataFrame, name: Hashable) -> pd.Series:
    if table.columns.is_unique and table.columns.nlevels == 1 and name in table.columns:
        return table.iloc[:, table.columns.get_loc(name)]  # type: ignore[index,return-value]
    return table.iloc[:, find_name(name, list(table.columns))]


def check_names(**names: Any) -> None:
    for role, name in names.items():
        if not isinstance(name, Hashable):
            raise InputError(f"{role} takes the name of a column, not several or its values.")


def describe(column: pd.Series) -> str:
    return f"Column {column.name!r}"


def numbers_of(column: pd.Series) -> pd.Series:
    """The column as numbers, or an error that shows a cell which is not one."""
    if column.dtype.kind in "biuf":
        return column
    text = pa.chunked_array([column.astype("string").to_numpy(object, na_value=None)], pa.string())
    numbers = parse_amounts(text, column.name, None, frozenset())
    return pd.Series(numbers.to_numpy(), column.index, float, column.name)


def find_missing(columns: Iterable[pd.Series]) -> tuple[Counter[Any], Flags]:
    """How many values each column lacks, and which rows lack none."""
    absent = {column.name: column.isna().to_numpy() for column in columns}
    counts = Counter({name: int(np.count_nonzero(flags)) for name, flags in absent.items()})
    return counts, ~reduce(np.logical_or, absent.values())


def missing_faults(
    counts: Counter[Any], rows: int, complete: int, dropping: bool, *, are_counts: bool = False
) -> list[str]:
    """Warn of the rows dropped for these columns' missing values, or else say why none can be."""
    if not (counts := +counts):
        return []
    if dropping and complete:
        causes = ", ".join(f"{missing:,} in {name!r}" for name, missing in counts.items())
        caution(
            "rows_dropped",
            f"Dropped {rows - complete:,} of {rows:,} rows for missing values: {causes}.",
        )
        return []
    faults = [
        f"Column {name!r} has {checks.count(missing, 'missing value')} in {rows:,} rows."
        for name, missing in counts.items()
    ]
    advice = "To leave out rows with missing values, pass drop_missing (--drop-missing)."
    if are_counts:  # such tables are typed by hand, and one row may hold most of the cases
        advice = (
            "If a dash means none, write 0. If a label goes on below, as in merged cells, repeat "
            "it in each row. Delete a row that has no prediction to judge."
        )
    return [*faults, advice if complete else "No row is complete."]


def with_missing(labels: pd.Series, classes: Sequence[str] = ()) -> pd.Series:
    """Dates or classes that were read as text. NA is missing, unless it is one of the classes."""
    if labels.dtype.kind != "O":
        return labels
    words = set(MISSING) - {label.casefold() for label in classes}
    return labels.mask(labels.astype("string").str.strip().str.lower().isin(words))


def check_features(features: Iterable[pd.Series], results: Sequence[pd.Series]) -> None:
    for column in features:
        if column.name in [result.name for result in results]:
            raise InputError(f"{describe(column)} tells the outcome, so it cannot be a feature.")


def check_roles(
    named: dict[str, pd.Series], outcome: str, scores: list[str], design: DesignColumns
) -> None:
    """A column that describes the sampling has no other role, though a cluster may be a group."""
    measured = [("outcome", outcome), *(("score", s) for s in scores), ("weight", design.weight)]
    taken = {named[name].name: role for role, name in measured if name is not None}
    for role, name in [
        ("sampling_weight", design.sampling_weight),
        ("follow_up", design.follow_up),
        ("trials", design.trials),
        *(("cluster", name) for name in design.cluster if name != design.strata),
        ("strata", design.strata),
        ("imputation", design.imputation),
        ("predicted", design.predicted),
    ]:
        if name is not None and (other := taken.setdefault(named[name].name, role)) != role:
            raise InputError(f"{describe(named[name])} cannot be both {other} and {role}.")
