"""The scales on which estimates are nearest to normal."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit


class Scale(NamedTuple):
    to: Callable[[Any], Any]
    back: Callable[[Any], Any]
    #: At a value, its change for a unit step along the scale.
    slope: Callable[[Any], Any]

    def limits(self, value: float, half_width: float) -> tuple[float, float]:
        """The delta method: ``g⁻¹(g(value) ± half_width g'(value))``, for the function g."""
        with np.errstate(all="ignore"):
            step = np.float64(half_width) / (self.slope(value) or np.nan)
            step = step if self.to is np.positive else np.minimum(step, 50)
            return float(self.back(self.to(value) - step)), float(self.back(self.to(value) + step))


LINEAR = Scale(np.positive, np.positive, lambda value: 1.0)
SCALES = {
    "linear": LINEAR,
    "log": Scale(np.log, np.exp, np.positive),
    "log_below_1": Scale(lambda x: -np.log1p(-x), lambda z: -np.expm1(-z), lambda x: 1 - x),
    "logit": Scale(logit, expit, lambda x: x * (1 - x)),
}
