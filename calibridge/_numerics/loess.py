"""The smoother behind the integrated calibration index: R's ``loess(y ~ s)`` at its defaults."""

import math

import numpy as np

from calibridge._numerics.local_polynomial import fit_at_vertices
from calibridge._numerics.maps import HermiteMap
from calibridge._numerics.sorted_scores import SortedScores
from calibridge._numerics.windows import NearestDistance

_SPAN = 0.75
#: A cell is split while it holds more than this share of a window's rows.
_CELL = 0.2


def fit_loess(view: SortedScores) -> HermiteMap:
    """Tricube-weighted local parabolas at the cuts of a median tree, joined by cubics."""
    rows, low, high = view.total_rows, view.scores[0], view.scores[-1]
    margin = 0.005 * max(high - low, 1e-10 * high + 1e-30)
    cuts = _median_cuts(view, 0, len(view), max(math.floor(rows * _SPAN * _CELL), 1))
    vertices = np.unique([low - margin, *cuts, high + margin])
    bandwidths = NearestDistance(view, math.floor(rows * _SPAN + 1e-5))(vertices)
    return HermiteMap(vertices, *fit_at_vertices(view, vertices, bandwidths, 2, "tricube"), 0.0)


def _median_cuts(view: SortedScores, start: int, stop: int, most_rows: int) -> list[float]:
    """Cut entries start:stop at the gap between scores nearest their median, and so on down."""
    scores = view.scores
    before, through = view.rows_below(np.array([start, stop]))
    if through - before <= most_rows or scores[start] == scores[stop - 1]:
        return []
    half = before + math.ceil((through - before) / 2)
    median = scores[min(view.entry_holding(np.array([half]))[0], stop - 1)]
    gaps = np.array([scores.searchsorted(median, side="right"), scores.searchsorted(median)])
    gaps = gaps[(start < gaps) & (gaps < stop)]
    cut = int(gaps[abs(view.rows_below(gaps) - half).argmin()])
    return [
        *_median_cuts(view, start, cut, most_rows),
        (scores[cut - 1] + scores[cut]) / 2,
        *_median_cuts(view, cut, stop, most_rows),
    ]
