"""The smoother behind the integrated calibration index: R's ``loess(y ~ s)`` at its defaults."""

import math

import numpy as np

from calibridge._numerics.arrays import Floats
from calibridge._numerics.knot_maps import HermiteMap
from calibridge._numerics.local_polynomial import fit_at_vertices
from calibridge._numerics.sorted_scores import SortedScores
from calibridge._numerics.windows import NearestDistance

_SPAN = 0.75
#: A segment between vertices is split while it holds more than this share of a window's rows.
_SEGMENT_SHARE = 0.2


def fit_loess(view: SortedScores) -> HermiteMap:
    """Local parabolas at the cuts of a median tree, joined by cubics (Cleveland and Grosse, 1991).

    A row at distance d weighs ``(1 - (d / h)^3)^3``, where h reaches the nearest 75% of rows.
    """
    vertices = _vertices(view)
    fits = fit_at_vertices(view, vertices, _bandwidths(view, vertices), 2, "tricube")
    return HermiteMap(vertices, *fits, 0.0)


def loess_matrices(view: SortedScores) -> tuple[Floats, Floats]:
    """A and B such that ``rates @ A @ B`` is the fit at the view's few scores, for any rates."""
    vertices = _vertices(view)
    units = np.eye(2 * len(vertices)).reshape(-1, 2, len(vertices))
    joined = [HermiteMap(vertices, u[0], u[1], 0.0).unclipped(view.scores) for u in units]
    return np.concatenate(local_parabolas(view, vertices)).T, np.array(joined)


def local_parabolas(view: SortedScores, points: Floats) -> tuple[Floats, Floats]:
    """By point and entry, the part of the entry's rate in loess's value and slope there."""
    bandwidths = _bandwidths(view, points)[:, None]
    distances = view.scores - points[:, None]
    scale = np.where(bandwidths > 1e-100, bandwidths, 1.0)
    offsets = (distances / scale).clip(-2, 2) * (bandwidths > 1e-100)
    inside = abs(distances) <= bandwidths
    taper = inside * (1 - abs(offsets) ** 3) ** 3
    taper = np.where(taper.max(axis=1, keepdims=True) > 1e-30, taper, inside)
    powers = np.stack([np.ones_like(offsets), offsets, offsets * offsets], axis=1)
    # With too few distinct scores in a window, the degree is lowered.
    powers *= (np.arange(3) < np.count_nonzero(taper, axis=1)[:, None])[..., None]
    weighted = powers * view.weigh(taper)[:, None]
    inverse = np.linalg.pinv(weighted @ powers.swapaxes(1, 2), rtol=1e-13, hermitian=True)
    coefficients = inverse @ weighted
    return coefficients[:, 0], coefficients[:, 1] / scale


def _vertices(view: SortedScores) -> Floats:
    rows, low, high = view.total_rows, view.scores[0], view.scores[-1]
    margin = 0.005 * max(high - low, 1e-10 * high + 1e-30)
    ends = low - margin, high + margin
    most_rows = math.floor(rows * _SPAN * _SEGMENT_SHARE)
    cuts = _median_cuts(view, 0, math.ceil(rows), ends, max(most_rows, 1))
    if not most_rows:  # under seven rows, R cuts even the last segment of one row
        cuts.append(float(high))
    return np.unique([*ends, *cuts])


def _bandwidths(view: SortedScores, points: Floats) -> Floats:
    return NearestDistance(view, max(math.floor(view.total_rows * _SPAN + 1e-5), 1))(points)


def _median_cuts(
    view: SortedScores, before: int, through: int, ends: tuple[float, float], most_rows: int
) -> list[float]:
    """Cut the rows after rank `before`, up to rank `through`, at their median; and so on down."""
    if through - before <= most_rows:
        return []
    middle = (before + 1 + through) // 2
    # Among ties, the cut moves to the nearer end of the tie group, if that is in the segment.
    median = view.score_at(middle)
    tie = np.array([view.scores.searchsorted(median), view.scores.searchsorted(median, "right")])
    below, above = (round(rank) for rank in view.rows_below(tie))
    if above < through and above - middle <= middle - below:
        middle = above
    elif below > before and middle - below < through - middle:
        middle = below
    cut = float(view.score_at(middle))
    if cut in ends or not before < middle < through:
        return []
    return [
        *_median_cuts(view, before, middle, (ends[0], cut), most_rows),
        cut,
        *_median_cuts(view, middle, through, (cut, ends[1]), most_rows),
    ]
