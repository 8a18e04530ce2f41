"""Local regression as R's locfit computes it: fit at a few vertices, and interpolate."""

import math
from collections.abc import Callable

import numpy as np

from calibridge._numerics.arrays import Floats
from calibridge._numerics.local_polynomial import fit_at_vertices, fit_polynomial
from calibridge._numerics.maps import ExtendedLinearMap, HermiteMap, KnotMap
from calibridge._numerics.sorted_scores import SortedScores
from calibridge._numerics.windows import NearestDistance
from calibridge._support.cautions import caution

#: A cell is split while it is wider than this many bandwidths.
_WIDEST_CELL = 0.8
#: Bandwidths are looked up for this many levels of midpoints at once: one call serves most trees.
_LEVELS_AHEAD = 6
#: The largest tree that R has been seen to finish has about 120 vertices.
_MOST_VERTICES_IN_R = 200


def window_rows(rows: float, nn: float) -> int:
    """How many rows a window must hold; fewer than 2 is too few."""
    return math.floor(rows * nn + 1e-12)


def fit_locfit(view: SortedScores, nn: float, degree: int, kernel: str) -> KnotMap:
    """Fit ``locfit(y ~ lp(s, nn, deg), kern)``."""
    vertices, bandwidths = place_vertices(view, nn)
    if not bandwidths.all():
        caution(
            "Local regression: one score is shared by enough rows to fill a window, where R's "
            "locfit fails. That tie group gets its own event rate."
        )
    elif len(vertices) > _MOST_VERTICES_IN_R:
        caution(
            "Local regression: the scores spread over so many orders of magnitude that R's "
            "locfit may run out of vertices."
        )
    if degree or kernel != "rect":
        view = view.pooled()  # the many windows beside a large tie group would each hold all of it
    values, slopes = fit_at_vertices(view, vertices, bandwidths, degree, kernel)
    if degree == 0:
        return ExtendedLinearMap(vertices, values)
    curvature = fit_polynomial(view, slice(None), 0.0, 2)[2] if degree == 2 else 0.0
    return HermiteMap(vertices, values, slopes, curvature)


def _bandwidth_rule(view: SortedScores, nn: float) -> Callable[[Floats], Floats]:
    k, rows = window_rows(view.total_rows, nn), view.total_rows
    if k < rows:
        return NearestDistance(view, k)
    # Past all the rows, the window widens in proportion.
    low, high = view.scores[0], view.scores[-1]
    return lambda points: np.maximum(points - low, high - points) * (k / rows)


def place_vertices(view: SortedScores, nn: float) -> tuple[Floats, Floats]:
    """The vertices in rising order, and their bandwidths."""
    scores, bandwidth = view.scores, _bandwidth_rule(view, nn)
    low, high = float(scores[0]), float(scores[-1])

    def needs_split(a: float, b: float, h_a: float, h_b: float) -> bool:
        if h_a > 0 and h_b > 0:
            return (b - a) / min(h_a, h_b) > _WIDEST_CELL and a < (a + b) / 2 < b
        # Beside a tie group locfit would split for ever: stop once the cell is empty.
        if scores.searchsorted(a, side="right") >= scores.searchsorted(b):
            return False
        return h_a > 0 or h_b > 0 or b - a > 0.4 * (high - low)

    def look_ahead(a: float, b: float) -> tuple[list[float], list[float], int, int]:
        points = np.empty(2**_LEVELS_AHEAD + 1)
        points[0], points[-1] = a, b
        for level in range(_LEVELS_AHEAD, 0, -1):
            known = points[:: 2**level]
            points[2 ** (level - 1) :: 2**level] = (known[:-1] + known[1:]) / 2
        return points.tolist(), bandwidth(points).tolist(), 0, len(points) - 1

    cells = [look_ahead(low, high)]
    vertices = {low: cells[0][1][0]}
    while cells:
        points, widths, left, right = cells.pop()
        if not needs_split(points[left], points[right], widths[left], widths[right]):
            vertices[points[right]] = widths[right]
        elif right - left == 1:
            cells.append(look_ahead(points[left], points[right]))
        else:
            middle = (left + right) // 2
            cells += [(points, widths, middle, right), (points, widths, left, middle)]
    return np.array(list(vertices)), np.array(list(vertices.values()))
