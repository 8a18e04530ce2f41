"""The chapter's metrics."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calibridge._errors import InputError
from calibridge._metrics import formulas
from calibridge._metrics.sample import GRID, JITTER, WINDOW_SHARE, MetricOptions, Sample
from calibridge._numerics.arrays import Floats
from calibridge._numerics.confusion import standard_rates
from calibridge._numerics.density import DENSITY_FORMS, reflected_density
from calibridge._rows import checks
from calibridge._rows.rows import checked_rows
from calibridge.chapter._curves import local_ci_scores, sample_of
from calibridge.chapter._data import session


def brier_score(obs: ArrayLike, scores: ArrayLike) -> float:
    """The mean of ``(scores - obs)**2``.

    Examples
    --------
    >>> cb.chapter.brier_score([0, 1], [0.5, 1])
    0.125
    """
    return formulas.brier(sample_of(obs, scores))


def e_calib_error(obs: ArrayLike, scores: ArrayLike, k: int = 10, threshold: float = 0.5) -> float:
    """`calibridge.ece_chapter` over `k` bins. Unlike the chapter's code, it heeds `threshold`.

    Examples
    --------
    >>> cb.chapter.e_calib_error([0, 0, 0, 1], [0.25] * 4)
    0.5
    """
    return formulas.ece_chapter(sample_of(obs, scores, k), checks.as_real(threshold, "threshold"))


def qmse_error(obs: ArrayLike, scores: ArrayLike, k: int = 10, threshold: float = 0.5) -> float:
    """`calibridge.qmse` over `k` bins. As in the chapter, `threshold` has no effect on it.

    Examples
    --------
    >>> cb.chapter.qmse_error([0, 0, 0, 1], [0.75] * 4)
    0.25
    """
    return formulas.qmse(sample_of(obs, scores, k))


def weighted_mse(local_scores: pd.DataFrame, scores: ArrayLike, *, density: str = "r4.4") -> float:
    """The mean of ``(xlim - mean)**2`` over rows from `local_ci_scores`, weighted by density.

    The density of `scores` is read at as many equally spaced points from 0 to 1. `density` is
    ``"r4.3"`` for the form of R before 4.4.

    Examples
    --------
    >>> windows = cb.chapter.local_ci_scores([0, 1], [0.25, 0.75], tau=[0, 1], nn=1)
    >>> round(cb.chapter.weighted_mse(windows, [0.25, 0.75]), 6)
    0.25
    """
    if "xlim" not in local_scores or "mean" not in local_scores:
        raise InputError("local_scores must have the columns xlim and mean, from local_ci_scores.")
    points, means = (checks.as_numbers(local_scores[name], name) for name in ("xlim", "mean"))
    form = checks.as_choice(density, "density", DENSITY_FORMS)
    weights = reflected_density(np.sort(checks.as_scores(scores, "scores")), len(points), form)
    return formulas.density_weighted_error(points, means, weights)


def local_calib_score(obs: ArrayLike, scores: ArrayLike, *, density: str = "r4.4") -> float:
    """`calibridge.lcs`, with its noise drawn from the stream of `set_seed`.

    Examples
    --------
    >>> rows = cb.chapter.sim_data(seed=7)
    >>> cb.chapter.set_seed(1)
    >>> cb.chapter.local_calib_score(rows.d, rows.p) == cb.lcs(rows.d, rows.p, seed=1)
    True
    """
    rows, options = sample_of(obs, scores).rows, MetricOptions.checked(density=density)
    return formulas.lcs(Sample(rows, options, session.stream.normal(len(rows), JITTER)))


def compute_metrics(
    obs: ArrayLike,
    scores: ArrayLike,
    true_probas: ArrayLike,
    linspace: ArrayLike | None = None,
    *,
    density: str = "r4.4",
) -> pd.DataFrame:
    """One row of ``mse, brier, ece, qmse, wmse, lcs``, where ``ece`` is `e_calib_error`.

    `linspace` holds the windows' centres, by default 100 from 0 to 1. As in the chapter, ``ece``
    and ``qmse`` are NaN for constant scores.

    Examples
    --------
    >>> rows = cb.chapter.sim_data(seed=1)
    >>> float(cb.chapter.compute_metrics(rows.d, rows.p_u, rows.p).mse[0])
    0.0
    """
    sample = sample_of(obs, scores)
    varies = np.ptp(sample.rows.scores) > 0
    windows = local_ci_scores(obs, scores, GRID if linspace is None else linspace, WINDOW_SHARE)
    row = {
        "mse": _true_mse(true_probas, "true_probas", sample.rows.scores),
        "brier": formulas.brier(sample),
        "ece": formulas.ece_chapter(sample) if varies else np.nan,
        "qmse": formulas.qmse(sample) if varies else np.nan,
        "wmse": weighted_mse(windows, scores, density=density),
        "lcs": local_calib_score(obs, scores, density=density),
    }
    return pd.DataFrame([row])


def compute_gof(
    true_prob: ArrayLike, obs: ArrayLike, pred: ArrayLike, threshold: float = 0.5
) -> pd.DataFrame:
    """One row of the standard metrics when ``pred > threshold`` is positive.

    Examples
    --------
    >>> cb.chapter.compute_gof([0.5, 0.5], [0, 1], [0.25, 0.5])
           mse  accuracy  missclass_rate  sensitivity  specificity  threshold  FPR
    0  0.03125       0.5             0.5          0.0          1.0        0.5  0.0
    """
    rows = checked_rows(obs, pred, names=("obs", "pred"))
    cut = np.array([checks.as_real(threshold, "threshold")])
    rates = standard_rates(rows.view, cut)
    return pd.DataFrame(
        {
            "mse": _true_mse(true_prob, "true_prob", rows.scores),
            "accuracy": rates["accuracy"],
            "missclass_rate": rates["misclassification"],
            "sensitivity": rates["sensitivity"],
            "specificity": rates["specificity"],
            "threshold": cut,
            "FPR": rates["false_positive_rate"],
        }
    )


def _true_mse(truth: ArrayLike, name: str, scores: Floats) -> float:
    probabilities = checks.as_scores(truth, name)
    checks.check_same_length({name: probabilities, "scores": scores})
    return formulas.true_mse(probabilities, scores)
