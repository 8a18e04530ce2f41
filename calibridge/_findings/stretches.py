"""The parts of a model along its scores: all its rows; and each grade, or else ten stretches."""

from collections.abc import Iterator

import numpy as np

from calibridge._findings.findings import Findings, Part, of_model, overall
from calibridge._findings.judging import Judged, are_certain, level
from calibridge._findings.settings import ALL_ROWS, DiagnosisSettings
from calibridge._findings.study import Study
from calibridge._metrics.rounding import MOST_ON_A_SCALE
from calibridge._metrics.sample import Sample
from calibridge._numerics.arrays import Flags, Floats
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
        rates = bucket_rates(sample, settings)
        of_all = rates.of(at_risk(settings, sample), level(settings))
        whole = Judged.of(settings, sample, of_all, test.gap_lower)
        yield whole.part(0, ALL_ROWS, test.score, ALL_ROWS)
        if test.score in labels:
            part = whole.part(0, "class", test.score, labels[test.score])
            yield part._replace(is_clear=test.verdict == "equivalent")
        yield from parts_along(found, test.score, sample, rates, level(settings))


def bucket_rates(sample: Sample, settings: DiagnosisSettings) -> PartRates:
    rows = sample.by_bucket
    return PartRates(rows, sample.buckets.holding(rows.scores), settings._margin)


def at_risk(settings: DiagnosisSettings, sample: Sample) -> Flags:
    """The buckets of all its rows, as one part."""
    return ~are_certain(settings, sample, sample.buckets.scores)[None]


def parts_along(
    found: Findings, score: str, sample: Sample, rates: PartRates, alpha: float
) -> list[Part]:
    """Half the level is for finer and coarser parts, which are listed only if they alone fail."""
    settings, buckets = found.settings, sample.buckets
    stretches, ends = _stretches(buckets, kept := at_risk(settings, sample)[0])
    values = np.eye(len(buckets), dtype=bool)
    if is_scale := sample.is_graded and len(values) <= MOST_ON_A_SCALE:
        main, further = values, np.vstack([stretches, ends])
    else:
        singles = values[1:-1] if sample.is_graded else values[:0]
        main, further = stretches, np.vstack([ends, singles, values[[0, -1]]])
    names = _grade_names(found, score)

    def part(own: Judged, members: Flags, place: int) -> Part:
        first, last = np.flatnonzero(members[place])[[0, -1]]
        if first == last and (name := names.get(buckets.scores[first])):
            return own.part(place, "grade", score, name)
        return own.part(place, "scores", score, _span(sample, first, last))

    own = Judged.of(settings, sample, rates.of(main, alpha / 2 / len(main)))
    parts = [part(own, main, place) for place in range(len(main))]
    if own.excess.max() > 1:
        return parts
    finer = rates.of(further, alpha / 2 / len(further))
    claimed = finer["expected"].copy()
    if not is_scale:  # the lowest score may be rounded to 0, but claims no more than its stretch
        theirs = np.where(kept[[0, -1]], own.rates["expected"][[0, -1]], claimed[-2:])
        claimed[-2:] = finer["observed"][-2:].clip(*np.sort([claimed[-2:], theirs], axis=0))
    own = Judged.of(settings, sample, finer | {"expected": claimed})._replace(rates=finer)
    return parts + [part(own, further, place) for place in _worst_apart(further, own.excess)]


def _grade_names(found: Findings, score: str) -> dict[float, str]:
    if found.grades is None:
        return {}
    grades = of_model(found.grades, score)
    return dict(zip(grades["value"], grades["name"], strict=True))


def _worst_apart(members: Flags, excess: Floats) -> Iterator[int]:
    """The parts that are beyond their margins, less any that overlaps a worse one."""
    is_listed = np.zeros(members.shape[1], dtype=bool)
    for place in np.argsort(-excess)[: np.count_nonzero(excess > 1)].tolist():
        if not is_listed[members[place]].any():
            is_listed |= members[place]
            yield place


def _stretches(buckets: Buckets, kept: Flags) -> tuple[Flags, Flags]:
    """The buckets of stretches with equal sums of ``s (1 - s)``, and of the ends. With equal rows,
    a few stray events in a negligible tail would fail a good model.
    """
    variances = buckets.variances
    places = (variances.cumsum() - variances / 2) / variances.sum()
    tenths = np.floor(_STRETCHES * places).clip(max=_STRETCHES - 1)
    ends = np.vstack([places < _ENDS, places > 1 - _ENDS]) & kept
    stretches = (np.unique(tenths[kept])[:, None] == tenths) & kept
    return stretches, ends[ends @ variances >= _FEWEST_EXPECTED]


def _span(sample: Sample, first: int, last: int) -> str:
    """Of these buckets, with the fewest digits that tell the ends apart."""
    scores, starts = sample.view.scores, np.append(sample.buckets.lowest, np.inf)
    low, high = starts[first], scores[scores.searchsorted(starts[last + 1]) - 1]
    for digits in range(2, 7):
        if (ends := [f"{end:.{digits}g}" for end in (low, high)])[0] != ends[1]:
            return f"scores {ends[0]} to {ends[1]}"
    return f"score {ends[0]}"
