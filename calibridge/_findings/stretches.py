"""The parts of a model along its scores: each grade, or else ten stretches."""

from collections.abc import Iterator

import numpy as np

from calibridge._findings.findings import Findings, Part, of_model, overall
from calibridge._findings.judging import Judged, level
from calibridge._findings.settings import ALL_ROWS
from calibridge._findings.study import Study
from calibridge._metrics.sample import Sample
from calibridge._numerics.arrays import Flags
from calibridge._numerics.buckets import Buckets
from calibridge._rows.part_rates import PartRates

_STRETCHES = 10
#: Each end stretch is halved three times, as long as it expects so many of its rarer outcome.
_ENDS, _FEWEST_EXPECTED = 0.1 / np.array([[2], [4], [8]]), 10
#: More values than a rating scale has are those of a rounded score, or of a vote.
_MOST_GRADES = 25


def score_parts(study: Study, found: Findings) -> Iterator[Part]:
    gaps = overall(found.tests).set_index("score")["gap_lower"]
    for score, sample in study.overall.items():
        yield from _parts(found, score, sample, gaps[score])


def _parts(found: Findings, score: str, sample: Sample, gap_lower: float) -> list[Part]:
    """Half the level is for finer and coarser parts, which are listed only if they alone fail."""
    settings, buckets = found.settings, sample.buckets
    rates = PartRates(sample.cohort, buckets.holding(sample.cohort.scores))
    stretches, ends = _stretches(buckets)
    values = np.eye(len(buckets), dtype=bool)[: len(buckets) * sample.is_graded]
    if 0 < len(values) <= _MOST_GRADES:
        main, further = values, np.vstack([stretches, ends])
    else:  # a score that is rounded to 0 or 1 claims no certainty
        main, further = stretches, np.vstack([ends, values[values @ buckets.scores % 1 > 0]])
    names = list(of_model(found.grades, score)["name"]) if sample.is_graded else []

    def judged(members: Flags, *, if_beyond: bool) -> Iterator[Part]:
        own = Judged.of(settings, rates.of(members, level(settings) / 2 / max(len(members), 1)))
        for place in np.flatnonzero((own.excess > 1) | (not if_beyond)):
            first, last = np.flatnonzero(members[place])[[0, -1]]
            if first == last and any(names):
                yield own.part(place, "grade", score, names[first])
            else:
                yield own.part(place, "scores", score, _span(sample, first, last))

    parts = list(judged(main, if_beyond=False))
    if all(part.excess <= 1 for part in parts):
        parts += judged(further, if_beyond=True)
    whole = Judged.of(settings, rates.of_all(level(settings)), gap_lower)
    return [whole.part(0, ALL_ROWS, score, ALL_ROWS), *parts]


def _stretches(buckets: Buckets) -> tuple[Flags, Flags]:
    """The buckets of stretches with equal sums of ``s (1 - s)``, and of the ends. With equal rows,
    a few stray events in a negligible tail would fail a good model.
    """
    variances = buckets.rows * (buckets.scores * (1 - buckets.scores) + 1e-300)
    places = (variances.cumsum() - variances / 2) / variances.sum()
    tenths = np.floor(_STRETCHES * places).clip(max=_STRETCHES - 1)
    ends = np.vstack([places < _ENDS, places > 1 - _ENDS])
    return np.unique(tenths)[:, None] == tenths, ends[ends @ variances >= _FEWEST_EXPECTED]


def _span(sample: Sample, first: int, last: int) -> str:
    """Of these buckets, with the fewest digits that tell the ends apart."""
    scores, starts = sample.view.scores, np.append(sample.buckets.lowest, np.inf)
    low, high = starts[first], scores[scores.searchsorted(starts[last + 1]) - 1]
    for digits in range(2, 7):
        if (ends := [f"{end:.{digits}g}" for end in (low, high)])[0] != ends[1]:
            return f"scores {ends[0]} to {ends[1]}"
    return f"score {ends[0]}"
