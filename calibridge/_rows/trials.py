"""A table of events out of trials, as weighted rows."""

import numpy as np

from calibridge._numerics.arrays import Counts, Flags, Floats, Indices
from calibridge._rows.units import product

_TOTAL = (
    "that is the sum of the others, as its events are. Delete a row of totals; if this is not "
    "one, move it from the edge of the table."
)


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
        ("trials", _TOTAL, _is_a_total(events, trials)),
    ]


def _is_a_total(events: Floats, trials: Floats) -> Flags:
    """A spreadsheet's first or last row, which would count every case twice."""
    is_sum = (2 * events == events.sum()) & (2 * trials == trials.sum()) & (events > 0)
    is_sum[1:-1] = False
    return is_sum & (len(trials) > 2)


def split_trials(
    events: Floats, trials: Floats, weights: Floats | None
) -> tuple[Indices, Counts, Floats]:
    """A row for each row's non-events and one for its events: its source, outcome and cases."""
    cases = product(np.array([trials - events, events]), weights).T
    source, outcomes = cases.nonzero()
    return source, outcomes.astype(np.int8), cases[source, outcomes]
