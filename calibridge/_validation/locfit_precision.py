"""Where locfit's own round-off can exceed the tolerance.

Its local parabolas keep about 8 digits at best, and it drops a term from a fit whose condition
number passes about 1e8. Exact arithmetic confirms Python's values in such cases.
"""

import numpy as np

from calibridge._numerics.arrays import Flags, Floats
from calibridge._numerics.locfit import place_vertices
from calibridge._numerics.sorted_scores import sort_scores

REASON = (
    "Python and R differ only where locfit's round-off is magnified: beside a window of tightly "
    "clustered scores, or where the fit is extended far beyond the scores."
)
#: By degree, the condition number up to which R has been seen to meet the tolerance.
_WELL_CONDITIONED = {0: np.inf, 1: 1e5, 2: 1e3}
#: Likewise, how far beyond the scores a fit can be extended, in units of their range.
_SAFE_REACH = {0: 100, 1: 100, 2: 0.5}


def precise_in_r(scores: Floats, nn: float, degree: int, kernel: str, points: Floats) -> Flags:
    """Whether R's prediction at each point can be held to the tolerance."""
    vertices, bandwidths = place_vertices(sort_scores(scores, np.zeros(len(scores), np.int8)), nn)
    conditions = []
    for vertex, bandwidth in zip(vertices, bandwidths, strict=True):
        offsets = scores - vertex
        window = offsets[abs(offsets) <= bandwidth] / bandwidth
        powers = np.vander(window, degree + 1)
        if kernel == "tricube":
            powers *= (1 - abs(window[:, None]) ** 3) ** 1.5
        conditions.append(np.linalg.cond(powers / np.linalg.norm(powers, axis=0)) ** 2)
    is_sound = np.array(conditions) <= _WELL_CONDITIONED[degree]
    above = vertices.searchsorted(points)
    precise = is_sound.take(above - 1, mode="clip") & is_sound.take(above, mode="clip")
    beyond = abs(points - points.clip(vertices[0], vertices[-1]))
    return precise & (beyond <= _SAFE_REACH[degree] * np.ptp(vertices))
