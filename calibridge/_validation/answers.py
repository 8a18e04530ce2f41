"""The two answers to a pair, compared whole: every name, shape and value must agree."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from calibridge._validation.outcome import NO_VALUES, Outcome, judge_numbers

#: Missing text, as ``bridge.R`` writes it.
_NA = "<NA>"


@dataclass(frozen=True)
class Answer:
    """An array of floats or of text, or a list of answers. Either may have names."""

    content: "NDArray[Any] | list[Answer]"
    names: tuple[str, ...] = ()

    def parts(self) -> "list[Answer]":
        if isinstance(self.content, list):
            return self.content
        return [Answer(np.atleast_1d(value)) for value in self.content]


class _UnlikeError(Exception):
    """The answers differ in something other than a number."""


def from_r(described: dict[str, Any]) -> Answer:
    names = tuple(described["names"])
    if "items" in described:
        return Answer([from_r(item) for item in described["items"].values()], names)
    values = np.asarray(described["values"])
    return Answer(values.reshape(described["shape"].astype(int), order="F"), names)


def from_python(value: Any) -> Answer:
    if isinstance(value, Mapping | pd.DataFrame):
        items = list(value.items())
        return Answer([from_python(item) for _, item in items], tuple(str(n) for n, _ in items))
    if isinstance(value, list | tuple):
        names = tuple(getattr(value, "_fields", ()))
        if all(item is None or np.isscalar(item) for item in value):
            return Answer(_as_array(value), names)
        return Answer([from_python(item) for item in value], names)
    is_named = isinstance(value, pd.Series) and value.index.inferred_type == "string"
    return Answer(_as_array([] if value is None else value), (*value.index,) if is_named else ())


def _as_array(value: Any) -> NDArray[Any]:
    if isinstance(value, np.ma.MaskedArray):
        value = np.ma.filled(value.astype(float), np.nan)
    values = np.array(value, dtype=object, ndmin=1)
    missing = pd.isna(values)
    if any(isinstance(item, str) for item in values.flat):
        return np.where(missing, _NA, values).astype(str)
    try:
        return np.where(missing, np.nan, values).astype(float)
    except (TypeError, ValueError):
        kind = type(values[~missing][0]).__name__
        raise TypeError(f"the answer holds a {kind}, which is neither numbers nor text.") from None


def compare(ours: Answer, theirs: Answer, tolerance: float) -> Outcome:
    try:
        found = {path: _judge(path, a, b, tolerance) for path, a, b in _matched(ours, theirs)}
    except _UnlikeError as error:
        return Outcome("mismatch", str(error), np.inf)
    if not (outcomes := [outcome for outcome in found.values() if outcome]):
        return Outcome("not_compared", NO_VALUES)
    blank = ", ".join(path for path, outcome in found.items() if not outcome)
    detail = f"Empty or missing on both sides: {blank}." if blank else ""
    return replace(max(outcomes, key=lambda outcome: outcome.gap), detail=detail)


def _matched(
    ours: Answer, theirs: Answer, path: str = "result"
) -> Iterator[tuple[str, NDArray[Any], NDArray[Any]]]:
    """The arrays that belong together: by name where both sides have names, or else in order."""
    a, b = ours.content, theirs.content
    if ours.names and theirs.names and ours.names != theirs.names:
        if sorted(ours.names) != sorted(theirs.names) or len(set(ours.names)) < len(ours.names):
            raise _UnlikeError(f"{path} has {_names(ours)} in Python and {_names(theirs)} in R.")
        by_name = dict(zip(theirs.names, theirs.parts(), strict=True))
        b = [by_name[name] for name in ours.names]
        theirs = Answer(b, ours.names)
    if not isinstance(a, list) and not isinstance(b, list):
        yield path, a, b
        return
    # A named vector may meet a bare one, as R names fitted values unasked. A named list may not.
    has_fields = any(side.names and isinstance(side.content, list) for side in (ours, theirs))
    if len(a) != len(b) or (has_fields and len(a) > 1 and ours.names != theirs.names):
        raise _UnlikeError(f"{path} is {_form(ours)} in Python and {_form(theirs)} in R.")
    names = ours.names or theirs.names
    is_unique = bool(names) and len(set(names)) == len(names)
    for i, parts in enumerate(zip(ours.parts(), theirs.parts(), strict=True)):
        yield from _matched(*parts, f"{path}${names[i]}" if is_unique else f"{path}[[{i + 1}]]")


def _names(answer: Answer) -> str:
    return f"the names {', '.join(answer.names[:12])}{', ...' * (len(answer.names) > 12)}"


def _form(answer: Answer) -> str:
    if isinstance(answer.content, list):
        return f"a list of {len(answer.content):,}" + f" with {_names(answer)}" * bool(answer.names)
    size = " by ".join(f"{length:,}" for length in answer.content.shape)
    return {"0": "empty", "1": "one value"}.get(size, f"{size} values")


def _judge(path: str, a: NDArray[Any], b: NDArray[Any], tolerance: float) -> Outcome | None:
    """None if neither side holds a value."""
    if a.shape != b.shape and not a.size == b.size <= 1:
        raise _UnlikeError(f"{path} is {_form(Answer(a))} in Python and {_form(Answer(b))} in R.")
    a, b = a.ravel(order="F"), b.ravel(order="F")

    def place(row: int) -> str:
        return f"{path}[{row + 1}]" if len(a) > 1 else path

    if a.dtype.kind == b.dtype.kind == "U":
        for row in np.flatnonzero(a != b):
            raise _UnlikeError(f'{place(int(row))} is "{a[row]}" in Python and "{b[row]}" in R.')
        return Outcome("pass", gap=0.0, worst=path) if (a != _NA).any() else None
    try:  # a factor's labels may be numbers
        a, b = (np.where(x == _NA, "nan", x) if x.dtype.kind == "U" else x for x in (a, b))
        a, b = a.astype(float), b.astype(float)
    except ValueError:
        raise _UnlikeError(f"{path} is text on one side and numbers on the other.") from None
    return judge_numbers(a, b, tolerance, place)
