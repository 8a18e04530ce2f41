"""The rows that a validation needs for precise estimates (Riley and others, 2021)."""

import math

import numpy as np
from scipy.special import ndtri

from calibridge._numerics.arrays import Floats
from calibridge._numerics.confusion import area_under_roc
from calibridge._numerics.log_odds import finite_log_odds
from calibridge._numerics.sorted_scores import sort_scores

#: The widths of the 95% intervals in their example, which are pmvalsampsize's defaults too.
WIDTHS = {"observed_expected": 0.2, "calibration_slope": 0.2, "auc": 0.1}
_Z = float(ndtri(0.975))


def for_observed_expected(scores: Floats, rates: Floats, width: float) -> float:
    """``(1 - φ) / (φ se²)`` at an event rate φ, where se is that of the ratio's logarithm."""
    rate = rates.mean()
    error = math.asinh(width / 2 / (rate / scores.mean())) / _Z
    return (1 - rate) / (rate * error**2)


def for_slope(scores: Floats, rates: Floats, width: float) -> float:
    """``Ia / (se² (Ia Ib - Iab²))``, for one row's information on the line's a and b."""
    logits, variances = finite_log_odds(scores), rates * (1 - rates)
    if not np.ptp(logits):
        return math.nan
    centred = logits - np.average(logits, weights=variances)
    return 1 / (np.mean(variances * centred**2) * (width / 2 / _Z) ** 2)


def for_auc(scores: Floats, rates: Floats, width: float) -> float:
    """Newcombe's (2006) variance, ``C (1 - C) (1 + (n / 2 - 1) k) / (n² φ (1 - φ))`` with
    ``k = (1 - C) / (2 - C) + C / (1 + C)``, solved for n.
    """
    rate, area = rates.mean(), area_under_roc(sort_scores(scores, rates, np.ones(len(scores))))
    k = (1 - area) / (2 - area) + area / (1 + area)
    a = area * (1 - area) / (rate * (1 - rate) * (width / 2 / _Z) ** 2)
    return a * k / 4 + math.sqrt((a * k / 4) ** 2 + a * (1 - k))


CRITERIA = {
    "observed_expected": for_observed_expected,
    "calibration_slope": for_slope,
    "auc": for_auc,
}
