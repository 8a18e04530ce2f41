"""A table of events out of trials, as weighted rows."""

import numpy as np

from calibridge._numerics.arrays import Counts, Flags, Floats, Indices, running_total
from calibridge._rows.units import product

_TOTAL = (
    "that may be a sum of other rows, in both counts. Delete a row of totals; if this is not one, "
    "split it into two rows."
)
#: Subtotals make up half of all trials, or a third beside a grand total. Chance makes far less.
_LEAST_IN_SUBTOTALS = 0.3
_FEWEST_SUMMED = 20
#: So many events are not the sum of others by chance, even in one row, or to within `_NEARLY`;
#: unless the counts are round, or the rows outnumber them.
_MANY_EVENTS, _NEARLY = 100, 0.002


def count_faults(
    events: Floats, trials: Floats, weights: Floats | None
) -> list[tuple[str, str, Flags]]:
    """By the role of its column, each way in which a count can be wrong, and the rows that are."""
    counts = {"outcome": events, "trials": trials}
    if weights is not None:
        counts["weight"] = weights
    fault = "that cannot be a count. With trials, it takes whole numbers from 0 up."
    return [
        *((role, fault, (x < 0) | (x > 2**53) | (x != np.floor(x))) for role, x in counts.items()),
        ("outcome", "above the number of trials.", events > trials),
        ("trials", _TOTAL, _are_totals(events, trials)),
    ]


def _are_totals(events: Floats, trials: Floats) -> Flags:
    """A spreadsheet's totals, which would count cases twice: of all other rows, in any place; or of
    the rows just above or below.
    """
    is_large = (events >= _MANY_EVENTS) & (events % 10 + trials % 100 > 0)
    is_large &= len(trials) <= _MANY_EVENTS
    halves = [abs(2 * of - of.sum()) <= _NEARLY * of * is_large for of in (events, trials)]
    is_total = halves[0] & halves[1] & (len(trials) > 2)
    for way in (slice(None), slice(None, None, -1)):
        sums = _sum_the_rows_above(events[way], trials[way])[way]
        if sums.sum() > 1 and trials @ sums >= _LEAST_IN_SUBTOTALS * trials.sum():
            is_total |= sums
        is_total |= sums & is_large
    return is_total & (events > 0)


def _sum_the_rows_above(events: Floats, trials: Floats) -> Flags:
    """Of two or more. Small counts would do so by chance."""
    hit, tried = (running_total(of)[:-1] for of in (events, trials))
    first = tried.searchsorted(tried - trials).clip(max=len(trials) - 1)
    is_sum = (tried - tried[first] == trials) & (hit - hit[first] == events)
    return is_sum & (first < np.arange(len(trials)) - 1) & (trials >= _FEWEST_SUMMED)


def split_trials(
    events: Floats, trials: Floats, weights: Floats | None
) -> tuple[Indices, Counts, Floats]:
    """A row for each row's non-events and one for its events: its source, outcome and cases."""
    cases = product(np.array([trials - events, events]), weights).T
    source, outcomes = cases.nonzero()
    return source, outcomes.astype(np.int8), cases[source, outcomes]
