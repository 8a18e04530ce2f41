"""Mixture e-processes (Robbins, 1970) against log-odds that are off by a multiple of `tilt`.

The tilt is by period and by bucket of scores. The mixture is over the multiple, and over the period
in which it starts. The null is a mean gap within its margin in every period. The mixing weights and
the term for the margin are calibridge's own: see ``docs/derivations.md``.
"""

import numpy as np
from scipy.special import logsumexp

from calibridge._numerics.arrays import Floats, Indices
from calibridge._rows.units import or_ones
from calibridge._rows.weighted_rows import WeightedRows

#: The changes in log-odds that are mixed over. A huge table shows the small ones.
_SHIFTS = np.outer([1, -1], 1.6 / 2.0 ** np.arange(9)).ravel()
#: Half the prior is on drift that starts within this many periods.
_MEDIAN_START = 24


def _log_prior(count: int) -> Floats:
    """Of each starting period k: ``h / ((k + h) (k + h + 1))``, which sums to 1 over all k."""
    starts = np.arange(count) + _MEDIAN_START
    return np.log(_MEDIAN_START / (starts * (starts + 1.0)))


def by_likelihood(
    rows: WeightedRows, periods: Indices, buckets: Indices, tilt: Floats, margins: Floats
) -> Floats:
    """By period, the log of the mixture of likelihood ratios ``Π exp(b y) / (1 + s (exp(b) - 1))``.

    Taking a bucket's mean score for its rows' scores only lowers it, by Jensen's inequality.
    """
    weights = or_ones(rows.weights, len(rows))
    codes = periods * tilt.shape[1] + buckets
    size, events, expected = (
        np.bincount(codes, values, tilt.size).reshape(tilt.shape)
        for values in (weights, rows.events, weights * rows.scores)
    )
    means, logs = expected / size.clip(1e-300), []
    for shift in _SHIFTS:
        by_bucket = events * shift * tilt - size * np.log1p(means * np.expm1(shift * tilt))
        # The most that gaps within the margin could add to a row's expected likelihood ratio.
        ratios = by_bucket.sum(axis=1) - margins * np.expm1(abs(shift)) * size.sum(axis=1)
        running = ratios.cumsum()
        logs.append(running + np.logaddexp.accumulate(_log_prior(len(ratios)) - (running - ratios)))
    return logsumexp(logs, axis=0) - np.log(len(_SHIFTS))


def self_normalised(
    rows: WeightedRows, periods: Indices, buckets: Indices, tilt: Floats, margins: Floats
) -> Floats:
    """The same of ``exp(b ΣT - b² ΣT² / 2)``, for the units' totals T of the residuals.

    That has a mean of at most 1 if the totals are symmetric (de la Peña, 1999), so here it is
    approximate. A cluster is one unit, however many periods it spans.
    """
    weights = or_ones(rows.weights, len(rows))
    count, tilted = len(tilt), tilt[periods, buckets]
    residuals = tilted * (rows.outcomes - rows.scores)
    model = tilted**2 * rows.scores * (1 - rows.scores)
    by_period = [np.bincount(periods, weights * of) for of in (1, residuals, residuals**2, model)]
    products = rows.weighted_design.products(residuals, periods)
    # Only the first period may set the scale, since later rows must not change an alarm.
    mean_weight = by_period[0][0] / np.bincount(periods, rows.design.cases)[0]
    shifts = np.append(_SHIFTS, _SHIFTS[abs(_SHIFTS) > 0.1] / 2**9)[:, None] / mean_weight
    by_period[0] *= margins
    logs, variance, prior = np.empty(count), np.zeros(count), _log_prior(count)
    for last in range(count):
        # From each start up to this period.
        since = np.array([*by_period, products[last]])[:, last::-1].cumsum(axis=1)[:, ::-1]
        allowed, sums, squares, implied, crossed = since
        variance[: last + 1] += 2 * crossed - products[last, last]
        # Too few events leave residuals smaller than a calibrated model's.
        spread = variance[: last + 1] * np.maximum(implied / squares.clip(1e-300), 1)
        ratios = shifts * sums - abs(shifts) * allowed - shifts**2 * spread / 2
        logs[last] = logsumexp(ratios + prior[: last + 1]) - np.log(len(shifts))
    return logs
