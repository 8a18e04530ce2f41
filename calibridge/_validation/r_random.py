"""R's random functions, under their own names and with their own arguments."""

import numbers
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats
from calibridge._numerics.r_binomial import binomial
from calibridge._numerics.r_stream import RStream
from calibridge._numerics.r_weighted import weighted_sample
from calibridge._rows import checks

#: R's largest integer.
_MOST = 2**31 - 1


class RRandom:
    """The draws that R makes after ``set.seed(seed)``, with its defaults since version 3.6.

    Each call goes on from the last, as in R. A distribution's parameters may be arrays, which are
    recycled.

    Examples
    --------
    >>> r = cb.RRandom(42)
    >>> r.sample(10, 4, replace=True)
    array([1, 5, 1, 9])
    >>> cb.RRandom(42).rnorm(2).round(7)
    array([ 1.3709584, -0.5646982])
    """

    def __init__(self, seed: int) -> None:
        self._stream = RStream(checks.as_seed(seed))

    def sample(
        self,
        x: int | ArrayLike,
        size: int | None = None,
        replace: bool = False,
        prob: ArrayLike | None = None,
    ) -> NDArray[Any]:
        """Items of `x`. A number stands for 1 to `x`, as in R, so subtract 1 to index rows."""
        items = None if isinstance(x, numbers.Real) else np.asarray(x)
        if items is not None and items.ndim != 1:
            raise InputError(
                f"x must be a number or a vector of items; its shape is {items.shape}."
            )
        n = checks.as_whole(x, "x", 0, _MOST) if items is None else len(items)
        size = n if size is None else checks.as_whole(size, "size", 0, _MOST)
        weights = None if prob is None else _parameter(prob, "prob", low=0)
        if weights is not None and (len(weights) != n or not weights.any()):
            raise InputError(f"prob must have {checks.count(n, 'value')}, and one above 0.")
        if size and not n:
            raise InputError("x is empty.")
        if not replace and size > (most := n if weights is None else np.count_nonzero(weights)):
            raise InputError(f"Without replace=True, size can be at most {most:,}; got {size:,}.")
        if weights is None:
            chosen = (self._stream.resample if replace else self._stream.sample)(n, size)
        else:
            chosen = weighted_sample(self._stream, weights, size, replace)
        return chosen + 1 if items is None else items[chosen]

    def runif(self, n: int, min: ArrayLike = 0, max: ArrayLike = 1) -> Floats:
        """`n` uniform numbers."""
        low, high = _recycled(n, _parameter(min, "min"), _parameter(max, "max"))
        if (high < low).any():
            raise InputError("max must be at least min.")
        varies = high > low  # R draws nothing for a constant
        low[varies] += (high - low)[varies] * self._stream.uniform(int(varies.sum()))
        return low

    def rnorm(self, n: int, mean: ArrayLike = 0, sd: ArrayLike = 1) -> Floats:
        """`n` normal numbers."""
        values, spread = _recycled(n, _parameter(mean, "mean"), _parameter(sd, "sd", low=0))
        varies = spread > 0
        values[varies] += spread[varies] * self._stream.normal(int(varies.sum()), 1)
        return values

    def rbinom(self, n: int, size: ArrayLike, prob: ArrayLike) -> NDArray[np.int64]:
        """`n` counts of successes in `size` trials."""
        trials = _parameter(size, "size", 0, _MOST - 1)
        if (trials % 1).any():
            raise InputError("size must hold whole numbers.")
        both = _recycled(n, trials, _parameter(prob, "prob", 0, 1))
        return binomial(self._stream, *both).astype(np.int64)


def _parameter(values: ArrayLike, name: str, low: float = -1e300, high: float = 1e300) -> Floats:
    found = np.atleast_1d(values)
    if found.dtype.kind not in "biuf" or found.ndim > 1 or not len(found):
        raise InputError(f"{name} must be a number or a vector of numbers.")
    for extreme in (found.min(), found.max()):
        checks.as_real(float(extreme), name, low, high)
    return found.astype(float)


def _recycled(n: int, *parameters: Floats) -> list[Floats]:
    n = checks.as_whole(n, "n", 0, _MOST)
    return [np.tile(values, -(-n // len(values)))[:n] for values in parameters]
