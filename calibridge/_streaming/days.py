"""Coarse counts for each day. Which period a date is in is judged once all dates are known."""

import math

import numpy as np
import pandas as pd

from calibridge._errors import InputError
from calibridge._inference.drift import SCORE_BUCKETS, score_buckets
from calibridge._numerics.arrays import Flags, Floats, Indices
from calibridge._rows.rows import Rows
from calibridge._tables.dates import day_texts, refuse_counts

_MOST_DAYS = 20_000


def check_days(days: int) -> None:
    if days > _MOST_DAYS:
        raise InputError(f"There are more dates than the {_MOST_DAYS:,} that can be streamed.")


def day_codes(column: pd.Series) -> tuple[Indices, list[str]]:
    """Each row's day, and the days as text. A time counts in its own zone."""
    if column.dtype.kind == "M":
        column = column.dt.tz_localize(None).dt.floor("D")
    codes, distinct = pd.factorize(column)
    days, texts = pd.factorize(day_texts(pd.Series(distinct)))
    refuse_counts(pd.Series(texts, name=column.name))
    check_days(len(texts))
    return days[codes], list(texts)


def day_totals(
    days: Indices,
    scores: Floats,
    events: Flags,
    weights: Floats | None,
    cuts: tuple[float, ...],
    *,
    by_bucket: bool,
) -> Floats:
    """For each day: the non-events, the events and the summed scores, between the cuts and perhaps
    in each of drift's buckets too. Only the alarm needs those, and it watches no single group.
    """
    shape = int(days.max()) + 1, len(cuts) + (SCORE_BUCKETS if by_bucket else 1)
    codes = days * shape[1] + (score_buckets(scores) if by_bucket else 0)
    codes += np.searchsorted(cuts, scores, "right") if cuts else 0
    cases = 1.0 if weights is None else weights
    sums = (np.bincount(codes, cases * x, math.prod(shape)) for x in (~events, events, scores))
    return np.stack([each.reshape(shape) for each in sums], axis=1)


def period_rows(
    by_day: dict[str, Floats], periods: dict[str, int], cuts: tuple[float, ...]
) -> tuple[Rows, Indices]:
    """Weighted rows from each day's totals and period, and the period of each row."""
    totals = np.zeros((max(periods.values()) + 1, *next(iter(by_day.values())).shape))
    for day, own in by_day.items():
        totals[periods[day]] += own
    codes, outcomes, buckets = totals[:, :2].nonzero()
    means = totals[codes, 2, buckets] / totals[:, :2].sum(axis=1)[codes, buckets]
    for cut in cuts:  # round-off in a sum must not put scores that equal a cut below it
        means[np.isclose(means, cut, rtol=1e-10, atol=0)] = cut
    cases = totals[codes, outcomes, buckets]
    return Rows.of(means.clip(0, 1), outcomes.astype(np.int8), cases), codes
