"""Bootstrap samples and redrawn outcomes that reuse one sort of the rows."""

from functools import cached_property

import numpy as np

from calibridge._metrics.sample import Sample
from calibridge._numerics.arrays import Counts, Floats, Indices
from calibridge._numerics.sorted_scores import SortedScores
from calibridge._rows.rows import Rows

MOST_RESAMPLES = 100_000


class Resampler:
    """Makes new samples from one, by reordering with the ranks that it found once."""

    def __init__(self, sample: Sample) -> None:
        self.rows, self.options = sample.rows, sample.options
        self.ranking = _ranked(self.rows.scores)
        # Each row keeps its noise, so that `lcs` needs no new sort either.
        weighted = self.rows.weights is not None
        self.jittered_ranking = self.ranking if weighted else _ranked(sample.jittered_scores())

    def bootstrap(self, counts: Indices) -> Sample:
        """The sample that holds each row `counts` times."""
        return _Resample(self, self.rows.outcomes, counts)

    def calibrated(self, generator: np.random.Generator) -> Sample:
        """The same scores, with outcomes drawn as if they were the true probabilities."""
        rows = self.rows
        events = rows.design.redraw(rows.scores, generator)
        if rows.weights is None:
            return _Resample(self, events, None)
        outcomes = np.array([1, 0], dtype=np.int8).repeat(len(rows))
        weights = np.append(events, rows.weights - events)
        return Sample(Rows.of(np.tile(rows.scores, 2), outcomes, weights), self.options)


def _ranked(scores: Floats) -> tuple[Indices, Floats]:
    order = scores.argsort()
    return order, scores[order]


class _Resample(Sample):
    def __init__(self, source: Resampler, outcomes: Counts, counts: Indices | None) -> None:
        self._source, self._outcomes, self._counts = source, outcomes, counts
        super().__init__(self._arrange(slice(None), source.rows.scores), source.options)

    def _arrange(self, order: Indices | slice, scores: Floats) -> Rows:
        outcomes = self._outcomes[order]
        if self._counts is None:
            return Rows(scores, outcomes)
        counts = self._counts[order]
        if self._source.rows.weights is None:
            return Rows(scores.repeat(counts), outcomes.repeat(counts))
        return Rows.of(scores, outcomes, counts.astype(float))

    def _sorted(self, ranking: tuple[Indices, Floats]) -> SortedScores:
        rows = self._arrange(*ranking)
        return SortedScores(rows.scores, rows.events, rows.weights)

    @cached_property
    def view(self) -> SortedScores:
        return self._sorted(self._source.ranking)

    def jittered_view(self) -> SortedScores:
        return self._sorted(self._source.jittered_ranking)
