"""Platt scaling."""

import numpy as np

from calibridge._calibrators.base import Calibrator, coefficients_of
from calibridge._numerics.arrays import blocks
from calibridge._numerics.log_odds import log_odds
from calibridge._numerics.logistic import fit_logistic
from calibridge._numerics.maps import BetaMap, LogisticMap
from calibridge._numerics.score_map import ScoreMap
from calibridge._rows import checks
from calibridge._rows.rows import Rows

CLIP = 1e-6


class PlattCalibrator(Calibrator):
    """Logistic regression on the score: ``sigmoid(intercept_ + slope_ * x)`` (Cox, 1958).

    Parameters
    ----------
    scale : {"logit", "raw"}
        x is the log-odds of the score clipped to [1e-6, 1 - 1e-6], or any finite score as it is.
    smooth_targets : bool
        Fit to ``(n1 + 1) / (n1 + 2)`` for the n1 events and ``1 / (n0 + 2)`` for the n0 others,
        which keeps the fit finite when the classes are separated (Platt, 1999).

    Attributes
    ----------
    intercept_, slope_ : float
    standard_errors_ : ndarray of shape (2,)
        Of the intercept and the slope, for independent rows. `diagnose` gives them for any design.

    Examples
    --------
    >>> platt = cb.PlattCalibrator().fit([0.1, 0.1, 0.9, 0.9], [0, 0, 1, 1])
    >>> platt.predict([0.1, 0.9]), round(platt.slope_, 6)
    (array([0.25, 0.75]), 0.5)
    """

    def __init__(self, *, scale: str = "logit", smooth_targets: bool = True) -> None:
        self.scale = scale
        self.smooth_targets = smooth_targets

    @property
    def takes_any_score(self) -> bool:  # type: ignore[override]
        return self.scale == "raw"

    def _fit_map(self, rows: Rows) -> ScoreMap:
        raw = checks.as_choice(self.scale, "scale", ("logit", "raw")) == "raw"
        design = np.empty((2, len(rows)))
        for part in blocks(len(rows)):
            design[1, part] = rows.scores[part] if raw else log_odds(rows.scores[part], CLIP)
        targets = rows.events
        if checks.as_choice(self.smooth_targets, "smooth_targets", (True, False)):
            events = float(
                np.count_nonzero(rows.events) if rows.weights is None else rows.events.sum()
            )
            high, low = (events + 1) / (events + 2), 1 / (rows.total - events + 2)
            targets = rows.events * (high - low)
            targets += low if rows.weights is None else low * rows.weights
        fit = fit_logistic(design, targets, rows.weights)
        intercept, slope = coefficients_of(fit, "Platt scaling", rows, 0 if raw else CLIP)
        self.standard_errors_ = fit.standard_errors
        return LogisticMap(intercept, slope) if raw else BetaMap(slope, slope, intercept, CLIP)

    def _publish(self, fitted: BetaMap | LogisticMap) -> None:
        if isinstance(fitted, BetaMap):
            self.intercept_, self.slope_ = fitted.c, fitted.a
        else:
            self.intercept_, self.slope_ = fitted.intercept, fitted.slope
