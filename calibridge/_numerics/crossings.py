"""Which sorted rows a map puts at or above each threshold, without mapping most of them."""

import math

import numpy as np

from calibridge._numerics import knot_maps, maps
from calibridge._numerics.arrays import Floats
from calibridge._numerics.score_map import ScoreMap
from calibridge._numerics.sorted_scores import SortedScores, sort_scores

#: Far more than round-off can move a monotone map against its direction.
_SLACK = 1e-9
#: Up to this many entries, mapping them all is as quick.
_FEW = 2000


def mapped_for(view: SortedScores, fitted: ScoreMap, thresholds: Floats) -> SortedScores:
    """The mapped scores, with runs of rows merged where no threshold can part them."""
    turns = turning_points(fitted) if len(view) > _FEW else None
    if turns is None:
        return sort_scores(fitted(view.scores), view.events, view.weights)
    # The map is monotone from each probe to the next, so their values bound those between.
    last, after = len(view) - 1, view.scores.searchsorted(turns)
    stride = math.isqrt(len(view) // len(thresholds)) + 1
    probes = np.concatenate([np.arange(0, last, stride), [last], after - 1, after])
    probes = np.unique(probes.clip(0, last))
    values, levels = fitted(view.scores[probes]), np.sort(thresholds)
    low, high = np.minimum(values[:-1], values[1:]), np.maximum(values[:-1], values[1:])
    crossed = levels.searchsorted(low - _SLACK) < levels.searchsorted(high + _SLACK)
    pieces = np.append(np.where(crossed, np.diff(probes), 1), 1)
    starts = (probes - (pieces.cumsum() - pieces)).repeat(pieces) + np.arange(pieces.sum())
    rows, events = view.totals(np.append(starts, len(view)))
    return sort_scores(fitted(view.scores[starts]), events, rows)


def turning_points(fitted: ScoreMap) -> Floats | None:
    """Scores between and beyond which the map is monotone, or None if they are not known."""
    if _rises(fitted):
        return np.empty(0)
    if isinstance(fitted, knot_maps.HermiteMap):
        return np.append(fitted.knots, fitted.level_points())
    return fitted.knots if isinstance(fitted, knot_maps.ExtendedLinearMap) else None


def _rises(fitted: ScoreMap) -> bool:
    if isinstance(fitted, maps.AverageMap):
        return all(map(_rises, fitted.maps))
    if isinstance(fitted, maps.BetaMap):
        return min(fitted.a, fitted.b) >= 0
    if isinstance(fitted, knot_maps.LinearMap | knot_maps.StepMap | knot_maps.LogOddsMap):
        return bool((fitted.values[1:] >= fitted.values[:-1]).all())
    return isinstance(fitted, maps.IdentityMap)
