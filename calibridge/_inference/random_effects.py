"""A random-effects meta-analysis of groups' estimates, as in R's metafor."""

import math
from typing import NamedTuple

from scipy.optimize import brentq
from scipy.special import chdtrc

from calibridge._numerics.arrays import Floats
from calibridge._rows.units import Spread


class Pooled(NamedTuple):
    value: float
    lower: float
    upper: float
    #: The standard deviation of the groups' true values.
    tau: float
    #: Of a new group's true value.
    prediction_lower: float
    prediction_upper: float
    #: Of Cochran's Q, against groups that do not differ.
    p_value: float


def pool(values: Floats, variances: Floats) -> Pooled:
    """The mean under weights ``w = 1 / (v + τ²)``, with τ² by REML (Debray and others, 2017).

    Its variance is ``max(Q / (k - 1), 1) / Σw`` for ``Q = Σw (value - mean)²``, on k - 1 degrees of
    freedom (Knapp and Hartung, 2003). A prediction adds τ², on k - 2 (Higgins, Thompson and
    Spiegelhalter, 2009). Both are 95%. The test is of Q at τ = 0 as a chi-square.
    """

    def fit(between: float) -> tuple[Floats, float, Floats]:
        weights = 1 / (variances + between)
        mean = float(weights @ values / weights.sum())
        return weights, mean, weights * (values - mean) ** 2

    def gradient(between: float) -> float:
        weights, _, misfits = fit(between)
        return float(weights @ misfits - weights.sum() + weights @ weights / weights.sum())

    count, most = len(values), 4 * (values.max() - values.min()) ** 2 + variances.max()
    between = brentq(gradient, 0, most, xtol=1e-12 * variances.min()) if gradient(0) > 0 else 0.0
    weights, mean, misfits = fit(between)
    # Groups that agree better than chance allows must not narrow the interval.
    variance = max(misfits.sum() / (count - 1), 1) / weights.sum()
    limits = Spread(math.sqrt(variance), count - 1).limits(mean)
    # Two groups leave no degree of freedom, and so limits of NaN.
    prediction = Spread(math.sqrt(variance + between), count - 2).limits(mean)
    p_value = float(chdtrc(count - 1, fit(0)[2].sum()))
    return Pooled(mean, *limits, math.sqrt(between), *prediction, p_value)
