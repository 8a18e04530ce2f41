"""The latest periods as parts, in all rows and in each group."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from calibridge._findings.findings import Part
from calibridge._findings.judging import Judged, are_certain, level
from calibridge._findings.settings import ALL_ROWS
from calibridge._findings.study import Study
from calibridge._numerics.arrays import Indices
from calibridge._rows.part_rates import PartRates
from calibridge._rows.rows import Rows

#: 1, 2, 3, 4, 6, 8, 12 and so on, which holds a quarter, a half and a whole year of months.
_LENGTHS = np.unique(np.outer([1, 3], 2 ** np.arange(12)))


class Windows(NamedTuple):
    """Ever longer runs of periods, up to the latest. All of them together are a part already."""

    group: str
    score: str
    rows: Rows
    #: A window holds the rows of its own age or less.
    ages: Indices
    names: dict[int, str]
    #: Each one's chance of a false objection.
    alpha: float


def period_ages(periods: int) -> Indices:
    """Of each period: the first window that holds it."""
    return _LENGTHS[periods > _LENGTHS].searchsorted(periods - np.arange(periods))


def latest_windows(study: Study) -> Iterator[Windows]:
    settings, labels = study.settings, study.dated.labels
    lengths, age_of = _LENGTHS[len(labels) > _LENGTHS], period_ages(len(labels))
    spans = [" to ".join(dict.fromkeys([labels[-length], labels[-1]])) for length in lengths]
    for group, by_score in study.dated.rows.items():
        is_all = group == ALL_ROWS
        alpha = level(settings) / (1 if is_all else len(study.dated.rows) - 1)
        where = "" if is_all else f" with {settings.group} = {group}"
        for score, (rows, codes) in by_score.items():
            ages = age_of[codes]
            # A window is new only if its oldest periods have rows.
            kept = np.flatnonzero(np.bincount(ages)[: len(lengths)]).tolist()
            if names := {age: spans[age] + where for age in kept}:
                yield Windows(group, score, rows, ages, names, alpha / len(names))


def latest_parts(study: Study) -> Iterator[Part]:
    for _, score, rows, ages, names, alpha in latest_windows(study):
        certain = are_certain(study.settings, study.overall[score], rows.scores)
        ages = np.where(certain, len(_LENGTHS), ages)  # older than any window
        members = np.array([*names])[:, None] >= np.arange(len(_LENGTHS) + 1)
        rates = PartRates(rows, ages, study.settings._margin).of(members, alpha)
        judged = Judged.of(study.settings, study.overall[score], rates)
        yield judged.part(judged.worst, "latest", score, [*names.values()][judged.worst])
