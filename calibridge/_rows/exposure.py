"""Censored rows for a fit along features, on which the censoring itself may depend.

Weights for censoring would then make a feature with short follow-up look risky. Here each row
stands for itself alone. See ``docs/derivations.md``.
"""

import numpy as np

from calibridge._numerics.arrays import Counts, Floats
from calibridge._rows.labels import members_of
from calibridge._rows.rows import Rows

#: Riskier rows have their events sooner, so the timing is learnt in strata with so many events.
_EVENTS_EACH, _MOST_STRATA = 50, 8


def with_exposure(rows: Rows, probabilities: Floats) -> tuple[Counts, Floats]:
    """Outcomes, and the share of a row that each counts for.

    A row censored at t has the event with the chance ``q = p a / (p a + (1 - p) b)``, where a and b
    are the shares of the events and of the others that last beyond t. It counts for as much of a
    non-event, or else of an event, as has the residual ``q - p``.
    """
    outcomes, exposure = rows.outcomes.copy(), np.ones(len(rows))
    if (known := rows.follow_up.weights) is None:
        return outcomes, exposure
    times, weights = rows.follow_up.times, rows.weights
    assert times is not None
    assert weights is not None
    events = np.count_nonzero(outcomes)
    count = np.clip(events // _EVENTS_EACH, 1, _MOST_STRATA)
    cuts = np.sort(probabilities[outcomes > 0])[np.arange(1, count) * events // count]
    for own in members_of(np.searchsorted(cuts, probabilities)):
        p = probabilities[lost := own[known[own] == 0]]
        a, b = (
            _share_beyond(times[lost], times[of], weights[of])
            for of in (own[outcomes[own] > 0], own[outcomes[own] == 0])
        )
        outcomes[lost] = a > b
        exposure[lost] = abs(a - b) * np.where(a > b, p, 1 - p) / (p * a + (1 - p) * b + 1e-300)
    return outcomes, exposure


def _share_beyond(at: Floats, times: Floats, weights: Floats) -> Floats:
    order = times.argsort()
    running = np.append(0, weights[order].cumsum())
    return 1 - running[times[order].searchsorted(at, "right")] / (running[-1] or 1)
