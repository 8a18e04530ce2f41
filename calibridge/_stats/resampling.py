"""Bootstrap samples and redrawn outcomes that reuse one sort of the rows."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from calibridge._numerics.arrays import Counts, Floats, Indices
from calibridge._numerics.sorted_scores import SortedScores
from calibridge._stats.outcomes import Rows
from calibridge._stats.sample import Sample

MOST_RESAMPLES = 100_000


def draw_counts(rows: Rows, generator: np.random.Generator) -> Indices:
    """How often each row enters a bootstrap sample; a row of weight w stands for w rows."""
    if rows.weights is None:
        return np.bincount(generator.integers(len(rows), size=len(rows)), minlength=len(rows))
    return generator.multinomial(round(rows.total), rows.weights / rows.total)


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
        return _Resample(self, (self.rows.events > 0).view(np.int8), counts)

    def calibrated(self, generator: np.random.Generator) -> Sample:
        """The same scores, with outcomes drawn as if they were the true probabilities."""
        scores, weights = self.rows.scores, self.rows.weights
        events: Counts = (generator.random(len(scores)) < scores).view(np.int8)
        if weights is not None:
            fraction, whole = np.modf(weights)
            events = generator.binomial(whole.astype(np.int64), scores) + fraction * events
        return _Resample(self, events, None)


def _ranked(scores: Floats) -> tuple[Indices, Floats]:
    order = scores.argsort()
    return order, scores[order]


class _Resample(Sample):
    def __init__(self, source: Resampler, events: Counts, counts: Indices | None) -> None:
        self._source, self._events, self._counts = source, events, counts
        super().__init__(Rows(*self._arrange(slice(None), source.rows.scores)), source.options)

    def _arrange(
        self, order: Indices | slice, scores: Floats
    ) -> tuple[Floats, Counts, Floats | None]:
        events, weights = self._events[order], self._source.rows.weights
        if self._counts is None:
            return scores, events, None if weights is None else weights[order]
        counts = self._counts[order]
        if weights is None:
            return scores.repeat(counts), events.repeat(counts), None
        drawn = Rows.of(scores, events, counts.astype(float))
        return drawn.scores, drawn.events, drawn.weights

    @cached_property
    def view(self) -> SortedScores:
        return SortedScores(*self._arrange(*self._source.ranking))

    def jittered_view(self) -> SortedScores:
        return SortedScores(*self._arrange(*self._source.jittered_ranking))


def percentiles(draws: Floats, probabilities: Sequence[float]) -> Floats:
    """Quantiles along the first axis, over the draws that are not NaN."""
    if not len(draws):
        return np.full((len(probabilities), *draws.shape[1:]), np.nan)
    # np.nanquantile would loop over the columns in Python. NaN sorts last.
    ordered, last = np.sort(draws, axis=0), np.maximum((~np.isnan(draws)).sum(axis=0) - 1, 0)
    positions = np.multiply.outer(probabilities, last)
    lower = np.take_along_axis(ordered, np.floor(positions).astype(np.intp), axis=0)
    upper = np.take_along_axis(ordered, np.ceil(positions).astype(np.intp), axis=0)
    return lower + positions % 1 * (upper - lower)


def percentile_interval(draws: Floats, level: float = 0.95) -> Floats:
    return percentiles(draws, [(1 - level) / 2, (1 + level) / 2])


def upper_tail_p(observed: Floats, draws: Floats) -> Floats:
    """The share of draws at least as large, counting the data as one of them: never 0."""
    as_large = (draws >= observed - 1e-12 * abs(observed)).sum(axis=0)
    p_values = (1 + as_large) / (1 + np.isfinite(draws).sum(axis=0))
    return np.where(np.isnan(observed), np.nan, p_values)
