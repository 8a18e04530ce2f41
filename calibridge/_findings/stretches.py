"""The parts of a model along its scores: all its rows; and each grade, or else ten stretches."""

from collections.abc import Iterator

import numpy as np

from calibridge._findings.findings import Findings, Part, of_model, overall
from calibridge._findings.judging import Judged, level
from calibridge._findings.settings import ALL_ROWS
from calibridge._findings.study import Study
from calibridge._metrics.sample import MOST_ON_A_SCALE, Sample
from calibridge._numerics.arrays import Flags
from calibridge._numerics.buckets import Buckets
from calibridge._rows.part_rates import PartRates

_STRETCHES = 10
#: Each end stretch is halved three times, as long as it expects so many of its rarer outcome.
_ENDS, _FEWEST_EXPECTED = 0.1 / np.array([[2], [4], [8]]), 10


def score_parts(study: Study, found: Findings) -> Iterator[Part]:
    settings = found.settings
    labels = dict(zip(study.target.asked.score, settings.classes, strict=False))
    for test in overall(found.tests).itertuples():
        sample = study.overall[test.score]
        rows = sample.by_bucket
        rates = PartRates(rows, sample.buckets.holding(rows.scores), settings._margin)
        whole = Judged.of(settings, rates.of_all(level(settings)), test.gap_lower)
        yield whole.part(0, ALL_ROWS, test.score, ALL_ROWS)
        if test.score in labels:
            part = whole.part(0, "class", test.score, labels[test.score])
            yield part._replace(is_clear=test.verdict == "equivalent")
        yield from _along(found, test.score, sample, rates)


def _along(found: Findings, score: str, sample: Sample, rates: PartRates) -> list[Part]:
    """Half the level is for finer and coarser parts, which are listed only if they alone fail."""
    settings, buckets = found.settings, sample.buckets
    stretches, ends = _stretches(buckets)
    values = np.eye(len(buckets), dtype=bool)[: len(buckets) * sample.is_graded]
    if 0 < len(values) <= MOST_ON_A_SCALE:
        main, further = values, np.vstack([stretches, ends])
    else:  # a score that is rounded to 0 or 1 claims no certainty
        main, further = stretches, np.vstack([ends, values[values @ buckets.scores % 1 > 0]])
    names = list(of_model(found.grades, score)["name"]) if sample.is_graded else []

    def judged(members: Flags, *, if_beyond: bool) -> Iterator[Part]:
        own = Judged.of(settings, rates.of(members, level(settings) / 2 / max(len(members), 1)))
        for place in np.flatnonzero((own.excess > 1) | (not if_beyond)).tolist():
            first, last = np.flatnonzero(members[place])[[0, -1]]
            if first == last and any(names):
                yield own.part(place, "grade", score, names[first])
            else:
                yield own.part(place, "scores", score, _span(sample, first, last))

    parts = list(judged(main, if_beyond=False))
    if all(part.excess <= 1 for part in parts):
        parts += judged(further, if_beyond=True)
    return parts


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
