"""The data that a contest runs on."""

from collections.abc import Hashable

import pandas as pd
from pandas.api.types import is_list_like

from calibridge._cautions import caution
from calibridge._errors import InputError
from calibridge._findings.contest.families import MOST_CATEGORIES
from calibridge._rows import checks
from calibridge._tables.names import Names, find_name
from calibridge._tables.text_features import retyped

MOST_FEATURES = 10_000


def feature_table(table: pd.DataFrame, used: list[str | None], ignore: Names) -> pd.DataFrame:
    """Every column that is neither used otherwise nor ignored."""
    names: list[Hashable] = list(table.columns)
    left_out = [*used, *checks.as_list(ignore, "ignore", may_be_empty=True)]
    dropped = {find_name(name, names) for name in left_out if name is not None}
    # pandas stores a frame's row numbers in Parquet under this name, and they can leak the outcome.
    dropped |= {i for i, name in enumerate(names) if str(name).startswith("__index_level_")}
    for i, (name, column) in enumerate(table.items()):
        if i not in dropped and column.dtype == object and column.map(is_list_like).any():
            dropped.add(i)
            caution("column_guessed", f"Column {name!r} holds lists, so it is no feature.")
    features = table.iloc[:, [i for i in range(len(names)) if i not in dropped]]
    if not 0 < features.shape[1] <= MOST_FEATURES:
        raise InputError(
            f"A contest trains on 1 to {MOST_FEATURES:,} feature columns, and there are "
            f"{features.shape[1]:,}. To run on existing scores, name them with score (--score)."
        )
    features = features.reset_index(drop=True)
    for position, (name, column) in enumerate(list(features.items())):
        # A pandas category is one by the user's own choice.
        if column.dtype.kind in "OU" and not isinstance(column.dtype, pd.CategoricalDtype):
            column = retyped(column, MOST_CATEGORIES)
            features.isetitem(position, column)
        if _looks_like_id(column):
            caution(
                "column_guessed",
                f"Column {name!r} looks like an ID, and is used as a feature. "
                "To leave it out, pass ignore (--ignore).",
            )
    return features


def _looks_like_id(column: pd.Series) -> bool:
    if column.dtype.kind not in "iuf":
        return column.dtype.kind not in "mM" and column.is_unique
    return column.is_monotonic_increasing and column.is_unique and not (column % 1).any()
