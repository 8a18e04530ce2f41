"""The seeded splits of the rows, each made when it is needed."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from calibridge._cautions import caution
from calibridge._errors import InputError
from calibridge._numerics.arrays import Counts, Indices
from calibridge._parallel import Progress
from calibridge._rows.design import MOST_REDRAWS, Design
from calibridge._rows.rows import Rows
from calibridge._rows.survey import Survey
from calibridge._rows.timeline import Timeline

_FEWEST_PER_CLASS = 10
#: Dealing this many rows, over all the seeds, takes a few seconds.
_ROWS_WORTH_PROGRESS = 10**7


@dataclass(frozen=True)
class Split:
    """Row numbers. `train` and `tune` are empty when nothing is trained."""

    train: Indices
    tune: Indices
    decision: Indices
    test: Indices


@dataclass(frozen=True)
class Splits:
    """Shares of 45, 15, 20 and 20%; or, with no training, halves."""

    outcomes: Counts
    dealer: Design | Timeline
    count: int
    trains: bool

    def each(self, progress: Progress | None) -> Iterable[Split]:
        """One split after another, with progress if that is slow."""
        drawn = map(self.draw, range(self.count))
        if progress and self.count * len(self.outcomes) >= _ROWS_WORTH_PROGRESS:
            return progress(drawn, total=self.count, desc="Splits")
        return drawn

    def draw(self, seed: int) -> Split:
        shares = (0.45, 0.15, 0.2, 0.2) if self.trains else (0.5, 0.5)
        unused = [np.arange(0)] * (4 - len(shares))
        return Split(*unused, *self.dealer.split(self.outcomes, shares, seed))


def grouped(rows: Rows, groups: Indices | None) -> Design:
    """The design that keeps any groups whole."""
    return rows.design if groups is None else Survey(rows.weights, groups)


def plan_splits(
    outcomes: Counts, design: Design, dates: Indices | None, seeds: int, *, trains: bool
) -> Splits:
    rarer = np.bincount(outcomes, minlength=2).min()
    if rarer < _FEWEST_PER_CLASS:
        raise InputError(
            f"Too few rows for a contest: it needs {_FEWEST_PER_CLASS} of each class, "
            f"and the rarer has {rarer}."
        )
    if dates is None:
        return Splits(outcomes, design, seeds, trains)
    timeline = Timeline(dates, outcomes, seeds)
    if timeline.windows < seeds:
        caution(
            "few_windows",
            f"The dates give {timeline.windows} test windows with both classes, not {seeds}.",
        )
    return Splits(outcomes, timeline, timeline.windows, trains)


def decision_order(outcomes: Counts, seed: int, smallest: int) -> Indices:
    """An order of the decision rows whose first `smallest` hold both classes."""
    draw = np.random.default_rng(5000 + seed)
    for _ in range(MOST_REDRAWS):
        order = draw.permutation(len(outcomes))
        if 0 < outcomes[order[:smallest]].sum() < smallest:
            return order
    raise InputError(f"A size of {smallest:,} rows is too small to hold both classes.")
