"""The seeded splits of the rows."""

from dataclasses import dataclass

import numpy as np

from calibridge._errors import InputError
from calibridge._numerics.arrays import Counts, Indices
from calibridge._rows.design import Independent

_MOST_REDRAWS = 2000
_FEWEST_PER_CLASS = 10


@dataclass(frozen=True)
class Split:
    """Row numbers. `train` and `tune` are empty when nothing is trained."""

    train: Indices
    tune: Indices
    decision: Indices
    test: Indices


def split_rows(outcomes: Counts, groups: Indices | None, seed: int, *, trains: bool) -> Split:
    """Stratified shares of 45, 15, 20 and 20%; or, with no training, halves."""
    rarer = np.bincount(outcomes, minlength=2).min()
    if rarer < _FEWEST_PER_CLASS:
        raise InputError(
            f"Too few rows for a contest: it needs {_FEWEST_PER_CLASS} of each class, "
            f"and the rarer has {rarer}."
        )
    shares = (0.45, 0.15, 0.2, 0.2) if trains else (0.5, 0.5)
    if groups is not None:
        return _split_groups(outcomes, groups, seed, (0.45, 0.6, 0.8) if trains else (0, 0, 0.5))
    unused = [np.arange(0)] * (4 - len(shares))
    return Split(*unused, *Independent().split(outcomes, shares, seed))


def _split_groups(outcomes: Counts, groups: Indices, seed: int, cuts: tuple[float, ...]) -> Split:
    """Deal whole groups, those with and those without events each in the wanted shares."""
    draw = np.random.default_rng(seed)
    rows, has_events = np.bincount(groups), np.bincount(groups, outcomes) > 0
    wanted = np.diff([0, *cuts, 1]) > 0
    for _ in range(_MOST_REDRAWS):
        part = np.empty(len(rows), dtype=np.intp)
        for stratum in (has_events, ~has_events):
            order = draw.permutation(stratum.nonzero()[0])
            midpoints = (rows[order].cumsum() - rows[order] / 2) / max(rows[order].sum(), 1)
            part[order] = np.searchsorted(cuts, midpoints)
        classes = np.bincount(2 * part[groups] + outcomes, minlength=8).reshape(4, 2)
        if classes[wanted].all():
            return Split(*((part[groups] == which).nonzero()[0] for which in range(4)))
    raise InputError(
        f"The {len(rows):,} groups are too few or too uneven to give each of the "
        f"{wanted.sum()} splits both classes."
    )


def decision_order(outcomes: Counts, seed: int, smallest: int) -> Indices:
    """An order of the decision rows whose first `smallest` hold both classes."""
    draw = np.random.default_rng(5000 + seed)
    for _ in range(_MOST_REDRAWS):
        order = draw.permutation(len(outcomes))
        if 0 < outcomes[order[:smallest]].sum() < smallest:
            return order
    raise InputError(f"A size of {smallest:,} rows is too small to hold both classes.")
