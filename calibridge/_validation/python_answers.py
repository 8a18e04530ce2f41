"""What a port returns, as an answer in the form of R's."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from calibridge._tables.loading import load_table
from calibridge._validation.answers import Answer
from calibridge._validation.crossing import NA, label_text
from calibridge._validation.labels import labels_alike
from calibridge._validation.whole_results import NothingToEstimateError, fields_of

_NOTHING = Answer([])


def from_python(value: Any, like: Answer = _NOTHING) -> Answer:
    """`like` is R's answer. It tells what a result is a result of, and what an index stands for."""
    is_frame = hasattr(value, "__arrow_c_stream__") and hasattr(value, "columns")
    if is_frame and not isinstance(value, pd.DataFrame | pd.Series):  # such as polars
        value = load_table(value, [], [], keep_others=True)
    if like.whole is not None and (whole := _as_whole(value, like)):
        return whole
    only = like.content[0] if like.is_list and len(like.content) == 1 else _NOTHING
    if only.whole and not like.names and (whole := _as_whole(value, only)):
        return Answer([whole])  # summary(aov()) wraps its table in a list
    if isinstance(value, pd.Series | pd.DataFrame):
        return _of_pandas(value, like)
    if isinstance(value, Mapping):
        return _of_items(list(value.values()), tuple(map(label_text, value)), like)
    if isinstance(value, list | tuple):
        return _of_items(value, tuple(getattr(value, "_fields", ())), like, may_be_vector=True)
    if isinstance(value, pd.Categorical | pd.CategoricalIndex):
        return replace(from_python(pd.Series(value)), names=())
    return Answer(_as_array([] if value is None else value), is_null=value is None)


def _as_whole(value: Any, like: Answer) -> Answer | None:
    if isinstance(value, Mapping | pd.Series) and len(value) == 1 and like.whole.kind == "survfit":
        (value,) = dict(value).values()  # R's curves for one group have no strata
    try:
        fields = fields_of(value, like.whole)
    except NothingToEstimateError as error:
        return Answer([], doubt=str(error))
    return None if fields is None else replace(from_python(fields), whole=value)


def _of_items(
    items: Any, names: tuple[str, ...], like: Answer, *, may_be_vector: bool = False
) -> Answer:
    if may_be_vector and all(pd.api.types.is_scalar(item) for item in items):
        return Answer(_as_array(items), names)
    likes = like.content if like.is_list else []
    if names and like.fields and len(like.fields) == len(likes):
        ours, theirs = labels_alike(names, like.names)
        by_name = dict(zip(theirs, likes, strict=True))
        likes = [by_name.get(name, likes[0]) for name in ours]  # the labels are judged later
    likes = [*likes, *[_NOTHING] * (len(items) - len(likes))]
    return Answer([from_python(*both) for both in zip(items, likes, strict=False)], names)


def _of_pandas(value: pd.Series | pd.DataFrame, like: Answer) -> Answer:
    index = [label_text(name) for name in value.index.names]
    if set(index) <= set(like.fields):  # they are columns of R's data frame
        left = [name for name in like.names if name not in index]
        if isinstance(value, pd.Series):
            value = value.to_frame(left[0] if value.name is None and left else value.name)
        moved = [level for level in value.index.names if level not in value]
        return from_python(value.reset_index(moved).reset_index(drop=True))
    if isinstance(value, pd.Series) and like.columns and value.index.nlevels == 2:
        value = value.unstack()
    if isinstance(value, pd.DataFrame):
        columns = [column for _, column in value.items()]
        is_bare = isinstance(value.columns, pd.RangeIndex) and value.columns.name is None
        if is_bare and len(columns) == len(like.columns) and not like.is_table:  # as conf_int()
            return _of_items(columns, tuple(like.columns), like)
        return _of_items(columns, tuple(map(label_text, value.columns)), like)
    has_no_labels = value.index.name is None and value.index.dtype.kind in "iu"
    is_counted = has_no_labels and value.index.equals(pd.RangeIndex(len(value)))
    names: Any = range(len(value)) if is_counted else tuple(map(label_text, value.index.tolist()))
    if value.dtype == object and like.is_list and not value.map(pd.api.types.is_scalar).all():
        return _of_items(value.tolist(), tuple(map(str, names)), like)  # a result for each group
    levels = value.cat.categories if isinstance(value.dtype, pd.CategoricalDtype) else ()
    return Answer(_as_array(value), names, has_no_labels, levels=tuple(map(label_text, levels)))


def _as_array(value: Any) -> NDArray[Any]:
    if isinstance(value, np.ma.MaskedArray):
        value = np.ma.filled(value.astype(float), np.nan)
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "mM":
        value = value.astype(f"{value.dtype.kind}8[us]")  # or nanoseconds would become numbers
    values = np.array(value, dtype=object, ndmin=1)
    missing = pd.isna(values)
    if any(isinstance(item, str | date | pd.Interval) for item in values[~missing]):
        return np.where(missing, NA, np.vectorize(_text, [object])(values)).astype(str)
    try:
        return np.where(missing, np.nan, values).astype(float)
    except (TypeError, ValueError):
        raise TypeError(
            f"it holds a {type(values[~missing][0]).__name__}, which is neither numbers, text, "
            "dates nor a result of the kind that R's is. Name its parts with cb.Pair(fields=)."
        ) from None


def _text(value: Any) -> str:
    """A time in a zone ends in its offset from UTC, as in ``bridge_values.R``."""
    has_zone = isinstance(value, datetime) and value.tzinfo is not None
    return label_text(value) + (value.strftime(" %z") if has_zone else "")
