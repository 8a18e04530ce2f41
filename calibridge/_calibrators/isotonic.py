"""Isotonic regression."""

from calibridge._calibrators.base import Calibrator
from calibridge._numerics.isotonic import fit_isotonic
from calibridge._numerics.score_map import ScoreMap
from calibridge._rows import checks
from calibridge._rows.rows import Rows


class IsotonicCalibrator(Calibrator):
    """The least-squares non-decreasing fit (Zadrozny and Elkan, 2002). Takes any finite score.

    Parameters
    ----------
    interpolation : {"linear", "step"}
        Between fitted scores, a straight line, or the value of the next fitted score up, as in
        R's ``as.stepfun(isoreg())``. Beyond them, both are constant.

    Examples
    --------
    >>> cb.IsotonicCalibrator().fit([0.1, 0.2, 0.4, 0.8], [0, 1, 0, 1]).predict([0.3, 0.6])
    array([0.5 , 0.75])
    """

    takes_any_score = True

    def __init__(self, *, interpolation: str = "linear") -> None:
        self.interpolation = interpolation

    def _fit_map(self, rows: Rows) -> ScoreMap:
        checks.as_choice(self.interpolation, "interpolation", ("linear", "step"))
        fit = fit_isotonic(rows.view)
        return fit.step_map() if self.interpolation == "step" else fit.linear_map()
