"""Make a failing case as small as it will go, and of made-up values where it can be."""

import time
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from calibridge._numerics.arrays import Floats, Indices
from calibridge._validation.crossing import rounded
from calibridge._validation.inputs import Frame, Inputs
from calibridge._validation.outcome import Outcome

Comparison = Callable[[Inputs], Outcome]
Found = tuple[Inputs, Outcome]
_SECONDS, _TRIES = 10, 500


def shrink(
    compare: Comparison, found: Found, min_rows: int, shows_rows: Callable[[Inputs], bool] | None
) -> Found:
    """Drop the columns that play no part, and then simplify the rest while it fails alike."""
    narrow = _reduced(compare, found, _narrower, repr)
    simple = _reduced(compare, narrow, partial(_simpler, min_rows), _kind_of)
    if shows_rows is None:
        return simple
    disguises = partial(_disguised, _stand_ins(simple[0]))
    return _reduced(
        compare, simple, lambda c: disguises(c) if shows_rows(c) else iter(()), _kind_of
    )


def _reduced(
    compare: Comparison,
    found: Found,
    options: Callable[[Inputs], Iterator[Inputs]],
    mark: Callable[[Outcome], Any],
) -> Found:
    """Take each option that keeps the outcome's mark, until there is none or the time is up."""
    deadline, candidates = time.monotonic() + _SECONDS, options(found[0])
    for _ in range(_TRIES):
        if (candidate := next(candidates, None)) is None or time.monotonic() > deadline:
            break
        if mark(tried := compare(candidate)) == mark(found[1]):
            found, candidates = (candidate, tried), options(candidate)
    return found


def _kind_of(outcome: Outcome) -> tuple[str, ...]:
    return outcome.status, outcome.raised, outcome.excuse


def _without_some(size: int) -> Iterator[Indices]:
    """What is left of the positions without a half of them, then a quarter, and so on."""
    step = size
    while step > 1:
        step = (step + 1) // 2
        for start in range(0, size, step):
            yield np.delete(np.arange(size), slice(start, start + step))


def _narrower(case: Inputs) -> Iterator[Inputs]:
    for name, frame in case.frames.items():
        for kept in _without_some(frame.table.shape[1]):
            yield case.with_frames({name: replace(frame, table=frame.table.iloc[:, kept])})


def _simpler(min_rows: int, case: Inputs) -> Iterator[Inputs]:
    """Fewer rows, and then fewer digits. Both classes stay, lest another fault take over."""
    fewer = (case.take(rows) for rows in _without_some(len(case)) if len(rows) >= min_rows)
    yield from (candidate for candidate in fewer if candidate.has_both_classes)
    for name, frame in case.frames.items():
        for rows in _without_some(len(frame)) if name != case.lead else ():
            yield case.with_frames({name: frame.take(rows)})
    columns = [column for frame in case.frames.values() for column in frame.for_r["columns"]]
    numbers = [*case.vectors.values(), *(c["values"] for c in columns if c["class"] == "numeric")]
    fractions = np.unique([x for values in numbers for x in values if abs(np.modf(x)[0]) > 0])
    # All the fractions at once, and then each distinct one, so that ties stay ties.
    for chosen in (fractions, *fractions[:, None]):
        for digits in (1, 2, 3, 6):
            if (rounded(chosen, digits) != chosen).any():
                yield case.with_numbers(partial(_shortened, chosen, digits))


def _shortened(chosen: Floats, digits: int, values: Floats) -> Floats:
    return np.where(np.isin(values, chosen), rounded(values, digits), values)


def _stand_ins(case: Inputs) -> dict[Any, Any]:
    """A made-up value for each real one. Ties, order and the joins between tables are kept."""
    columns = [column for frame in case.frames.values() for _, column in frame.table.items()]
    real = {value for column in columns for value in _values_of(column)}
    numbers = sorted(value for value in real if isinstance(value, int | float))
    texts = sorted(value for value in real if isinstance(value, str))
    times = sorted((value for value in real if isinstance(value, pd.Timestamp)), key=str)
    stand_ins: dict[Any, Any] = {number: rank for rank, number in enumerate(numbers, 1)}
    for rank, text in enumerate(texts, 1):
        stand_ins[text] = "v" + str(rank).zfill(len(str(len(texts))))
    for rank, moment in enumerate(times):
        stand_ins[moment] = pd.Timestamp("2001-01-01", tz=moment.tz) + pd.Timedelta(days=rank)
    return stand_ins


def _values_of(column: pd.Series) -> list[Any]:
    is_factor = isinstance(column.dtype, pd.CategoricalDtype)
    values = (column.cat.categories if is_factor else column.dropna()).tolist()
    return [(value,) if isinstance(value, bool) else value for value in values]  # True is not 1


def _disguised(stand_ins: dict[Any, Any], case: Inputs) -> Iterator[Inputs]:
    """With all the columns made up, and then with each one."""

    def in_frame(frame: Frame, names: list[Hashable]) -> Frame:
        columns = {name: frame.table[name] for name in names if name in frame.table}
        return frame.with_columns({name: _made_up(c, stand_ins) for name, c in columns.items()})

    columns = [item for frame in case.frames.values() for item in frame.table.items()]
    fixed = {name for name, cells in columns if not stand_ins.keys() >= set(_values_of(cells))}
    fixed |= {*case.made_up, *case.behind_vectors}
    left = list(dict.fromkeys(name for name, _ in columns if name not in fixed))
    for names in [left] * (len(left) > 1) + [[name] for name in left]:
        frames = {name: in_frame(frame, names) for name, frame in case.frames.items()}
        yield replace(case.with_frames(frames), made_up=case.made_up | set(names))


def _made_up(column: pd.Series, stand_ins: dict[Any, Any]) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.rename_categories(stand_ins)
    return pd.Series([stand_ins.get(value, value) for value in column], dtype=column.dtype)
