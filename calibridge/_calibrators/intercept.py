"""Recalibration in the large."""

import numpy as np

from calibridge._calibrators.base import Calibrator, coefficients_of
from calibridge._calibrators.platt import CLIP
from calibridge._numerics.log_odds import log_odds
from calibridge._numerics.logistic import fit_logistic
from calibridge._numerics.maps import BetaMap
from calibridge._numerics.score_map import ScoreMap
from calibridge._rows.rows import Rows


class InterceptCalibrator(Calibrator):
    """``sigmoid(intercept_ + logit(s))``: one shift, which makes the mean score the event rate.

    A change of prevalence alone needs just such a shift (Saerens, Latinne and Decaestecker, 2002).
    ``standard_errors_`` holds that of the intercept, for independent rows.
    """

    def _fit_map(self, rows: Rows) -> ScoreMap:
        offset = log_odds(rows.scores, CLIP)
        fit = fit_logistic(np.empty((1, len(rows))), rows.events, rows.weights, offset=offset)
        self.standard_errors_ = fit.standard_errors
        return BetaMap(1.0, 1.0, coefficients_of(fit, "The intercept", rows, 0)[0], CLIP)

    def _publish(self, fitted: BetaMap) -> None:
        self.intercept_ = fitted.c
