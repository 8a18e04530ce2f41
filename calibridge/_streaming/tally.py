"""What is kept of some rows. Nothing is judged here that other rows could change."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from calibridge._errors import InputError, errors_about
from calibridge._metrics.formulas import logarithmic_loss, squared_loss
from calibridge._numerics.arrays import Flags, Floats, Indices, blocks
from calibridge._rows import checks
from calibridge._rows.labels import code_groups, members_of
from calibridge._rows.outcomes import MOST_SPELLINGS, stands_for_event
from calibridge._rows.trials import count_faults, split_trials
from calibridge._streaming.days import check_days, day_codes, day_totals
from calibridge._streaming.grid import buckets_of, merged
from calibridge._tables.columns import (
    MOST_GROUPS,
    check_roles,
    column_of,
    describe,
    find_missing,
    numbers_of,
    with_missing,
)
from calibridge._tables.design_columns import DesignColumns

#: Rows that are counted at once.
BATCH_ROWS = 2**19
_MOST_UNMERGED = 8
#: Of the odds, from the break-even probability to each further cut.
_DOUBLINGS = (0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 10)
_SIGN_BIT = np.uint64(63)
LOSSES = {"brier": squared_loss, "log_loss": logarithmic_loss}


@dataclass(frozen=True)
class Request:
    outcome: str
    scores: tuple[str, ...]
    weight: str | None
    group: str | None
    pos_label: Hashable | None
    n_bins: int = 10
    date: str | None = None
    trials: str | None = None
    #: The break-even probability, if there are costs.
    threshold: float | None = None

    @property
    def cuts(self) -> tuple[float, ...]:
        """That, and the other cut-offs at which each day's regret can be measured."""
        if (at := self.threshold) is None:
            return ()
        # Rounded, since machines of one cluster may differ in the last digit of a power.
        factors = (2.0 ** (side * step) for side in (-1, 1) for step in _DOUBLINGS)
        return tuple(sorted([at, *(float(f"{at / (at + f * (1 - at)):.12g}") for f in factors)]))

    @property
    def names(self) -> list[str]:
        named = (self.outcome, *self.scores, self.weight, self.trials, self.group, self.date)
        return [name for name in dict.fromkeys(named) if name is not None]


@dataclass
class BucketCounts:
    """One model's buckets in one group, and its summed `LOSSES`."""

    tables: list[Floats] = field(default_factory=list)
    losses: Floats = field(default_factory=lambda: np.zeros(len(LOSSES)))

    def add(self, other: "BucketCounts") -> None:
        self.tables += other.tables
        self.losses = self.losses + other.losses
        if len(self.tables) > _MOST_UNMERGED:
            self.buckets()

    def buckets(self) -> Floats:
        self.tables = [merged(self.tables)]
        return self.tables[0]


@dataclass
class Tally:
    rows: int = 0
    complete: int = 0
    missing: Counter[Any] = field(default_factory=Counter)
    outcomes: Counter[Any] = field(default_factory=Counter)
    #: By column and by what is wrong with them, how many values cannot be used.
    faults: Counter[tuple[str, str]] = field(default_factory=Counter)
    #: By group, which is None if there are no groups, and by score.
    counts: dict[tuple[str | None, str], BucketCounts] = field(default_factory=dict)
    #: The `day_totals` by group, which is None for all rows; by score; and by day.
    days: dict[tuple[str | None, str], dict[str, Floats]] = field(default_factory=dict)

    def add(self, other: "Tally") -> None:
        self.rows += other.rows
        self.complete += other.complete
        for name in ("missing", "outcomes", "faults"):
            getattr(self, name).update(getattr(other, name))
        for key, counts in other.counts.items():
            self.counts.setdefault(key, BucketCounts()).add(counts)
        for key, days in other.days.items():
            own = self.days.setdefault(key, {})
            own |= {day: own.get(day, 0) + totals for day, totals in days.items()}
            check_days(len(own))
        _check_groups(len({label for label, _ in self.counts}))


def total(tallies: Iterable[Tally]) -> Tally:
    whole = Tally()
    for tally in tallies:
        whole.add(tally)
    for counts in whole.counts.values():
        counts.buckets()  # so that little travels
    return whole


def tally_frame(table: pd.DataFrame, request: Request) -> Tally:
    starts = range(0, len(table), BATCH_ROWS)
    return total(_tally(table.iloc[start : start + BATCH_ROWS], request) for start in starts)


def _check_groups(groups: int) -> None:
    if groups > MOST_GROUPS:
        raise InputError(f"There are more groups than the limit of {MOST_GROUPS:,}.")


