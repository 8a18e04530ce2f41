"""The latest periods as parts, in all rows and in each group."""

from collections.abc import Iterator

import numpy as np

from calibridge._findings.findings import Part
from calibridge._findings.judging import Judged, level
from calibridge._findings.settings import ALL_ROWS
from calibridge._findings.study import Study
from calibridge._rows.part_rates import PartRates

#: 1, 2, 3, 4, 6, 8, 12 and so on, which holds a quarter, a half and a whole year of months.
_LENGTHS = np.unique(np.outer([1, 3], 2 ** np.arange(12)))


def latest_parts(study: Study) -> Iterator[Part]:
    """All the periods together are a part already."""
    settings, labels = study.settings, study.dated.labels
    lengths = _LENGTHS[len(labels) > _LENGTHS]
    age_of = lengths.searchsorted(len(labels) - np.arange(len(labels)))
    windows = np.tri(len(lengths), len(lengths) + 1, dtype=bool)
    for group, by_score in study.dated.rows.items():
        is_all = group == ALL_ROWS
        alpha = level(settings) / (1 if is_all else len(study.dated.rows) - 1)
        for score, (rows, codes) in by_score.items():
            ages = age_of[codes]
            # A window is new only if its oldest periods have rows.
            kept = np.bincount(ages, minlength=len(lengths) + 1)[:-1] > 0
            if kept.any():
                rates = PartRates(rows, ages, settings._margin).of(
                    windows[kept], alpha / kept.sum()
                )
                judged = Judged.of(settings, rates)
                first = labels[-lengths[kept][judged.worst]]
                span = " to ".join(dict.fromkeys([first, labels[-1]]))
                name = span if is_all else f"{span} with {settings.group} = {group}"
                yield judged.part(judged.worst, "latest", score, name)
