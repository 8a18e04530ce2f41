"""A smooth calibration curve with its confidence band, under any design."""

from functools import cached_property

import numpy as np
from scipy.special import chdtri

from calibridge._numerics.arrays import Floats
from calibridge._numerics.buckets import Buckets
from calibridge._numerics.log_odds import log_odds, sigmoid
from calibridge._numerics.natural_spline import SplineFit, fit_spline, spline_basis
from calibridge._rows.redraws import Redraws
from calibridge._rows.rows import Rows
from calibridge._rows.units import Spread

_CLIP = 1e-9
_MOST_KNOTS = 12
_POINTS = 60


class SmoothCurve:
    """A natural spline in log-odds. Its knots grow in number with the events."""

    def __init__(self, rows: Rows, buckets: Buckets) -> None:
        self.rows, self.buckets = rows, buckets
        weights = rows.fitting_weights
        self._scale = (len(rows) if weights is None else weights.sum()) / rows.total
        self._fit = self._choose()
        #: The curve at each bucket.
        self.fitted = self._fit.probabilities

    @cached_property
    def redraws(self) -> Redraws:
        return self.rows.noise.redraws(self.buckets, self.fitted)

    def _choose(self) -> SplineFit:
        buckets = self.buckets
        points, weights = log_odds(buckets.scores, _CLIP), buckets.rows * self._scale
        total, events = weights.sum(), weights @ buckets.rates
        # One more row, spread over all buckets, keeps the fit finite where a class is absent.
        rates = buckets.rates + ((events + 0.5) / (total + 1) - buckets.rates) / (total + 1)
        # The classes have an equal say in where the knots go, however rare one of them is.
        classes = weights * np.array([rates, 1 - rates])
        mass = (classes / classes.sum(axis=1, keepdims=True)).mean(axis=0).cumsum()

        def fit(count: int) -> SplineFit:
            places = mass.searchsorted(np.linspace(0.04, 0.96, count)).clip(max=len(mass) - 1)
            knots = np.unique(points if len(points) <= count else points[places])
            return fit_spline(points, rates, weights, knots)

        count = int(
            np.clip(round(abs(float(np.minimum(events, total - events))) ** 0.3), 2, _MOST_KNOTS)
        )
        chosen = fit(count)
        # More knots only where the data show a wiggle that fewer would hide.
        for more in (count + 3, 2 * count + 4) if count > 2 else ():
            richer = fit(more)
            extra = len(richer.knots) - len(chosen.knots)
            if extra > 0 and 2 * (chosen.loss - richer.loss) > chdtri(extra, 0.05):
                chosen = richer
        return chosen

    def band(self, level: float) -> tuple[Floats, Floats, Floats, Floats]:
        """Scores across the buckets, the curve there, and its pointwise limits."""
        fit, (low, high) = self._fit, self.buckets.scores[[0, -1]]
        first, last = log_odds(np.array([low, high]), _CLIP)
        even = np.append(
            np.linspace(low, high, _POINTS), sigmoid(np.linspace(first, last, _POINTS)[1:-1])
        )
        scores = np.unique(even.clip(low, high))
        basis = spline_basis(log_odds(scores, _CLIP), fit.knots)
        levers = basis.T @ fit.inverse_information * self._scale
        covariance = self.redraws.covariance(fit.basis, self.fitted)
        errors = np.sqrt(((levers @ covariance) * levers).sum(axis=1).clip(0))
        reach = errors * Spread(1, self.redraws.freedom or np.inf).reach(level)
        eta = fit.coefficients @ basis
        return scores, sigmoid(eta), sigmoid(eta - reach), sigmoid(eta + reach)
