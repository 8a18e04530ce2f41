"""Some rows of a streamed table as arrays. Nothing is judged here that other rows could change."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from calibridge._decisions.costs import Costs
from calibridge._errors import InputError, errors_about
from calibridge._numerics.arrays import Counts, Flags, Floats, Indices
from calibridge._rows import checks
from calibridge._rows.class_checks import as_probabilities, code_classes
from calibridge._rows.classes import ClassRows
from calibridge._rows.labels import code_combinations, code_groups, members_of
from calibridge._rows.outcomes import MOST_SPELLINGS, encode_outcomes, stands_for_event
from calibridge._rows.trials import count_faults, split_trials
from calibridge._streaming.request import Request
from calibridge._tables.columns import (
    MOST_GROUPS,
    check_features,
    check_roles,
    column_of,
    describe,
    find_missing,
    numbers_of,
    with_missing,
)
from calibridge._tables.frames import distinct_values
from calibridge._tables.mixtures import Mixtures, count_mixtures
from calibridge._tables.predicted import are_right, check_confidence
from calibridge._tables.where import picked

_IN_A_PART = "In one part of the table"


@dataclass
class Census:
    """What the rows have shown, by which the whole table is judged at the end."""

    #: Of ``rows``, those ``picked`` and ``complete``, and weights with ``fractions``.
    counts: Counter[str] = field(default_factory=Counter)
    missing: Counter[Any] = field(default_factory=Counter)
    outcomes: Counter[Any] = field(default_factory=Counter)
    #: As in `picked`.
    seen: Counter[tuple[str, str]] = field(default_factory=Counter)
    mixtures: Mixtures = field(default_factory=Mixtures)
    #: By column and by what is wrong with them, how many values cannot be used.
    faults: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, other: "Census") -> None:
        for name, counts in vars(other).items():
            getattr(self, name).update(counts)

    def note(self, column: pd.Series, fault: str, flags: Flags) -> None:
        if flags.any():
            self.faults[describe(column), fault] += int(flags.sum())


@dataclass(frozen=True)
class Batch:
    """The rows that are picked and complete, and have some weight."""

    #: By part: the scores, and whether each row has the event.
    parts: dict[str, tuple[Floats, Flags]]
    frequencies: Floats | None
    sampling_weights: Floats | None
    costs: Costs | None
    columns: dict[str, pd.Series]
    classes: ClassRows | None

    def groups(self, names: tuple[str, ...]) -> Iterator[tuple[str | None, Indices | slice]]:
        if not names:
            yield None, slice(None)
            return
        if len(names) == 1:  # which is far quicker by its distinct values
            codes, uniques = distinct_values(self.columns[names[0]])
            spelt, labels = code_groups(pd.Series(uniques))
            codes = spelt[codes]
        else:
            codes, labels = code_combinations([self.columns[name] for name in names])
        check_groups(len(labels))
        yield from zip(labels, members_of(codes), strict=True)


def check_groups(groups: int) -> None:
    if groups > MOST_GROUPS:
        raise InputError(f"There are more groups than the limit of {MOST_GROUPS:,}.")


def batch_of(table: pd.DataFrame, request: Request, census: Census) -> Batch | None:
    """None if no row is left, or some have faults."""
    if not len((named := _complete(table, request, census))[request.outcome]):
        return None
    design = request.design
    numbers = {name: _scores(named[name], census, request) for name in request.scores}
    numbers |= {
        name: _costs(named[name], role, census) for role, name in request.cost_columns.items()
    }
    for name in filter(None, (design.weight, design.sampling_weight)):
        numbers[name] = _weights(named[name], census)
    frequencies, rows = numbers.get(design.weight or ""), None
    if design.trials is not None:
        roles = {"outcome": request.outcome, "trials": design.trials, "weight": design.weight or ""}
        counts = _numbers(named[request.outcome]), _numbers(named[design.trials]), frequencies
        for role, fault, wrong in count_faults(*counts):
            census.note(named[roles[role]], fault, wrong)
        rows, outcomes, frequencies = split_trials(*counts)
    else:
        outcomes = _outcomes(named[request.outcome], request, census)
        if frequencies is not None:
            census.counts["fractions"] += int((frequencies != np.floor(frequencies)).any())
    if census.faults:
        return None
    if rows is not None:
        named, numbers = _taken(named, numbers, rows)
    weights = [w for w in (frequencies, numbers.get(design.sampling_weight or "")) if w is not None]
    if not all(w.all() for w in weights):
        rows = np.flatnonzero(np.all(weights, axis=0))
        (named, numbers), outcomes = _taken(named, numbers, rows), outcomes[rows]
        frequencies = None if frequencies is None else frequencies[rows]
    if not len(outcomes):
        return None
    parts, classes = _parts(request, [numbers[name] for name in request.scores], outcomes)
    amounts = {role: numbers[name] for role, name in request.cost_columns.items()}
    costs = request.costs and request.costs.filled(amounts)
    return Batch(
        parts, frequencies, numbers.get(design.sampling_weight or ""), costs, named, classes
    )


def _complete(table: pd.DataFrame, request: Request, census: Census) -> dict[str, pd.Series]:
    named = {name: column_of(table, name) for name in request.names}
    check_roles(named, request.outcome, list(request.scores), request.design)
    check_features([named[name] for name in request.features], [named[request.outcome]])
    census.counts["rows"] += len(table)
    if request.design.where:
        are_counts = request.design.trials is not None
        kept = picked(table, request.design.where, census.seen, keep_empty=are_counts)
        named = {name: column[kept] for name, column in named.items()}
    census.counts["picked"] += len(named[request.outcome])
    census.mixtures += count_mixtures(
        [named[name] for name in request.mixing], named[request.outcome]
    )
    if request.date is not None:
        named[request.date] = with_missing(named[request.date])
    if (predicted := request.design.predicted) is not None:
        for name in request.scores:
            check_confidence(named[name], named[predicted])
        named[request.outcome] = are_right(named[request.outcome], named[predicted])
    if request.classes:
        named[request.outcome] = with_missing(named[request.outcome], request.classes)
    missing, kept = find_missing(named[name] for name in request.complete)
    census.missing += missing
    if missing.total():
        named = {name: column[kept] for name, column in named.items()}
    census.counts["complete"] += len(named[request.outcome])
    return named


def _taken(
    named: dict[str, pd.Series], numbers: dict[str, Floats], rows: Indices
) -> tuple[dict[str, pd.Series], dict[str, Floats]]:
    return {n: c.iloc[rows] for n, c in named.items()}, {n: v[rows] for n, v in numbers.items()}


def _parts(
    request: Request, scores: list[Floats], outcomes: Counts
) -> tuple[dict[str, tuple[Floats, Flags]], ClassRows | None]:
    if not request.classes:
        events = outcomes.astype(bool, copy=False)
        return {name: (own, events) for name, own in zip(request.scores, scores, strict=True)}, None
    with errors_about(_IN_A_PART):
        rows = ClassRows(abs(as_probabilities(np.array(scores).T, "The table of scores")), outcomes)
    parts = zip(
        request.parts, [rows.top_label, *map(rows.against_rest, range(len(scores)))], strict=True
    )
    return {name: (own.scores, own.outcomes > 0) for name, own in parts}, rows


def _outcomes(column: pd.Series, request: Request, census: Census) -> Counts:
    if not request.classes:
        return _events(column, request.pos_label, census)
    with errors_about(_IN_A_PART):
        return code_classes(column, request.classes, describe(column))


def _events(column: pd.Series, pos_label: Hashable | None, census: Census) -> Flags:
    """Whether these labels are fit to be outcomes is judged once all are known."""
    if column.dtype.kind in "biuf" and stands_for_event(1, pos_label):
        values = np.asarray(column)
        events = values == 1
        if (ones := int(np.count_nonzero(events))) == np.count_nonzero(values != 0):
            labels = (False, True) if column.dtype.kind == "b" else (0, 1)
            census.outcomes += dict(zip(labels, (len(values) - ones, ones), strict=True))
            return events
    codes, uniques = distinct_values(column)
    if len(uniques) > MOST_SPELLINGS:
        with errors_about(_IN_A_PART):
            encode_outcomes(column, pos_label, describe(column), setting="table")  # which refuses
    census.outcomes.update(dict(zip(uniques.tolist(), np.bincount(codes).tolist(), strict=True)))
    return np.array([stands_for_event(label, pos_label) for label in uniques.tolist()])[codes]


def _numbers(column: pd.Series) -> Floats:
    with errors_about(_IN_A_PART):
        return numbers_of(column).to_numpy(dtype=float)


def _scores(column: pd.Series, census: Census, request: Request) -> Floats:
    scores = _numbers(column)
    # A matrix's own check can tell why it is out of range.
    if request.classes or (scores.min() > 0 and scores.max() <= 1):
        return scores
    census.note(
        column,
        "outside [0, 1]. Only probabilities can be streamed: divide any per cent by 100.",
        (scores < -checks.END_ROUND_OFF) | (scores > 1 + checks.END_ROUND_OFF),
    )
    return abs(scores.clip(0, 1))  # -0.0 would pass for an event in `_by_outcome`


def _weights(column: pd.Series, census: Census) -> Floats:
    weights = _numbers(column)
    census.note(column, "below 0.", weights < 0)
    census.note(column, "too large for a weight.", weights > 2**53)
    return weights


def _costs(column: pd.Series, role: str, census: Census) -> Floats:
    costs = _numbers(column)
    census.note(column, "too large for a cost.", abs(costs) > checks.LARGEST_NUMBER)
    if role in ("cost_fp", "cost_fn"):
        census.note(column, "below 0, which the cost of an error cannot be.", costs < 0)
    return costs
