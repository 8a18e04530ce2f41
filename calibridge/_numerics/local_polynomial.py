"""Least-squares polynomials over windows of the sorted scores."""

import numpy as np
from scipy.linalg.lapack import dgeqrf

from calibridge._cautions import caution
from calibridge._numerics.arrays import Floats, blocks
from calibridge._numerics.sorted_scores import SortedScores
from calibridge._numerics.windows import window_bounds

#: Over a narrower window R's fit is arbitrary, and a slope says nothing about a probability.
_NARROWEST = 1e-9
_DEGREE_LOWERED = (
    "Local regression: some windows hold too few distinct scores, or are narrower than 1e-9, "
    "so a lower degree was fitted there."
)


def fit_at_vertices(
    view: SortedScores, vertices: Floats, bandwidths: Floats, degree: int, kernel: str
) -> tuple[Floats, Floats]:
    """The value and slope at each vertex of the polynomial fitted to its window."""
    start, stop = window_bounds(view.scores, vertices, bandwidths)
    if kernel == "rect" and degree == 0:
        events = view.events_below[stop] - view.events_below[start]
        return events / (view.rows_below(stop) - view.rows_below(start)), np.zeros(len(vertices))
    tapered = np.zeros(len(vertices), dtype=bool)
    if kernel == "tricube":
        # Rows on the rim weigh nothing. If there are no others, they count equally instead.
        core_start, core_stop = window_bounds(view.scores, vertices, bandwidths * (1 - 1e-12))
        tapered = (core_stop > core_start) & (bandwidths > 0)
        start, stop = np.where(tapered, core_start, start), np.where(tapered, core_stop, stop)
        if not tapered.all():
            caution(
                "local_window",
                "Local regression: tied scores fill a whole window, so they count equally.",
            )
    radii = np.where(tapered, bandwidths, np.inf)
    windows = zip(start.tolist(), stop.tolist(), vertices.tolist(), radii.tolist(), strict=True)
    fits = np.array([fit_polynomial(view, slice(a, b), v, degree, h) for a, b, v, h in windows])
    return fits[:, 0], fits[:, 1]


def fit_polynomial(
    view: SortedScores, window: slice, point: float, degree: int, radius: float = np.inf
) -> tuple[float, float, float]:
    """Weighted least-squares coefficients of 1, (s - point) and its square.

    A finite `radius` adds the tricube weights ``(1 - (abs(s - point) / radius)^3)^3``.
    """
    scores, events = view.scores[window], view.events[window]
    weights = None if view.weights is None else view.weights[window]
    degree = _supported_degree(scores, degree)
    # Powers of raw scores cancel in narrow windows, so centre and scale.
    centre = float(scores[len(scores) // 2])
    scale = float(scores[-1] - scores[0]) if degree else np.inf
    # A running QR factorisation of (1, u, u**2, outcome): stable, and a block at a time.
    size = degree + 2
    triangle = np.zeros((size, size))
    for part in blocks(len(scores)):
        block = scores[part]
        stacked = np.empty((size, size + len(block)))
        stacked[:, :size] = triangle.T
        columns = stacked[:, size:]
        columns[0], columns[-1] = 1, events[part]
        if degree:
            columns[1] = (block - centre) / scale
        if degree == 2:
            columns[2] = columns[1] * columns[1]
        if weights is not None:
            columns[-1] /= weights[part]
            columns *= np.sqrt(weights[part])
        if radius < np.inf:
            distance = abs(block - point) / radius
            taper = 1 - distance * distance * distance
            columns *= taper * np.sqrt(taper)
        # The rows of the old triangle come first, so what is below the diagonal stays zero.
        triangle = dgeqrf(stacked.T, overwrite_a=True)[0][:size]
    c0, c1, c2 = _solve_triangle(triangle.tolist(), degree)
    at = (point - centre) / scale
    return c0 + at * (c1 + at * c2), (c1 + 2 * at * c2) / scale, c2 / scale / scale


def _supported_degree(scores: Floats, degree: int) -> int:
    """The highest degree, up to the one asked for, that these sorted scores can determine."""
    low, high = scores[0], scores[-1]
    supported = 0
    if high - low >= _NARROWEST:
        supported = 2 if scores[scores.searchsorted(low, side="right")] < high else 1
    if supported < degree:
        caution("local_window", _DEGREE_LOWERED)
    return min(supported, degree)


def _solve_triangle(triangle: list[list[float]], degree: int) -> list[float]:
    coefficients = [0.0, 0.0, 0.0]
    for power in range(degree, -1, -1):
        row = triangle[power]
        if abs(row[power]) < _NARROWEST * abs(triangle[0][0]):
            # Distinct scores, but in clusters too tight to tell apart.
            caution("local_window", _DEGREE_LOWERED)
            continue
        known = sum(row[later] * coefficients[later] for later in range(power + 1, degree + 1))
        coefficients[power] = (row[-1] - known) / row[power]
    return coefficients
