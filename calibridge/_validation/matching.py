"""The two answers to a pair, compared whole: every name, shape and value must agree."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from calibridge._numerics.arrays import Floats
from calibridge._report.document import listing
from calibridge._rows.checks import count
from calibridge._validation import aligning
from calibridge._validation.aligning import UnlikeError
from calibridge._validation.answers import Answer
from calibridge._validation.causes import known_causes
from calibridge._validation.crossing import NA, label_text
from calibridge._validation.labels import labels_alike
from calibridge._validation.outcome import NO_VALUES, Outcome, judge_numbers
from calibridge._validation.whole_results import ITERATED, least_sizes

_MOST_EXPLAINED, _MOST_LISTED = 3, 100
_NO_ADAPTER = " To compare parts of a test or a model, name them with cb.Pair(fields=)."
_WHOLE = "Whole numbers must be equal."
#: A test's fields that only say what was asked for.
_NO_RESULTS = ("alternative", "method", "data.name", "null.value", "exact", "data")


@dataclass(frozen=True)
class Criteria:
    """What it takes for two answers to agree."""

    tolerance: float
    is_relative: bool = True
    #: Whose the tolerance is: "default", "call" or "pair".
    set_by: str = "default"
    by_column: Mapping[str, float] = field(default_factory=dict)
    keys: tuple[str, ...] = ()
    ordered: bool = False


@dataclass(frozen=True)
class _Place:
    """A part of the answers, and what it takes over from the parts that hold it."""

    path: str
    tolerance: float
    #: Whether the tolerance is also meant for whole numbers.
    is_for_all: bool = False
    row_name: Callable[[int], str] | None = None


def compare(ours: Answer, theirs: Answer, criteria: Criteria) -> Outcome:
    walk = _Walk(criteria)
    # A pair's own tolerance is meant for whole numbers only if R's answer has nothing else.
    is_for_all = (
        criteria.set_by == "pair" and not theirs.is_list and _are_whole(theirs.numbers()).all()
    )
    found = list(walk.through(ours, theirs, _Place("result", criteria.tolerance, is_for_all)))
    outcomes = [outcome for _, outcome in found if outcome]
    if wrong := [(path, o) for path, o in found if o and o.status == "mismatch"]:
        return _failure(wrong, list(dict.fromkeys(walk.causes)))
    if doubt := next((o for o in outcomes if o.status != "pass"), None):
        return doubt
    if not outcomes:
        return Outcome("not_compared", NO_VALUES)
    for option, names in {"keys": criteria.keys, "tolerance": criteria.by_column}.items():
        if absent := [name for name in names if (option, name) not in walk.met]:
            return Outcome(
                "not_compared", f"{option} names {listing(absent)}, which the answer lacks."
            )
    blank = ", ".join(path for path, outcome in found if not outcome)
    said = [
        *dict.fromkeys(walk.notes),
        *[f"Empty or missing on both sides: {blank}."] * bool(blank),
    ]
    return replace(Outcome.worst_of(outcomes), detail=" ".join(said))


def _failure(wrong: list[tuple[str, Outcome]], causes: list[str]) -> Outcome:
    """At the number that is furthest beyond its tolerance, if a number is wrong."""
    # Where the terms of a model differ, they do so in each of its fields.
    told = {o.detail.removeprefix(path): o.detail for path, o in wrong[::-1] if o.detail}
    said = list(told.values())[::-1][:_MOST_EXPLAINED]
    if len(wrong) > len(said) + 1 or any(outcome.values > 1 for _, outcome in wrong):
        parts = [
            path.removeprefix("result$") + f" ({o.differing:,} of {o.values:,})" * (o.values > 1)
            for path, o in wrong[:_MOST_LISTED]
        ]
        parts += [f"{len(wrong) - _MOST_LISTED:,} more"] * (len(wrong) > _MOST_LISTED)
        said += [f"What differs: {listing(parts)}."]
    worst = max(
        (o for _, o in wrong), key=lambda o: (bool(o.worst), o.gap / (o.tolerance or 1e-16))
    )
    return replace(worst, detail=" ".join(causes + said))


@dataclass
class _Walk:
    criteria: Criteria
    notes: list[str] = field(default_factory=list)
    causes: list[str] = field(default_factory=list)
    #: The keys and the columns with a tolerance that have been found.
    met: set[tuple[str, str]] = field(default_factory=set)

    def through(
        self, ours: Answer, theirs: Answer, at: _Place
    ) -> Iterator[tuple[str, Outcome | None]]:
        """The outcome of each array, or None if neither side holds a value there."""
        if theirs.whole and self.criteria.set_by == "default" and not at.is_for_all:
            at = replace(at, tolerance=ITERATED.get(theirs.whole.kind, at.tolerance))
        if theirs.others:
            self.notes.append(f"Not among the pair's fields: {', '.join(theirs.others)}.")
        try:
            yield from (self._of_values if ours.whole is None else self._of_whole)(ours, theirs, at)
        except UnlikeError as error:
            advice = _NO_ADAPTER * bool(theirs.whole and ours.whole is None and not theirs.others)
            yield at.path, Outcome("mismatch", f"{error}{advice}", np.inf)

    def _of_whole(
        self, ours: Answer, theirs: Answer, at: _Place
    ) -> Iterator[tuple[str, Outcome | None]]:
        """A test or a model, by the fields that both sides have."""
        first, differing = ours.fields, set()
        second = {name: part for name, part in theirs.fields.items() if not part.is_null}
        least = least_sizes({name: part.numbers() for name, part in second.items()})
        if not (shared := [name for name in second if name in first]):
            raise UnlikeError(
                f"{at.path} has {aligning.in_both(ours.names, theirs.names, 'the fields')}."
            )
        for name in shared:
            part = replace(
                second[name], least_size=np.resize(least.get(name, 0), len(second[name].content))
            )
            for path, outcome in self.through(first[name], part, self._inside(at, name)):
                differing |= {name} if outcome and outcome.status == "mismatch" else set()
                yield path, outcome
        self.causes += known_causes(ours, theirs, differing) if differing else []
        for side, names in {"R": second, "Python": first}.items():
            if own := [name for name in names if name not in (*shared, *_NO_RESULTS)]:
                self.notes.append(f"Only {side} gives {listing(own)}.")

    def _of_values(
        self, ours: Answer, theirs: Answer, at: _Place
    ) -> Iterator[tuple[str, Outcome | None]]:
        ours, theirs = _of_one_shape(ours, theirs)
        ordered = self.criteria.ordered
        if (rows := ours.rows) is not None and theirs.rows is not None:
            keys = self.criteria.keys or (() if ordered else ours.others)
            if keys and all(key in ours.names and key in theirs.names for key in keys):
                self.met |= {("keys", key) for key in keys}
                ours, theirs, row_name = aligning.by_key(ours, theirs, keys, at.path)
                at = replace(at, row_name=row_name)
            elif rows != theirs.rows and not theirs.is_table:
                sizes = f"{count(rows, 'row')} in Python and {theirs.rows:,} in R"
                raise UnlikeError(f"{at.path} has {sizes}.")
        are_terms = theirs.least_size is not None
        ours, theirs = aligning.by_label(
            ours, theirs, at.path, ordered=ordered and not are_terms, are_terms=are_terms
        )
        if not ours.is_list and not theirs.is_list:
            yield at.path, self._of_arrays(ours, theirs, at)
            return
        # A named vector may meet a bare one, as R names fitted values unasked. A list may not.
        has_fields = any(side.names and side.is_list for side in (ours, theirs))
        size, names = len(ours.content), ours.names or theirs.names
        if size != len(theirs.content) or (has_fields and size > 1 and ours.names != theirs.names):
            raise _unlike_forms(ours, theirs, at.path)
        is_unique = bool(names) and len(set(names)) == len(names)
        for i, parts in enumerate(zip(ours.parts(), theirs.parts(), strict=True)):
            numbered = replace(at, path=f"{at.path}[[{i + 1}]]")
            yield from self.through(*parts, self._inside(at, names[i]) if is_unique else numbered)

    def _inside(self, at: _Place, name: str) -> _Place:
        if name in self.criteria.by_column:
            self.met.add(("tolerance", name))
            at = replace(at, tolerance=self.criteria.by_column[name], is_for_all=True)
        return replace(at, path=f"{at.path}${name}")

    def _of_arrays(self, ours: Answer, theirs: Answer, at: _Place) -> Outcome | None:
        a, b = ours.content, theirs.content
        if a.shape != b.shape and not a.size == b.size <= 1:
            raise _unlike_forms(ours, theirs, at.path)
        if not a.size and (ours.is_null or theirs.is_null):
            return Outcome("not_compared", f"{at.path} has no value, as when a field is misspelt.")
        self._check_levels(ours, theirs, at.path)
        a, b = aligning.in_one_form(a.ravel("F"), b.ravel("F"), at.path)
        names = theirs.names or ours.names if len(a) == len(theirs.names or ours.names) else ()

        def place(row: int) -> str:
            if at.row_name:
                return f'{at.path}["{at.row_name(row)}"]'
            if len(set(names)) > 1 and ours.names:
                return f'{at.path}["{names[row]}"]'
            return f"{at.path}[{row + 1}]" if len(a) > 1 else at.path

        if a.dtype.kind == "U":
            return _of_text(a, b, place, at.path)
        tolerances, is_for_all = np.full(len(a), at.tolerance), np.full(len(a), at.is_for_all)
        for name in self.criteria.by_column.keys() & set(names):
            own, inner = np.array(names) == name, self._inside(at, name)
            tolerances[own], is_for_all[own] = inner.tolerance, True
        if not self.criteria.is_relative:
            return judge_numbers(a, b, tolerances, place)
        in_python, in_r = (side.round_off_tolerance.ravel("F") for side in (ours, theirs))
        # Python's own round-off excuses it only where R has 0, or as good as 0.
        round_off = in_r + np.where(abs(b) <= in_r, in_python, 0)
        if theirs.least_size is not None:
            return judge_numbers(a, b, tolerances, place, round_off, theirs.least_size)
        # An ID or a count that is off by one can have a tiny gap.
        is_off = _are_whole(a) & _are_whole(b) & (a != b) & ~is_for_all
        found = judge_numbers(a, b, np.where(is_off, 0, tolerances), place, round_off)
        if found and found.status == "mismatch" and found.tolerance == 0:
            is_near = found.gap <= at.tolerance
            return (
                replace(found, detail=_WHOLE) if is_near else replace(found, tolerance=at.tolerance)
            )
        return found

    def _check_levels(self, ours: Answer, theirs: Answer, path: str) -> None:
        """An ordered factor's order always counts, and with `ordered` so does every level."""
        if self.criteria.ordered and (ours.levels or theirs.levels):
            # Text and numbers have the order in which they sort.
            own = [side.levels or _sorted_values(side) for side in (ours, theirs)]
            a, b = labels_alike(*own)
        elif theirs.is_ordered and ours.levels:
            a, b = labels_alike(*(own := [ours.levels, theirs.levels]))
            a, b = a[a.isin(b)], b[b.isin(a)]
        else:
            return
        if not a.equals(b):
            raise UnlikeError(f"{path} has {aligning.in_both(own[0], own[1], 'the levels')}.")


