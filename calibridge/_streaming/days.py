"""Coarse counts for each day. Which period a date is in is judged once all dates are known."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from calibridge._errors import InputError
from calibridge._inference.drift import SCORE_BUCKETS, score_buckets
from calibridge._numerics.arrays import Flags, Floats, Indices
from calibridge._rows.rows import Rows
from calibridge._streaming.sums import Terms, Weighting, mean_scores
from calibridge._tables.dates import day_texts, refuse_counts

_MOST_DAYS = 20_000


def check_days(days: int) -> None:
    if days > _MOST_DAYS:
        raise InputError(f"There are more dates than the {_MOST_DAYS:,} that can be streamed.")


@dataclass
class DaySums:
    days: list[str] = field(default_factory=list)
    #: By day, and then as from `day_sums`.
    sums: Floats = field(default_factory=lambda: np.empty(0))

    def add(self, other: "DaySums") -> None:
        places = {day: place for place, day in enumerate(dict.fromkeys(self.days + other.days))}
        check_days(len(places))
        sums = np.zeros((len(places), *other.sums.shape[1:]))
        sums[[places[day] for day in other.days]] = other.sums
        if self.days:
            sums[: len(self.days)] += self.sums
        self.days, self.sums = list(places), sums


def day_codes(column: pd.Series) -> tuple[Indices, list[str]]:
    """Each row's day, and the days as text. A time counts in its own zone."""
    if column.dtype.kind == "M":
        column = column.dt.tz_localize(None).dt.floor("D")
    codes, distinct = pd.factorize(column)
    days, texts = pd.factorize(day_texts(pd.Series(distinct)))
    refuse_counts(pd.Series(texts, name=column.name))
    check_days(len(texts))
    return days[codes], list(texts)


def day_sums(
    days: Indices,
    scores: Floats,
    events: Flags,
    terms: Terms,
    cuts: tuple[float, ...],
    *,
    by_bucket: bool,
) -> Floats:
    """For each day, the sums between the cuts and perhaps in each of drift's buckets too. Only the
    alarm needs those, and it watches no single group.
    """
    shape = int(days.max()) + 1, len(cuts) + (SCORE_BUCKETS if by_bucket else 1)
    codes = days * shape[1] + (score_buckets(scores) if by_bucket else 0)
    codes += np.searchsorted(cuts, scores, "right") if cuts else 0
    return terms.in_cells(codes, math.prod(shape), scores, events).reshape(*shape, 2, -1)


def period_rows(
    by_day: DaySums, periods: dict[str, int], cuts: tuple[float, ...], by: Weighting
) -> tuple[Rows, Indices]:
    """Weighted rows from each day's sums and period, and the period of each row."""
    totals = np.zeros((max(periods.values()) + 1, *by_day.sums.shape[1:]))
    np.add.at(totals, [periods[day] for day in by_day.days], by_day.sums)
    means = mean_scores(sums := totals.reshape(-1, *totals.shape[2:]))
    for cut in cuts:  # round-off in a sum must not put scores that equal a cut below it
        means[np.isclose(means, cut, rtol=1e-10, atol=0)] = cut
    rows, cells = by.rows(sums, means)
    return rows, cells // totals.shape[1]
