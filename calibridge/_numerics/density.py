"""R's ``density()`` of the scores reflected at 0 and 1, without building the reflections."""

import math
from functools import cache

import numpy as np

from calibridge._numerics.arrays import Floats, running_total

#: R 4.4 changed the spacing at which the kernel is sampled.
DENSITY_FORMS = ("r4.4", "r4.3")
_SHIFTS = np.array([[-1.0], [0.0], [1.0]])


@cache
def unit_grid(points: int) -> Floats:
    """``seq(0, 1, length.out = points)``, to the bit."""
    grid = np.arange(points, dtype=np.float64) * (1 / max(points - 1, 1))
    grid[-1] = points > 1
    grid.flags.writeable = False
    return grid


def reflected_density(scores: Floats, points: int, form: str) -> Floats:
    """The Gaussian kernel density of ``-s, s, 2 - s`` on `unit_grid(points)`, by binning and FFT.

    The scores must be ascending.
    """
    running = running_total(scores)
    bandwidth = _bandwidth(scores, float(running[-1]))
    nodes = max(512, 1 << (points - 1).bit_length())
    span = 1 + 8 * bandwidth
    spacing = span / (nodes - 1)
    # One spare node at each end takes the mass that R drops.
    positions = np.arange(-1, nodes + 1) * spacing - 4 * bandwidth
    mass = _spread_over_nodes(scores, running, positions, spacing)

    lag = spacing if form == "r4.4" else 2 * span / (2 * nodes - 1)
    # The kernel is many nodes wide, so its spectrum is a Gaussian too, to the last bit, and is
    # below round-off after the first few frequencies.
    rate = math.pi * bandwidth / (lag * nodes)
    frequencies = np.arange(min(int(9 / rate) + 1, nodes))
    kernel = np.exp(-0.5 * (rate * frequencies) ** 2)
    spectrum = np.fft.rfft(mass, 2 * nodes)[: len(frequencies)] * kernel
    smoothed = np.fft.irfft(spectrum, 2 * nodes)[:nodes]
    density = np.interp(unit_grid(points), positions[1:-1], smoothed)
    return np.maximum(density, 0) / (3 * len(scores) * lag)


def _spread_over_nodes(
    scores: Floats, running: Floats, positions: Floats, spacing: float
) -> Floats:
    """Linear binning of the three copies onto all positions but the first and last."""
    # Binning -s and 2 - s on the positions is binning s on their mirror images. The positions
    # are symmetric about 1/2, so those are the same list, moved by 1 and reversed.
    at = positions + _SHIFTS
    # Most positions lie beyond the scores, and need no search.
    below = np.where(at > scores[-1], len(scores), 0)
    among = (at > scores[0]) & (at <= scores[-1])
    below[among] = scores.searchsorted(at[among])
    sums, between = running.take(below), (below[:, 1:] - below[:, :-1]).astype(float)
    upper = (sums[:, 1:] - sums[:, :-1] - between * at[:, :-1]) * (1 / spacing)
    shares = upper[:, :-1] + (between - upper)[:, 1:]
    return shares[1] + (shares[0] + shares[2])[::-1]


def _bandwidth(scores: Floats, total: float) -> float:
    """``0.9 min(sd, IQR / 1.34) (3n)^(-1/5)`` of the 3n reflected values (Silverman, 1986)."""
    n = len(scores)
    squares = 3 * float(np.einsum("i,i", scores, scores)) - 4 * total + 4 * n
    sd = math.sqrt((squares - (2 * n - total) ** 2 / (3 * n)) / (3 * n - 1))
    # Mirroring about 1/2 turns the upper quartile into a lower one.
    iqr = 1 - _lower_quartile(1 - scores[::-1]) - _lower_quartile(scores)
    return 0.9 * min(sd, iqr / 1.34) * (3 * n) ** -0.2


def _lower_quartile(scores: Floats) -> float:
    """The first quartile of the reflected values, which lies among ``-s`` and ``s``."""
    rank, fraction = divmod((3 * len(scores) - 1) / 4, 1)
    # Jitter can take scores below 0, and then the two copies overlap around the quartile.
    descending, rank = scores[::-1], int(rank)
    overlap = int(scores.searchsorted(-descending[min(rank + 1, len(scores) - 1)])) + 1
    skipped = max(rank - overlap, 0)
    near = np.concatenate([-descending[skipped : rank + 2], scores[:overlap]])
    near.sort()
    lower, upper = near[rank - skipped : rank - skipped + 2].tolist()
    return (1 - fraction) * lower + fraction * upper
