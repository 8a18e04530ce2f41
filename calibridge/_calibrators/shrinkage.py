"""Calibration that stays near the identity until the data say otherwise."""

from collections.abc import Sequence
from itertools import pairwise, starmap

import numpy as np

from calibridge._calibrators.base import Calibrator
from calibridge._numerics.score_map import ScoreMap
from calibridge._numerics.shrunken_spline import fit_shrunken_splines
from calibridge._rows.rows import Rows
from calibridge._rows.units import or_ones


class ShrinkageCalibrator(Calibrator):
    """A monotone spline in log-odds, with a Gaussian prior centred on the identity.

    Few rows move it little; many rows let it take any rising shape. The prior's strength is
    averaged over by marginal likelihood, so there is nothing to tune. The method is
    calibridge's own: see ``docs/derivations.md``.

    Examples
    --------
    Four rows barely move a score of 0.2, and a thousand times as many move it to their rate.

    >>> scores, outcomes = [0.2, 0.2, 0.8, 0.8], [0, 1, 0, 1]
    >>> cb.ShrinkageCalibrator().fit(scores, outcomes).predict([0.2]).round(1)
    array([0.2])
    >>> cb.ShrinkageCalibrator().fit(scores * 1000, outcomes * 1000).predict([0.2]).round(1)
    array([0.5])
    """

    def _fit_map(self, rows: Rows) -> ScoreMap:
        return fit_shrunken_splines(rows.scores, rows.events, rows.weights)[0]


def fit_together(groups: Sequence[Rows]) -> Sequence[ScoreMap]:
    """Each group's map, drawn towards the pooled one. A group may lack a class, if not all do."""
    counted = [Rows.of(own.scores, own.outcomes, own.fitting_weights) for own in groups]
    columns = [(own.scores, own.events, or_ones(own.weights, len(own))) for own in counted]
    ends = np.cumsum([0, *map(len, counted)])
    scores, events, weights = map(np.concatenate, zip(*columns, strict=True))
    return fit_shrunken_splines(scores, events, weights, [*starmap(slice, pairwise(ends))])
