"""Calibration curves: the event rate against the score, with intervals."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calibridge._cautions import collect_cautions
from calibridge._errors import InputError
from calibridge._metrics.resampling import MOST_RESAMPLES, Resampler
from calibridge._metrics.sample import GRID, MetricOptions, Sample
from calibridge._numerics.arrays import Floats
from calibridge._numerics.binomial import INTERVALS, binomial_interval
from calibridge._numerics.percentiles import percentile_interval
from calibridge._rows import checks
from calibridge._rows.rows import checked_rows

_WEIGHTED_METHODS = ("uniform", "isotonic")
_METHODS = ("quantile", "moving_average", "local", *_WEIGHTED_METHODS)


def calibration_curve(
    y: ArrayLike,
    p: ArrayLike,
    *,
    method: str = "quantile",
    n_bins: int = 10,
    interval: str = "probit",
    level: float = 0.95,
    n_resamples: int = 200,
    random_state: int = 0,
    seed: int = 1,
    sample_weight: ArrayLike | None = None,
    pos_label: Hashable | None = None,
) -> pd.DataFrame:
    """The observed event rate along the scores.

    Parameters
    ----------
    method : {"quantile", "uniform", "moving_average", "local", "isotonic"}
        The bins of `qmse` or of `ece`, the windows of `wmse`, the fit of `lcs`, or the corners
        of the isotonic fit. Only ``uniform`` and ``isotonic`` take weights.
    interval : str
        For bins and windows, a method of R's ``binom.confint``: ``probit``, ``exact``, ``ac``,
        ``asymptotic``, ``wilson``, ``prop.test``, ``bayes``, ``logit`` or ``cloglog``.
    level : float
        The coverage of the intervals.
    n_resamples, random_state : int
        The bootstrap behind the interval of ``local``. The bootstrap is not valid for
        ``isotonic``, whose limits are NaN; `diagnose` gives it a consistency band.

    Other arguments are those of `calibration_metrics`.

    Returns
    -------
    pandas.DataFrame
        ``score, observed, lower, upper``, and the ``rows`` behind each point of a bin or window.

    Examples
    --------
    >>> cb.calibration_curve([0, 1, 1, 1], [0.1, 0.3, 0.7, 0.9], n_bins=2).round(3)
       score  observed  lower  upper  rows
    0    0.2       0.5  0.041  0.959   2.0
    1    0.8       1.0  0.158  1.000   2.0
    """
    checks.as_choice(method, "method", _METHODS)
    checks.as_choice(interval, "interval", INTERVALS)
    level = checks.as_positive(level, "level", below=1)
    n_resamples = checks.as_whole(n_resamples, "n_resamples", 0, MOST_RESAMPLES)
    generator = np.random.default_rng(checks.as_random_state(random_state))
    if sample_weight is not None and method not in _WEIGHTED_METHODS:
        raise InputError(f"The {method} curve has no weighted form; use uniform or isotonic.")
    options = MetricOptions.checked(n_bins=n_bins, seed=seed)
    sample = Sample(checked_rows(y, p, sample_weight, pos_label), options)
    if method == "local":
        return _local_curve(sample, level, n_resamples, generator)
    if method == "isotonic":
        corners = sample.isotonic.linear_map()
        return _frame(corners.knots, corners.values, np.nan, np.nan, np.nan)
    return binomial_curve(sample, method, level, interval)


def binomial_curve(
    sample: Sample, method: str, level: float = 0.95, interval: str = "probit"
) -> pd.DataFrame:
    """The ``quantile``, ``uniform`` or ``moving_average`` curve of a checked sample."""
    if method == "moving_average":
        scores, events = GRID, sample.window_events
        rows = np.full(len(GRID), sample.window_size or np.nan, dtype=float)
    else:
        bins = sample.quantile_bins if method == "quantile" else sample.uniform_bins
        scores, events, rows = bins.mean_score, bins.events, bins.rows
    return _frame(scores, *binomial_interval(events, rows, level, interval), rows)


def _local_curve(
    sample: Sample, level: float, n_resamples: int, generator: np.random.Generator
) -> pd.DataFrame:
    curve, _ = sample.local_curve
    resampler, draws = Resampler(sample), np.empty((n_resamples, len(GRID)))
    with collect_cautions():  # the sample itself has raised those that matter
        for draw in draws:
            counts = sample.rows.design.resample(len(sample.rows), generator)
            draw[:], _ = resampler.bootstrap(counts).local_curve
    lower, upper = percentile_interval(draws, level)
    return _frame(GRID, curve, lower, upper, np.nan)[np.isfinite(curve)].reset_index(drop=True)


def _frame(*columns: Floats | float) -> pd.DataFrame:
    return pd.DataFrame(
        dict(zip(["score", "observed", "lower", "upper", "rows"], columns, strict=True))
    )
