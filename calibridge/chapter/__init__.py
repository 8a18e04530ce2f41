"""The chapter's R interface (Fernandes Machado and others, 2024), name for name.

R's tables are data frames here, its lists are dicts, and row numbers start at 0. Random draws
follow R's stream: `set_seed` is ``set.seed``. ``docs/chapter.md`` lists the departures.
"""

from calibridge.chapter._curves import (
    ci_scores_bins,
    get_summary_bins,
    local_ci_scores,
    recalibrate,
)
from calibridge.chapter._data import get_samples, set_seed, sim_data
from calibridge.chapter._metrics import (
    brier_score,
    compute_gof,
    compute_metrics,
    e_calib_error,
    local_calib_score,
    qmse_error,
    weighted_mse,
)

__all__ = [
    "brier_score",
    "ci_scores_bins",
    "compute_gof",
    "compute_metrics",
    "e_calib_error",
    "get_samples",
    "get_summary_bins",
    "local_calib_score",
    "local_ci_scores",
    "qmse_error",
    "recalibrate",
    "set_seed",
    "sim_data",
    "weighted_mse",
]
