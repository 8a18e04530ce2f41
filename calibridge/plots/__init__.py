"""Figures of results. Each draws stored numbers on `ax`, or on new axes, and returns the axes."""

from calibridge.plots._benefit import net_benefit
from calibridge.plots._calibration import calibration
from calibridge.plots._costs import cost_by_ratio, cost_by_size, paired_differences
from calibridge.plots._feature import feature
from calibridge.plots._forest import forest
from calibridge.plots._optimism import corrected_curve, instability
from calibridge.plots._regret import regret
from calibridge.plots._reliability import calibration_curve, reliability
from calibridge.plots._simulation import (
    fitted_maps,
    metric_boxes,
    roc_curves,
    simulated_curve,
    threshold_boxes,
)
from calibridge.plots._trend import trend

__all__ = [
    "calibration",
    "calibration_curve",
    "corrected_curve",
    "cost_by_ratio",
    "cost_by_size",
    "feature",
    "fitted_maps",
    "forest",
    "instability",
    "metric_boxes",
    "net_benefit",
    "paired_differences",
    "regret",
    "reliability",
    "roc_curves",
    "simulated_curve",
    "threshold_boxes",
    "trend",
]