def _tally(table: pd.DataFrame, request: Request) -> Tally:
    named, tally = {name: column_of(table, name) for name in request.names}, Tally(len(table))
    design = DesignColumns(request.weight, trials=request.trials)
    check_roles(named, request.outcome, list(request.scores), design)
    if request.date is not None:
        named[request.date] = with_missing(named[request.date])
    missing, kept = find_missing(named.values())
    tally.missing += missing
    if tally.missing:
        named = {name: column[kept] for name, column in named.items()}
    tally.complete = len(named[request.outcome])
    if not tally.complete:
        return tally
    scores = {name: _scores(named[name], tally) for name in request.scores}
    weights = None if request.weight is None else _weights(named[request.weight], tally)
    if request.trials is None:
        events = _events(named[request.outcome], request.pos_label, tally)
    else:
        roles = {"outcome": request.outcome, "trials": request.trials, "weight": request.weight}
        counts = _numbers(named[request.outcome]), _numbers(named[request.trials]), weights
        for role, fault, wrong in count_faults(*counts):
            _note_faults(tally, column_of(table, roles[role]), fault, wrong)
        source, outcomes, weights = split_trials(*counts)
        named, events = {name: c.iloc[source] for name, c in named.items()}, outcomes > 0
        scores = {name: values[source] for name, values in scores.items()}
    if tally.faults or not len(events):
        return tally
    if request.date is not None:
        codes, days = day_codes(named[request.date])
        for name, values in scores.items():
            totals = day_totals(codes, values, events, weights, request.cuts, by_bucket=True)
            tally.days[None, name] = dict(zip(days, totals, strict=True))
    for label, which in _groups(None if request.group is None else named[request.group], weights):
        for name, values in scores.items():
            own = None if weights is None else weights[which]
            tally.counts[label, name] = _count(values[which], events[which], own, request)
            if request.date is not None and label is not None:
                rows = codes[which], values[which], events[which], own
                sums = day_totals(*rows, request.cuts, by_bucket=False)
                filled = np.flatnonzero(sums.any(axis=(1, 2)))
                tally.days[label, name] = dict(
                    zip([days[i] for i in filled], sums[filled], strict=True)
                )
    return tally


def _events(column: pd.Series, pos_label: Hashable | None, tally: Tally) -> Flags:
    """Whether these labels are fit to be outcomes is judged once all are known."""
    if column.dtype.kind in "biuf" and stands_for_event(1, pos_label):
        values = np.asarray(column)
        events = values == 1
        if (ones := int(np.count_nonzero(events))) == np.count_nonzero(values != 0):
            labels = (False, True) if column.dtype.kind == "b" else (0, 1)
            tally.outcomes += dict(zip(labels, (len(values) - ones, ones), strict=True))
            return events
    codes, uniques = _factorized(column)
    if len(uniques) > MOST_SPELLINGS:
        raise InputError(
            f"{describe(column)} must have two classes, but has more than {MOST_SPELLINGS} values."
        )
    tally.outcomes.update(dict(zip(uniques.tolist(), np.bincount(codes).tolist(), strict=True)))
    return np.array([stands_for_event(label, pos_label) for label in uniques.tolist()])[codes]


def _factorized(column: pd.Series) -> tuple[Indices, pd.Index]:
    try:
        return pd.factorize(column)
    except (TypeError, NotImplementedError):
        raise InputError(
            f"{describe(column)} must be one column of values, not lists of them."
        ) from None


def _numbers(column: pd.Series) -> Floats:
    with errors_about("In one part of the table"):
        return numbers_of(column).to_numpy(dtype=float)


def _note_faults(tally: Tally, column: pd.Series, fault: str, flags: Flags) -> None:
    if flags.any():
        tally.faults[describe(column), fault] += int(flags.sum())


def _scores(column: pd.Series, tally: Tally) -> Floats:
    scores = _numbers(column)
    if scores.min() > 0 and scores.max() <= 1:
        return scores
    _note_faults(
        tally,
        column,
        "outside [0, 1]. Only probabilities can be streamed: divide any per cent by 100.",
        (scores < -checks.END_ROUND_OFF) | (scores > 1 + checks.END_ROUND_OFF),
    )
    return abs(scores.clip(0, 1))  # -0.0 would pass for an event in `_by_outcome`


def _weights(column: pd.Series, tally: Tally) -> Floats:
    weights = _numbers(column)
    _note_faults(tally, column, "below 0.", weights < 0)
    _note_faults(tally, column, "too large to be a count.", weights > 2**53)
    _note_faults(
        tally,
        column,
        "with a fraction. Such weights are sampling weights, which cannot be streamed.",
        weights != np.floor(weights),
    )
    return weights


def _groups(
    column: pd.Series | None, weights: Floats | None
) -> Iterator[tuple[str | None, Indices | slice]]:
    """Each group's rows of some weight."""
    members: Any = [(None, slice(None) if weights is None else np.arange(len(weights)))]
    if column is not None:
        codes, uniques = _factorized(column)
        spelt, labels = code_groups(pd.Series(uniques))
        _check_groups(len(labels))
        short: Any = spelt.astype(np.int16)  # which sort several times faster
        members = zip(labels, members_of(short[codes]), strict=True)
    for label, which in members:
        if weights is None or len(which := which[weights[which] > 0]):
            yield label, which


def _by_outcome(
    scores: Floats, events: Flags, weights: Floats | None
) -> list[tuple[Floats, Floats | None]]:
    """The sorted scores of non-events and of events, with their weights."""
    # With the outcome in the sign bit, one sort of whole numbers does both.
    keys = events.astype(np.uint64)
    keys <<= _SIGN_BIT
    keys |= scores.view(np.uint64)
    if weights is None:
        keys.sort()
    else:
        order = keys.argsort()
        keys, weights = keys[order], weights[order]
    cut, ordered = len(keys) - np.count_nonzero(events), keys.view(float)
    np.negative(ordered[cut:], out=ordered[cut:])
    sides = slice(cut), slice(cut, None)
    return [(ordered[side], None if weights is None else weights[side]) for side in sides]


def _count(scores: Floats, events: Flags, weights: Floats | None, request: Request) -> BucketCounts:
    counts = BucketCounts()
    for outcome, (ordered, cases) in enumerate(_by_outcome(scores, events, weights)):
        if not len(ordered):
            continue
        counts.tables.append(buckets_of(ordered, cases, outcome, request.n_bins, request.cuts))
        for part in blocks(len(ordered)):
            each = (loss(ordered[part], outcome) for loss in LOSSES.values())
            counts.losses += [(x if cases is None else x * cases[part]).sum() for x in each]
    return counts
