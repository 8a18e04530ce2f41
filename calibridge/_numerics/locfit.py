"""Local regression as in R's locfit (Loader, 1999): fit at a few vertices, and interpolate."""

import math
from collections.abc import Callable

import numpy as np

from calibridge._cautions import caution
from calibridge._numerics.arrays import Floats
from calibridge._numerics.knot_maps import ExtendedLinearMap, HermiteMap, KnotMap
from calibridge._numerics.local_polynomial import fit_at_vertices, fit_polynomial
from calibridge._numerics.sorted_scores import SortedScores
from calibridge._numerics.windows import NearestDistance

#: A segment between vertices is split while it is wider than this many bandwidths.
_WIDEST_SEGMENT = 0.8
#: The largest tree that R has been seen to finish has about 120 vertices.
_MOST_VERTICES_IN_R = 200


def window_rows(rows: float, nn: float) -> int:
    """How many rows a window must hold, ``floor(rows * nn)``; fewer than 2 is too few."""
    return math.floor(rows * nn + 1e-12)


def fit_locfit(view: SortedScores, nn: float, degree: int, kernel: str) -> KnotMap:
    """Local polynomial regression, as ``locfit(y ~ lp(s, nn, deg), kern)``.

    The fits at the vertices are joined by lines at degree 0, and otherwise by Hermite cubics.
    """
    vertices, bandwidths = place_vertices(view, nn)
    if not bandwidths.all():
        caution(
            "local_window",
            "Local regression: one score is shared by enough rows to fill a window, where R's "
            "locfit fails. That tie group gets its own event rate.",
        )
    elif len(vertices) > _MOST_VERTICES_IN_R:
        caution(
            "local_window",
            "Local regression: the scores spread over so many orders of magnitude that R's "
            "locfit may run out of vertices.",
        )
    if degree or kernel != "rect":
        # The many windows beside a large tie group would each hold all of it.
        view = view.merge_ties()
    values, slopes = fit_at_vertices(view, vertices, bandwidths, degree, kernel)
    if degree == 0:
        return ExtendedLinearMap(vertices, values)
    curvature = fit_polynomial(view, slice(None), 0.0, 2)[2] if degree == 2 else 0.0
    return HermiteMap(vertices, values, slopes, curvature)


def _bandwidth_rule(view: SortedScores, nn: float) -> Callable[[float], float]:
    """The nearest-neighbour bandwidth: a point's distance to its k-th nearest row."""
    k, rows = window_rows(view.total_rows, nn), view.total_rows
    if k < rows:
        return NearestDistance(view, k).at
    # Past all the rows, the window widens in proportion.
    low, high = float(view.scores[0]), float(view.scores[-1])
    return lambda point: max(point - low, high - point) * (k / rows)


def place_vertices(view: SortedScores, nn: float) -> tuple[Floats, Floats]:
    """The vertices in rising order, and their bandwidths."""
    scores, bandwidth = view.scores, _bandwidth_rule(view, nn)
    low, high = float(scores[0]), float(scores[-1])
    placed, ahead = [(low, bandwidth(low))], [(high, bandwidth(high))] * (low < high)
    while ahead:
        (a, h_a), (b, h_b) = placed[-1], ahead[-1]
        middle = (a + b) / 2
        if h_a > 0 and h_b > 0:
            splits = (b - a) / (h_a if h_a < h_b else h_b) > _WIDEST_SEGMENT
        else:
            # Beside a tie group locfit would split for ever: stop once the segment is empty.
            holds_scores = scores.searchsorted(a, side="right") < scores.searchsorted(b)
            splits = bool(holds_scores) and (h_a > 0 or h_b > 0 or b - a > 0.4 * (high - low))
        if splits and a < middle < b:
            ahead.append((middle, bandwidth(middle)))
        else:
            placed.append(ahead.pop())
    vertices, bandwidths = zip(*placed, strict=True)
    return np.array(vertices), np.array(bandwidths)
