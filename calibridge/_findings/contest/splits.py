"""The seeded splits of the rows, each made when it is needed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from calibridge._cautions import caution
from calibridge._errors import InputError
from calibridge._numerics.arrays import Counts, Indices
from calibridge._parallel import Progress
from calibridge._rows.design import Design
from calibridge._rows.splits import MOST_ATTEMPTS, draw_split
from calibridge._rows.timeline import Timeline

_FEWEST_PER_CLASS = 10
#: Splitting this many rows, over all the seeds, takes a few seconds.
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
    #: From the shares and a seed to the parts.
    splitter: Callable[[tuple[float, ...], int], list[Indices]]
    count: int
    trains: bool

    def each(self, progress: Progress | None) -> Iterable[Split]:
        """One split after another, with progress if that is slow."""
        drawn = map(self.draw, range(self.count))
        if progress and self.count * len(self.outcomes) >= _ROWS_WORTH_PROGRESS:
            return progress(drawn, total=self.count, desc="Splits")
        return drawn

    def measure(self, progress: Progress | None) -> tuple[int, float]:
        """The fewest decision rows in a split, and the test rows' share of those that it uses."""
        lengths = np.array([[*map(len, vars(split).values())] for split in self.each(progress)])
        return int(lengths[:, 2].min()), float(lengths[:, 3].mean() / lengths.sum(axis=1).mean())

    def draw(self, seed: int) -> Split:
        shares = (0.45, 0.15, 0.2, 0.2) if self.trains else (0.5, 0.5)
        unused = [np.arange(0)] * (4 - len(shares))
        return Split(*unused, *self.splitter(shares, seed))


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
        return Splits(outcomes, partial(draw_split, design, outcomes), seeds, trains)
    timeline = Timeline(dates, outcomes, seeds)
    if timeline.windows < seeds:
        caution(
            "few_windows",
            f"The dates give {timeline.windows} test windows with both classes, not {seeds}.",
        )
    return Splits(outcomes, timeline.split, timeline.windows, trains)


def decision_order(outcomes: Counts, seed: int, smallest: int) -> Indices:
    """An order of the decision rows whose first `smallest` hold both classes."""
    draw = np.random.default_rng(5000 + seed)
    for _ in range(MOST_ATTEMPTS):
        order = draw.permutation(len(outcomes))
        if 0 < outcomes[order[:smallest]].sum() < smallest:
            return order
    raise InputError(f"A size of {smallest:,} rows is too small to hold both classes.")
