"""Many rows as a few thousand counted ones, where those give the same standard errors."""

from functools import cached_property

import numpy as np

from calibridge._metrics.sample import Sample, counted_rows
from calibridge._numerics.arrays import Flags, Floats
from calibridge._numerics.buckets import bucket_scores
from calibridge._numerics.log_odds import sigmoid
from calibridge._numerics.logistic import LogisticFit
from calibridge._rows.design import MANY_ROWS
from calibridge._rows.rows import Rows

_FINE_BUCKETS = 4096
_OVERLAP_CUTS = 1024
#: Even in log-odds, since a few confident mistakes can make most of a variance.
_TAIL_CUTS = np.append(sigmoid(np.append(np.arange(-700.0, -37), np.arange(-37, 37, 0.02))), 1)


def coarse_rows(rows: Rows, cuts: Floats) -> Rows:
    """Whatever is constant between these cuts of the score stays exact."""
    if len(rows) <= MANY_ROWS or not (rows.merger or rows.variance.is_binomial):
        return rows
    buckets = bucket_scores(rows.view, _FINE_BUCKETS, rows.view.scores.searchsorted(cuts))
    return rows.merged_in(buckets) if rows.merger else counted_rows(buckets)


def coarse_sample(sample: Sample) -> Sample:
    """A sample whose influences have the spread of this one's. Its estimates are not for use."""
    if len(sample.cohort) <= MANY_ROWS or not (
        sample.cohort.merger or sample.cohort.variance.is_binomial
    ):
        return sample
    cuts = [_TAIL_CUTS, sample.buckets.lowest, sample.isotonic.lowest, _around_the_overlap(sample)]
    rows = coarse_rows(sample.cohort, np.concatenate(cuts))
    return sample if rows is sample.cohort else _Coarse(rows, sample)


def _around_the_overlap(sample: Sample) -> Floats:
    """If the classes all but separate, the few rows where they meet decide the slope and AUC."""
    scores, blocks = sample.view.scores, sample.isotonic
    first, last = scores.searchsorted([blocks.highest[0], blocks.lowest[-1]])
    places = np.linspace(2 * first - last, 2 * last - first, _OVERLAP_CUTS)
    return scores.take(places.astype(np.intp), mode="clip")


class _Coarse(Sample):
    def __init__(self, rows: Rows, whole: Sample) -> None:
        super().__init__(rows, whole.options)
        self._whole = whole

    @cached_property
    def logistic_fits(self) -> dict[str, LogisticFit]:
        return self._whole.logistic_fits

    @cached_property
    def settled(self) -> Flags | None:
        whole = self._whole
        return None if whole.settled is None else self.cohort.scores == (whole.certain > 0)
