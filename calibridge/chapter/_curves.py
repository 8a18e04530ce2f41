"""Recalibration, bins and windows."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calibridge._calibrators.method_table import make_calibrator
from calibridge._errors import InputError
from calibridge._metrics import formulas
from calibridge._metrics.sample import GRID, MOST_BINS, MetricOptions, Sample
from calibridge._numerics.binomial import INTERVALS, binomial_interval
from calibridge._numerics.windows import nearest_events
from calibridge._rows import checks
from calibridge._rows.rows import Rows, checked_rows


def recalibrate(
    obs_calib: ArrayLike,
    scores_calib: ArrayLike,
    obs_test: ArrayLike,
    scores_test: ArrayLike,
    method: str,
    iso_params: Mapping[str, float] | None = None,
    linspace: ArrayLike | None = None,
) -> dict[str, pd.DataFrame]:
    """Fit a calibrator on one set, and apply it to both sets and to `linspace`.

    `method` is ``platt``, ``isotonic`` or ``beta``, each in its ``_chapter`` form, or ``locfit``
    with ``nn`` and ``deg`` in `iso_params`. `linspace` defaults to 100 points from 0 to 1.
    Returns ``tb_score_c_calib`` and ``tb_score_c_test`` (``d, p_u, p_c``), and
    ``tb_score_c_linspace`` (``linspace, p_c``).

    Examples
    --------
    >>> tables = cb.chapter.recalibrate([0, 1, 0, 1], [0.1, 0.2, 0.4, 0.8], [1], [0.3], "isotonic")
    >>> tables["tb_score_c_test"]
       d  p_u  p_c
    0  1  0.3  0.5
    """
    from calibridge._calibrators.fitting import fit_map  # loads scikit-learn

    if checks.as_choice(method, "method", ("platt", "isotonic", "beta", "locfit")) != "locfit":
        calibrator = make_calibrator(f"{method}_chapter")
    elif iso_params is None or set(iso_params) != {"nn", "deg"}:
        raise InputError(f"For locfit, iso_params must hold nn and deg; got {iso_params!r}.")
    else:
        calibrator = make_calibrator("locfit_0")
        calibrator.set_params(nn=iso_params["nn"], degree=iso_params["deg"])
    any_range = calibrator.takes_any_score
    rows_of = partial(checked_rows, any_range=any_range)
    calib = rows_of(obs_calib, scores_calib, names=("obs_calib", "scores_calib"))
    test = rows_of(obs_test, scores_test, names=("obs_test", "scores_test"))
    grid = checks.as_scores(GRID if linspace is None else linspace, "linspace", any_range=any_range)
    fitted = fit_map(calibrator, calib)

    def table(rows: Rows) -> pd.DataFrame:
        columns = {"d": rows.events.astype(int), "p_u": rows.scores, "p_c": fitted(rows.scores)}
        return pd.DataFrame(columns)

    return {
        "tb_score_c_calib": table(calib),
        "tb_score_c_test": table(test),
        "tb_score_c_linspace": pd.DataFrame({"linspace": grid, "p_c": fitted(grid)}),
    }


def get_summary_bins(
    obs: ArrayLike, scores: ArrayLike, k: int = 10, threshold: float = 0.5
) -> pd.DataFrame:
    """Counts, means and the accuracy of ``scores > threshold`` in each of `k` quantile bins.

    Examples
    --------
    >>> cb.chapter.get_summary_bins([0, 1, 1, 1], [0.1, 0.3, 0.7, 0.9], k=2)
       score_class  nb  mean_obs  mean_score  sum_obs  accuracy
    0            1   2       0.5         0.2        1       0.5
    1            2   2       1.0         0.8        2       1.0
    """
    sample = sample_of(obs, scores, k)
    bins = sample.quantile_bins
    return pd.DataFrame(
        {
            "score_class": bins.labels,
            "nb": bins.rows.astype(int),
            "mean_obs": bins.event_rate,
            "mean_score": bins.mean_score,
            "sum_obs": bins.events.astype(int),
            "accuracy": formulas.bin_accuracy(sample, checks.as_real(threshold, "threshold")),
        }
    )


def ci_scores_bins(
    obs: ArrayLike, scores: ArrayLike, k: int, prob: float = 0.95, method: str = "probit"
) -> pd.DataFrame:
    """Each quantile bin's event rate, with the interval of R's ``binom.confint``.

    Examples
    --------
    >>> cb.chapter.ci_scores_bins([0, 1, 1, 1], [0.1, 0.3, 0.7, 0.9], k=2).round(3)
       mean  lower  upper  prediction  score_class  nb
    0   0.5  0.041  0.959         0.2            1   2
    1   1.0  0.158  1.000         0.8            2   2
    """
    bins = sample_of(obs, scores, k).quantile_bins
    mean, lower, upper = binomial_interval(bins.events, bins.rows, *_interval_options(prob, method))
    return pd.DataFrame(
        {
            "mean": mean,
            "lower": lower,
            "upper": upper,
            "prediction": bins.mean_score,
            "score_class": bins.labels,
            "nb": bins.rows.astype(int),
        }
    )


def local_ci_scores(
    obs: ArrayLike,
    scores: ArrayLike,
    tau: ArrayLike,
    nn: float,
    prob: float = 0.95,
    method: str = "probit",
) -> pd.DataFrame:
    """The event rate of the share `nn` of rows nearest `tau`, with its interval.

    Several values of `tau` give their rows stacked, from one sort.

    Examples
    --------
    >>> cb.chapter.local_ci_scores([0, 1, 1, 1], [0.1, 0.3, 0.7, 0.9], tau=0.2, nn=0.5).round(3)
       xlim  mean  lower  upper
    0   0.2   0.5  0.041  0.959
    """
    sample, points = sample_of(obs, scores), checks.as_numbers(np.atleast_1d(tau), "tau")
    rows = sample.rows
    size = round(len(rows) * checks.as_real(nn, "nn", 0, 1))
    if not size:
        raise InputError(f"Too few rows: nn={nn:g} of {len(rows)} leaves the window empty.")
    events = nearest_events(sample.view, rows.scores, rows.events, points, size)
    mean, lower, upper = binomial_interval(events, size, *_interval_options(prob, method))
    return pd.DataFrame({"xlim": points, "mean": mean, "lower": lower, "upper": upper})


def sample_of(obs: ArrayLike, scores: ArrayLike, k: int = 10) -> Sample:
    rows = checked_rows(obs, scores, names=("obs", "scores"))
    return Sample(rows, MetricOptions(n_bins=checks.as_whole(k, "k", 1, MOST_BINS)))


def _interval_options(prob: float, method: str) -> tuple[float, str]:
    return checks.as_positive(prob, "prob", below=1), checks.as_choice(method, "method", INTERVALS)
