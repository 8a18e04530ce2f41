"""Local regression."""

import math

from calibridge._calibrators.base import Calibrator
from calibridge._errors import InputError
from calibridge._numerics.locfit import fit_locfit, window_rows
from calibridge._numerics.score_map import ScoreMap
from calibridge._rows import checks
from calibridge._rows.rows import Rows


class LocalCalibrator(Calibrator):
    """R's ``locfit(y ~ lp(s, nn, deg), kern)``, clipped to [0, 1]. Takes any finite score.

    Least-squares polynomials are fitted at locfit's vertices and interpolated as it does
    (Loader, 1999). The map need not be monotone. A bare ``locfit(y ~ lp(s))`` is
    ``LocalCalibrator(nn=0.7, degree=2, kernel="tricube")``.

    Parameters
    ----------
    nn : float
        The share of the rows in each window. Above 1, the window is wider than the scores.
    degree : {0, 1, 2}
    kernel : {"rect", "tricube"}

    Examples
    --------
    >>> local = cb.LocalCalibrator(nn=1.0).fit([0.2, 0.4, 0.6, 0.8], [0, 1, 0, 1])
    >>> local.predict([0.25, 0.5])
    array([0.25, 0.5 ])
    """

    takes_any_score = True

    def __init__(self, *, nn: float = 0.15, degree: int = 1, kernel: str = "rect") -> None:
        self.nn = nn
        self.degree = degree
        self.kernel = kernel

    def _fit_map(self, rows: Rows) -> ScoreMap:
        nn = checks.as_positive(self.nn, "nn", below=1e6)
        degree = checks.as_choice(self.degree, "degree", (0, 1, 2))
        kernel = checks.as_choice(self.kernel, "kernel", ("rect", "tricube"))
        view = rows.view
        if window_rows(view.total_rows, nn) < 2:
            raise InputError(
                f"Local regression has too few rows: nn={nn:g} needs {math.ceil(2 / nn):,}, "
                f"and there are {view.total_rows:g}."
            )
        return fit_locfit(view, nn, degree, kernel)
