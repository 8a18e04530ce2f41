"""A table's columns in R's types. One form serves R, the hash of a table, and code to paste."""

from collections.abc import Hashable
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats
from calibridge._tables.columns import describe

#: Missing text, as ``bridge_values.R`` writes it.
NA = "<NA>"
#: R's class for what pandas finds in a column.
_CLASSES = {
    found: in_r
    for in_r, all_found in {
        "logical": ["boolean", "empty"],
        "integer": ["integer"],
        "numeric": ["floating", "mixed-integer-float", "decimal"],
        "character": ["string"],
        "factor": ["categorical"],
        "POSIXct": ["date", "datetime", "datetime64"],
        "difftime": ["timedelta", "timedelta64"],
    }.items()
    for found in all_found
}


def label_text(label: Any) -> str:
    """As R's ``as.character`` writes it. A time is on its own clock, and midnight is its day."""
    if label is None or label is pd.NA or label != label:
        return NA
    if isinstance(label, bool | np.bool_):
        return str(label).upper()
    if isinstance(label, float | np.floating):
        return f"{label:z.15g}"
    if isinstance(label, tuple):  # as interaction() has it
        return ".".join(map(label_text, label))
    if isinstance(label, pd.Interval):  # as cut() has it
        start, end = "(["[label.closed_left], ")]"[label.closed_right]
        return f"{start}{label_text(label.left)},{label_text(label.right)}{end}"
    if isinstance(label, datetime):
        text = label.replace(tzinfo=None).isoformat(" ", "microseconds")
        return text.rstrip("0").rstrip(".").removesuffix(" 00:00:00")
    return label.isoformat() if isinstance(label, date) else str(label)


def rounded(values: Floats, digits: int) -> Floats:
    """As R's ``signif``."""
    return np.array([float(f"{value:.{digits}g}") for value in values])


def roughly(values: Floats) -> Floats:
    """To about seven digits, except that a whole number, which may be an ID, keeps them all."""
    with np.errstate(invalid="ignore", over="ignore"):
        return np.where(values == np.floor(values), values, values.astype(np.float32)) + 0.0


def classes_in_r(table: pd.DataFrame) -> dict[Hashable, str]:
    """Decided once, on the whole table, so that a few of its rows cross as the same classes."""
    names = pd.Index(map(str, table.columns))
    if names.has_duplicates:
        raise InputError(f"Two columns are named {names[names.duplicated()][0]!r}. Rename one.")
    return {name: _class_in_r(column) for name, column in table.items()}


def _class_in_r(column: pd.Series) -> str:
    def refusal(what: str) -> InputError:
        return InputError(f"{describe(column)} cannot go to R: {what}. Convert it or leave it out.")

    found = pd.api.types.infer_dtype(column)
    if (kind := _CLASSES.get(found)) is None:
        raise refusal(f"its values are {found}")
    if kind == "integer" and column.notna().any():
        largest = max(-int(column.dropna().min()), int(column.dropna().max()))
        if largest > 2**53:
            raise refusal("R would round its whole numbers, which go beyond 2^53")
        return "integer" if largest < 2**31 else "numeric"
    if kind == "POSIXct":
        try:
            times = pd.to_datetime(column.dropna())
            ZoneInfo(_zone(times))
        except (ValueError, ZoneInfoNotFoundError):
            raise refusal("its times are not in one named zone, such as UTC") from None
        if times.dt.tz is None and (times == times.dt.floor("D")).all():
            return "Date"
    if kind in ("character", "factor"):
        levels = encoded(column, kind)["levels"]
        if len(set(levels)) < len(levels) or any("\0" in level for level in levels):
            raise refusal("two levels are spelt alike, or one holds a null character")
    return kind


def _zone(times: pd.Series) -> str:
    return str(times.dt.tz or "UTC")


def encoded(column: pd.Series, kind: str) -> dict[str, Any]:
    """The column as doubles, with NaN where one is missing, and what gives them their meaning."""
    is_known, meaning = column.notna().to_numpy(), dict[str, Any]()
    known: Any = column[is_known]
    if kind in ("character", "factor"):
        factor = known.array if kind == "factor" else None
        codes, levels = (
            (factor.codes, factor.categories) if factor is not None else known.factorize()
        )
        known, meaning["levels"] = codes + 1.0, [label_text(level) for level in levels]
        kind = "ordered" if factor is not None and factor.ordered else kind
    elif kind in ("Date", "POSIXct"):
        if kind == "POSIXct":
            meaning["zone"] = _zone(pd.to_datetime(column))
        moments = pd.to_datetime(known, utc=True).dt.tz_localize(None).to_numpy("M8[us]")
        known = moments.astype(np.int64) / (86_400e6 if kind == "Date" else 1e6)
    elif kind == "difftime":
        known = pd.to_timedelta(known).to_numpy("m8[us]").astype(np.int64) / 1e6
    values = np.full(len(column), np.nan)
    values[is_known] = np.asarray(known, dtype=float)
    return {"class": kind, "values": values} | meaning
