"""Beta calibration."""

import math
from collections.abc import Callable

import numpy as np

from calibridge._calibrators.base import Calibrator, coefficients_of
from calibridge._numerics.arrays import Floats, blocks
from calibridge._numerics.log_odds import log_odds
from calibridge._numerics.logistic import fit_logistic
from calibridge._numerics.maps import BetaMap
from calibridge._numerics.score_map import ScoreMap
from calibridge._rows import checks
from calibridge._rows.rows import Rows


class BetaCalibrator(Calibrator):
    """``sigmoid(c_ + a_ * ln(s) - b_ * ln(1 - s))``, fitted by maximum likelihood.

    This is the beta calibration of Kull, Silva Filho and Flach (2017).

    Parameters
    ----------
    parameters : {"abm", "am", "ab"}
        The forms of R's betacal. ``abm`` fits all three; if a < 0 it refits with a = 0, and
        otherwise if b < 0 with b = 0. ``am`` holds a = b. ``ab`` maps 0.5 to 0.5.
    clip : float
        Scores are clipped to [clip, 1 - clip]. R's betacal uses 1e-16.

    Examples
    --------
    >>> scores, outcomes = [0.2] * 4 + [0.5] * 2 + [0.8] * 4, [0, 0, 0, 1, 0, 1, 0, 1, 1, 1]
    >>> cb.BetaCalibrator().fit(scores, outcomes).predict([0.2, 0.5, 0.8])
    array([0.25, 0.5 , 0.75])
    """

    def __init__(self, *, parameters: str = "abm", clip: float = 1e-6) -> None:
        self.parameters = parameters
        self.clip = clip

    def _fit_map(self, rows: Rows) -> ScoreMap:
        form = checks.as_choice(self.parameters, "parameters", ("abm", "am", "ab"))
        clip = checks.as_real(self.clip, "clip", 1e-16, 0.25)

        def regress(*features: Callable[[Floats], Floats], intercept: bool = True) -> list[float]:
            design = np.empty((1 + len(features), len(rows)))
            for part in blocks(len(rows)):
                clipped = rows.scores[part].clip(clip, 1 - clip)
                for row, feature in enumerate(features, start=1):
                    design[row, part] = feature(clipped)
            fit = fit_logistic(design, rows.events, rows.weights, intercept=intercept)
            return coefficients_of(fit, "Beta calibration", rows, clip)

        if form == "am":
            c, a = regress(log_odds)
            return BetaMap(a, a, c, clip)
        if form == "ab":
            _, a, b = regress(
                lambda s: np.log(2 * s), lambda s: -np.log(2 - 2 * s), intercept=False
            )
            return BetaMap(a, b, (a - b) * math.log(2), clip)
        c, a, b = regress(np.log, _upper_tail)
        if a < 0:
            a, (c, b) = 0.0, regress(_upper_tail)
        elif b < 0:
            b, (c, a) = 0.0, regress(np.log)
        return BetaMap(a, b, c, clip)

    def _publish(self, fitted: BetaMap) -> None:
        self.a_, self.b_, self.c_ = fitted.a, fitted.b, fitted.c


def _upper_tail(scores: Floats) -> Floats:
    return -np.log(1 - scores)
