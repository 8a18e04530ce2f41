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
    ends = low - margin, high + margin
    cuts = _median_cuts(view, 0, math.ceil(rows), ends, max(math.floor(rows * _SPAN * _CELL), 1))
    vertices = np.unique([*ends, *cuts])
    bandwidths = NearestDistance(view, math.floor(rows * _SPAN + 1e-5))(vertices)
    return HermiteMap(vertices, *fit_at_vertices(view, vertices, bandwidths, 2, "tricube"), 0.0)


def _median_cuts(
    view: SortedScores, before: int, through: int, ends: tuple[float, float], most_rows: int
) -> list[float]:
    """Cut the rows after rank `before`, up to rank `through`, at their median; and so on down."""
    if through - before <= most_rows:
        return []
    middle = (before + 1 + through) // 2
    # Among ties, the cut moves to the nearer end of the tie group, if that is inside the cell.
    median = _score_at(view, middle)
    tie = np.array([view.scores.searchsorted(median), view.scores.searchsorted(median, "right")])
    below, above = (round(rank) for rank in view.rows_below(tie))
    if above < through and above - middle <= middle - below:
        middle = above
    elif below > before and middle - below < through - middle:
        middle = below
    cut = _score_at(view, middle)
    if cut in ends or not before < middle < through:
        return []
    return [
        *_median_cuts(view, before, middle, (ends[0], cut), most_rows),
        cut,
        *_median_cuts(view, middle, through, (cut, ends[1]), most_rows),
    ]


def _score_at(view: SortedScores, rank: int) -> float:
    return float(view.scores.take(view.entry_holding(np.array([float(rank)])), mode="clip")[0])
