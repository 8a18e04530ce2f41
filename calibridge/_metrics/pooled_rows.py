"""Many independent rows as a few thousand counted ones, from which standard errors come."""

from functools import cached_property

import numpy as np

from calibridge._metrics.sample import Sample
from calibridge._numerics.arrays import Floats
from calibridge._numerics.cells import pool_cells
from calibridge._numerics.log_odds import sigmoid
from calibridge._numerics.logistic import LogisticFit
from calibridge._rows.design import MANY_ROWS, Independent
from calibridge._rows.rows import Rows

_CELLS = 4096
#: Even in log-odds, since a few confident mistakes can make most of a variance.
_TAIL_CUTS = np.append(sigmoid(np.append(np.arange(-700.0, -37), np.arange(-37, 37, 0.02))), 1)


def _is_pooled(rows: Rows) -> bool:
    return len(rows) > MANY_ROWS and isinstance(rows.design, Independent)


def pooled_rows(sample: Sample, cuts: Floats) -> Rows:
    """Each cell's events and non-events at its mean score; or the cohort, if it is not pooled.

    No cell has scores on both sides of a cut, so whatever is constant between cuts is exact.
    """
    if not _is_pooled(sample.cohort):
        return sample.cohort
    cells = pool_cells(sample.view, _CELLS, sample.view.scores.searchsorted(cuts))
    counts = np.concatenate([cells.rows - cells.events, cells.events])
    return Rows.of(np.tile(cells.scores, 2), np.arange(2, dtype=np.int8).repeat(len(cells)), counts)


def pooled_sample(sample: Sample) -> Sample:
    """A sample whose influences have the spread of this one's. Its estimates are not for use."""
    if not _is_pooled(sample.cohort):
        return sample
    cuts = [_TAIL_CUTS, sample.cells.lowest, sample.isotonic.lowest, _around_the_overlap(sample)]
    return _Pooled(pooled_rows(sample, np.concatenate(cuts)), sample)


def _around_the_overlap(sample: Sample) -> Floats:
    """If the classes all but separate, the few rows where they meet decide the slope and AUC."""
    scores, blocks = sample.view.scores, sample.isotonic
    first, last = scores.searchsorted([blocks.highest[0], blocks.lowest[-1]])
    places = np.linspace(2 * first - last, 2 * last - first, _CELLS // 4)
    return scores.take(places.astype(np.intp), mode="clip")


class _Pooled(Sample):
    def __init__(self, rows: Rows, whole: Sample) -> None:
        super().__init__(rows, whole.options)
        self._whole = whole

    @cached_property
    def logistic_fits(self) -> dict[str, LogisticFit]:
        return self._whole.logistic_fits
