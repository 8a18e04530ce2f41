"""Which groups get a censoring curve of their own, and which stop short of the horizon."""

import numpy as np

from calibridge._numerics.arrays import Flags, Floats, Indices, running_total
from calibridge._numerics.risk_times import RiskTimes
from calibridge._rows.design import Design
from calibridge._rows.labels import members_of
from calibridge._rows.units import or_ones

#: A group is small if it has both fewer cases than this and less than this share of them all.
FEW_CASES, SMALL_SHARE = 100, 0.1
#: Small groups share a curve if their rates of censoring round to the same power of this.
_ALIKE = 2
#: No stratum is held to stop short for rows that weigh under so many times the usual.
_HEAVY = 20
#: Of the groups that are held to stop short of the horizon, the share that may do so by chance.
_FALSE_DISCOVERIES = 0.05


def strata_of(
    groups: Indices, times: Floats, is_censored: Flags, weights: Floats, design_effect: float
) -> Indices:
    """Each group is a stratum, but small ones join those that are censored at a like rate.

    A curve of ten rows often ends early by chance, and its standard error is too small.
    """
    sizes = np.bincount(groups, weights) + 1e-6
    is_small = (sizes < min(FEW_CASES, SMALL_SHARE * weights.sum()))[groups]
    if not is_small.any():
        return groups
    cases = weights[is_small] / design_effect
    rates = _relative_rates(groups[is_small], times[is_small], is_censored[is_small], cases)
    powers = np.rint(np.log(rates) / np.log(_ALIKE)).astype(np.intp)
    strata = groups.astype(np.intp)
    strata[is_small] = len(sizes) + powers - powers.min()
    return strata


def _relative_rates(groups: Indices, times: Floats, is_censored: Flags, weights: Floats) -> Floats:
    """By row, its group's ``(1 + v O) / (1 + v E)`` for the observed and expected counts of
    censored rows: the empirical Bayes rate of Clayton and Kaldor (1987).

    The variance v of the true rates is by moments, so groups that differ by chance all get about 1.
    """
    risk_times, places = RiskTimes.of(times, is_censored, None)
    lost = weights * is_censored
    hazards = risk_times.sums_at(places, lost) / risk_times.sums_from(places, weights)
    observed = np.bincount(groups, lost)
    expected = np.bincount(groups, weights * risk_times.running_total(hazards)[places])
    by_chance = risk_times.sums_at(places, lost) @ (1 - hazards)
    excess = np.square(observed - expected).sum() - by_chance
    variance = excess / (expected @ expected) if excess > 0 else 0
    return ((1 + variance * observed) / (1 + variance * expected))[groups]


def stops_short(
    horizon: float, groups: Indices, strata: Indices, times: Floats, design: Design
) -> Flags:
    """By row, whether its stratum does so among all rows, or its group within that stratum."""
    found = _ends_early(horizon, strata, times, design)
    for shared in filter(len, members_of(strata)[groups.max() + 1 :]):
        found[shared] |= _ends_early(horizon, groups[shared], times[shared], design.take(shared))
    return found


def barely_reaches(strata: Indices, is_censored: Flags, reaches: Flags, design: Design) -> Flags:
    """By row, whether its stratum's censored rows would rest on a handful that reach the horizon.

    Each weighs ``w = (censored + reached) / reached`` over the same for all rows. From √n / 2, its
    one outcome moves the risk by a standard error, and an interval from so few is far too short.
    """
    weights, cases = (or_ones(of, len(strata)) for of in (design.weights, design.cases))
    lost, reached = (np.bincount(strata, weights * of) for of in (is_censored, reaches))
    limit = max(_HEAVY, np.sqrt(cases.sum()) / 2) * (lost.sum() + reached.sum())
    is_heavy = (lost + reached) * reached.sum() > limit * reached
    return (is_heavy & (reached > 0) & (np.bincount(strata, cases * reaches) < FEW_CASES))[strata]


def _ends_early(horizon: float, parts: Indices, times: Floats, design: Design) -> Flags:
    """By row, whether its part's follow-up ends before the horizon, and not by chance.

    All of a part's n cases end by its longest time t with the chance ``F(t)ⁿ``, for the share F of
    cases that do in the parts that reach the horizon. Those chances are judged together, as by
    Benjamini and Hochberg (1995).
    """
    weights, reaches = or_ones(design.weights, len(times)), times >= horizon
    sizes, longest = np.bincount(parts, weights), np.zeros(parts.max() + 1)
    np.maximum.at(longest, parts, times)
    is_short = longest < horizon
    if is_short[parts].all() or not is_short[parts].any():
        return np.zeros(len(parts), dtype=bool)
    # Each of those parts was chosen for having a case that reaches it, so F leaves one such out.
    cases = or_ones(design.cases, len(times))
    reached, count = (np.bincount(parts, of * reaches)[~is_short] for of in (weights, cases))
    order = times.argsort()
    so_far = running_total((weights * ~is_short[parts] * ~reaches)[order])
    total = so_far[-1] + reached @ (1 - 1 / count)
    ended = (so_far[times[order].searchsorted(longest, side="right")] + 1) / (total + 1)
    chances = np.where(is_short, ended**sizes, 1)
    ranked = np.sort(chances[sizes > 0])
    is_found = ranked <= _FALSE_DISCOVERIES * np.arange(1, len(ranked) + 1) / len(ranked)
    return (chances <= ranked[is_found].max(initial=-1))[parts]
