"""R's ``rbinom``, draw for draw."""

import math

import numpy as np

from calibridge._numerics.arrays import Floats
from calibridge._numerics.r_stream import RStream

#: From this mean of the rarer outcome, R turns from inversion to rejection.
_REJECTION_FROM = 30


def binomial(stream: RStream, size: Floats, prob: Floats) -> Floats:
    rarer, counts = np.minimum(prob, 1 - prob), np.zeros(len(size))
    means = size * rarer
    inverted = np.flatnonzero((means > 0) & (means < _REJECTION_FROM))  # a sure count draws nothing
    rejected = np.flatnonzero(means >= _REJECTION_FROM)
    draws, start = np.empty(len(inverted)), 0
    for i, stop in zip(rejected.tolist(), inverted.searchsorted(rejected).tolist(), strict=True):
        if start < stop:  # the two methods take turns at one stream
            draws[start:stop], start = stream.uniform(stop - start), stop
        counts[i] = _btpe(stream, int(size[i]), float(rarer[i]))
    draws[start:] = stream.uniform(len(draws) - start)
    counts[inverted] = _by_inversion(draws, size[inverted], rarer[inverted])
    return np.where(prob > 0.5, size - counts, counts)


def _by_inversion(draws: Floats, size: Floats, p: Floats) -> Floats:
    """Take each count's probability off the draw, from 0 up, until too little is left."""
    counts, odds, mass = np.zeros(len(draws)), p / (1 - p), (1 - p) ** size
    rows, count = np.flatnonzero(draws >= mass), 0
    while len(rows):
        count += 1
        counts[rows] = count
        draws[rows] -= mass[rows]
        mass[rows] *= odds[rows] * (size[rows] + 1) / count - odds[rows]
        rows = rows[(draws[rows] >= mass[rows]) & (count < size[rows])]
    return counts


def _btpe(stream: RStream, n: int, p: float) -> int:
    """Kachitvichyanukul and Schmeiser (1988), with their names.

    The envelope is a triangle, two parallelograms and two exponential tails.
    """
    q, fm = 1 - p, n * p + p
    p1 = int(2.195 * math.sqrt(n * p * q) - 4.6 * q) + 0.5
    xm = int(fm) + 0.5
    xl, xr, c = xm - p1, xm + p1, 0.134 + 20.5 / (15.3 + int(fm))
    left, right = (a * (1 + a / 2) for a in ((fm - xl) / (fm - xl * p), (xr - fm) / (xr * q)))
    p2 = p1 * (1 + c + c)
    p3 = p2 + c / left
    p4 = p3 + c / right
    while True:
        u, v = p4 * stream.one_uniform(), stream.one_uniform()
        if u <= p1:
            return int(xm - p1 * v + u)
        if u <= p2:
            x = xl + (u - p1) / c
            y, v = int(x), v * c + 1 - abs(xm - x) / p1
        elif u <= p3:
            y, v = int(xl + math.log(v) / left), v * (u - p2) * left
        else:
            y, v = int(xr - math.log(v) / right), v * (u - p3) * right
        if 0 < v <= 1 and 0 <= y <= n and _is_accepted(y, v, n, p):
            return y


def _is_accepted(y: int, v: float, n: int, p: float) -> bool:
    """Whether `v` is under f(y) / f(mode), with the paper's approximations, which R keeps."""
    q, m = 1 - p, int(n * p + p)
    k, npq = abs(y - m), n * p * q
    if k <= 20 or k >= npq / 2 - 1:
        steps = range(min(y, m) + 1, max(y, m) + 1)
        logs = sum(math.log(p / q * ((n + 1) / i - 1)) for i in steps)
        return math.log(v) <= (logs if y > m else -logs)
    squeeze = k / npq * ((k * (k / 3 + 0.625) + 1 / 6) / npq + 0.5)
    if abs(beyond := math.log(v) + k * k / (2 * npq)) > squeeze:
        return beyond < 0
    x1, f1, z, w = y + 1, m + 1, n + 1 - m, n - y + 1
    logs = (m + 0.5) * math.log(f1 / x1) + (n - m + 0.5) * math.log(z / w)
    logs += (y - m) * math.log(w * p / (x1 * q))
    return math.log(v) <= logs + sum(map(_stirling_remainder, (f1, z, x1, w)))


def _stirling_remainder(x: int) -> float:
    return (13860 - (462 - (132 - (99 - 140 / x**2) / x**2) / x**2) / x**2) / x / 166320