def _sorted_values(side: Answer) -> list[str]:
    return [text for text in map(label_text, np.unique(side.content)) if text != NA]


def _of_one_shape(ours: Answer, theirs: Answer) -> tuple[Answer, Answer]:
    """A matrix meets a data frame by its columns, and with one column it is a vector."""
    if theirs.columns and ours.names and ours.is_list:
        return ours, replace(theirs, is_table=bool(theirs.names) and theirs.is_table).by_column()
    if not (ours.is_list or theirs.is_list):
        if ours.content.shape[1:] == (1,) and theirs.content.ndim == 1:
            return ours.by_column().content[0], theirs
        if theirs.content.shape[1:] == (1,) and ours.content.ndim == 1:
            return ours, theirs.by_column().content[0]
    return ours, theirs


def _are_whole(values: Floats) -> Any:
    """Beyond 2^53 every double is."""
    with np.errstate(invalid="ignore"):
        return (values == np.floor(values)) & (abs(values) <= 2**53)


def _of_text(a: Any, b: Any, place: Callable[[int], str], path: str) -> Outcome | None:
    if not len(rows := np.flatnonzero(a != b)):
        return Outcome("pass", gap=0.0, worst=path) if (a != NA).any() else None
    said = f'{place(int(rows[0]))} is "{a[rows[0]]}" in Python and "{b[rows[0]]}" in R.'
    return Outcome("mismatch", said, np.inf, differing=len(rows), values=len(a))


def _unlike_forms(ours: Answer, theirs: Answer, path: str) -> UnlikeError:
    def form(answer: Answer) -> str:
        if answer.is_list:
            names = f" with the names {aligning.quoted(answer.names)}" * bool(answer.names)
            return f"a list of {len(answer.content):,}{names}"
        size = " by ".join(f"{length:,}" for length in answer.content.shape)
        return {"0": "empty", "1": "one value"}.get(size, f"{size} values")

    return UnlikeError(f"{path} is {form(ours)} in Python and {form(theirs)} in R.")
