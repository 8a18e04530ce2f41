"""Continuous scores that were rounded, which must not be taken for grades or for certainties.

The methods are calibridge's own: see ``docs/derivations.md``.
"""

import numpy as np
from scipy.special import chdtrc

from calibridge._numerics.arrays import Floats
from calibridge._numerics.buckets import Buckets

#: More values than a rating scale has are those of a rounded score, or of a vote.
MOST_ON_A_SCALE = 25
#: Up to hundredths, each value has rows enough to be judged alone at little cost.
MOST_COARSE = 101
#: Of `unevenness`, which is 1 for counts that differ by chance alone.
LEAST_UNEVEN, MOST_UNEVEN = 0.4, 2.2
_MEDIAN_CHI_SQUARE, _FEWEST_COMPARED, _JAGGED = 0.455, 20, 0.001


def are_rounded(values: Floats) -> bool:
    """Whether so many distinct values have four decimals at most, or a half-precision's 11 bits."""
    places, bits = values * 1e4, np.frexp(values)[0] * 2**11
    is_whole = (abs(of - of.round()).max() < 1e-3 for of in (places, bits))
    return len(values) > MOST_ON_A_SCALE and any(is_whole)


def unevenness(cases: Floats) -> float:
    """How far each value's count lies from its neighbours', beside Poisson's spread. A smooth
    density gives 1, the cells of a table far more, and a design of equal counts 0.
    """
    before, own, after = cases[:-2], cases[1:-1], cases[2:]
    squares = (2 * own - before - after) ** 2 / (4 * own + before + after)
    squares = squares[before + own + after >= 9]
    return float(np.median(squares)) / _MEDIAN_CHI_SQUARE if len(squares) >= _FEWEST_COMPARED else 1


def looks_rounded(values: Floats, cases: Floats) -> bool:
    """Whether many values are those of a finely rounded score, by their digits and counts."""
    is_fine = len(values) > MOST_COARSE and are_rounded(values)
    return is_fine and LEAST_UNEVEN < unevenness(cases) < MOST_UNEVEN


def are_continuous(values: Buckets, cases: Floats) -> bool:
    """Whether they look rounded, and the outcomes show no jumps from each value to the next."""
    if not looks_rounded(values.scores, cases):
        return False
    pairs = len(values) // 2
    gaps, variances = (
        of[: 2 * pairs].reshape(pairs, 2)
        for of in (values.rates - values.scores, values.scores * (1 - values.scores) / cases)
    )
    jumps = np.diff(gaps).ravel() ** 2 / variances.sum(axis=1)
    return bool(chdtrc(pairs, jumps.sum()) > _JAGGED)


def claimed(scores: Floats, rates: Floats, values: Floats) -> Floats:
    """Each score; but a 0 or 1 that was rounded to these values claims only the rate within half a
    step that is nearest to its own.
    """
    claims = scores.copy()
    for end in (0, 1):
        if (is_end := scores == end).any():
            low, high = sorted([end, abs(end - _step(values, end) / 2)])
            claims[is_end] = rates[is_end].clip(low, high)
    return claims


def _step(values: Floats, end: float) -> float:
    """Of the rounding at 0 or 1, or 0 if none is seen."""
    if are_rounded(values):
        nearest = float(abs(values[values != end] - end).min())
        return nearest * (nearest < 1 / MOST_ON_A_SCALE)
    # A rating scale that is typed as 0.00%, 0.08% and so on. Coarser values may be exact shares.
    decimals = next((d for d in range(5) if np.allclose(values, values.round(d), 0, 1e-7)), 0)
    return 10.0**-decimals * (decimals > 2)
