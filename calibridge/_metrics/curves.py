"""Calibration curves: the event rate against the score, with intervals."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calibridge._cautions import collect_cautions
from calibridge._errors import InputError
from calibridge._metrics.sample import GRID, MetricOptions, Sample, local_fit
from calibridge._numerics.arrays import Floats
from calibridge._numerics.binomial import INTERVALS, binomial_interval
from calibridge._numerics.bins import Bins
from calibridge._numerics.percentiles import percentile_interval
from calibridge._numerics.sorted_scores import SortedScores
from calibridge._rows import checks
from calibridge._rows.sampling_options import sampled_rows

MOST_RESAMPLES = 100_000
_WEIGHTED_METHODS = ("quantile", "uniform", "isotonic", "smooth")
_METHODS = ("moving_average", "local", *_WEIGHTED_METHODS)


def calibration_curve(
    y: ArrayLike,
    p: ArrayLike,
    *,
    method: str = "quantile",
    n_bins: int = 10,
    interval: str = "probit",
    level: float = 0.95,
    n_resamples: int = 200,
    random_state: checks.RandomState = 0,
    seed: int = 1,
    sample_weight: ArrayLike | None = None,
    sampling_weight: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
    follow_up: ArrayLike | None = None,
    horizon: float | None = None,
    competing: Hashable | Iterable[Hashable] | None = None,
    censoring: str = "auto",
    pos_label: Hashable | None = None,
) -> pd.DataFrame:
    """The observed event rate along the scores.

    Parameters
    ----------
    method : {"quantile", "uniform", "moving_average", "local", "isotonic", "smooth"}
        The bins of `qmse` or of `ece`, the windows of `wmse`, the fit of `lcs`, the corners of
        the isotonic fit, or a spline with a pointwise confidence band. The windows and
        ``local`` take no weights or clusters.
    interval : str
        For bins and windows, a method of R's ``binom.confint``: ``probit``, ``exact``, ``ac``,
        ``asymptotic``, ``wilson``, ``prop.test``, ``bayes``, ``logit`` or ``cloglog``.
    level : float
        The coverage of the intervals.
    n_resamples, random_state : int
        The bootstrap behind the interval of ``local``. The bootstrap is not valid for
        ``isotonic``, whose limits are NaN; `diagnose` gives it a consistency band.
        None or a NumPy generator gives a seed, which the frame keeps in ``attrs``.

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
    random_state = checks.as_random_state(random_state)
    design = sample_weight, sampling_weight, cluster, follow_up, horizon, competing, censoring
    rows = sampled_rows(y, p, pos_label, *design)
    if rows.weights is not None and method not in _WEIGHTED_METHODS:
        raise InputError(
            f"The {method} curve has no weighted form; use quantile, uniform or smooth."
        )
    if cluster is not None and method in ("moving_average", "local"):
        raise InputError(f"The {method} curve takes no cluster; use quantile, uniform or smooth.")
    sample = Sample(rows, MetricOptions.checked(n_bins=n_bins, seed=seed))
    if method == "smooth":
        return _frame(*sample.smooth.band(level), np.nan)
    if method == "local":
        curve = _local_curve(sample, level, n_resamples, np.random.default_rng(random_state))
        curve.attrs["random_state"] = random_state
        return curve
    if method == "isotonic":
        corners = sample.isotonic.linear_map()
        return _frame(corners.knots, corners.values, np.nan, np.nan, np.nan)
    if method == "moving_average":
        size = np.full(len(GRID), sample.window_size or np.nan, dtype=float)
        return _frame(GRID, *binomial_interval(sample.window_events, size, level, interval), size)
    bins = sample.quantile_bins if method == "quantile" else sample.uniform_bins
    return _frame(*binned_curve(sample, bins, level, interval))


def binned_curve(
    sample: Sample, bins: Bins, level: float = 0.95, interval: str = "probit"
) -> tuple[Floats, ...]:
    """Each bin's mean score, event rate, limits and rows."""
    cuts = sample.view.scores[bins.edges[1:-1]]
    events, cases = sample.cohort.variance.binomial_counts(cuts, bins.events, bins.rows)
    return bins.mean_score, *binomial_interval(events, cases, level, interval), bins.rows


def _local_curve(
    sample: Sample, level: float, n_resamples: int, generator: np.random.Generator
) -> pd.DataFrame:
    curve, _ = sample.local_curve
    # Each row keeps its noise, so that one sort serves every resample.
    noisy, draws = sample.jittered_scores(), np.empty((n_resamples, len(GRID)))
    order, rows = noisy.argsort(), len(noisy)
    noisy, outcomes = noisy[order], sample.rows.outcomes[order]
    with collect_cautions():  # the sample itself has raised those that matter
        for draw in draws:
            counts = np.bincount(generator.integers(rows, size=rows), minlength=rows)[order]
            draw[:] = local_fit(SortedScores(noisy.repeat(counts), outcomes.repeat(counts)))
    lower, upper = percentile_interval(draws, level)
    return _frame(GRID, curve, lower, upper, np.nan)[np.isfinite(curve)].reset_index(drop=True)


def _frame(*columns: Floats | float) -> pd.DataFrame:
    names = ["score", "observed", "lower", "upper", "rows"]
    return pd.DataFrame(dict(zip(names, columns, strict=True)))
