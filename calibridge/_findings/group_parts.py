"""Each group as a part."""

from collections.abc import Iterator

import numpy as np

from calibridge._findings.findings import Findings, Part, by_group
from calibridge._findings.judging import Judged, level
from calibridge._findings.study import Study
from calibridge._rows.part_rates import PartRates, Rates
from calibridge._rows.rows import Rows


def group_parts(study: Study, found: Findings) -> Iterator[Part]:
    settings = study.settings
    alpha = level(settings) / max(len(study.groups) - 1, 1)

    def rates_of(rows: Rows) -> Rates:
        return PartRates(rows, np.zeros(len(rows), np.intp), settings._margin).of_all(alpha)

    for test in by_group(found.tests).itertuples():
        rates = rates_of(study.groups[test.group][test.score].by_bucket)
        part = Judged.of(settings, rates, test.gap_lower).part(0, "group", test.score, test.group)
        yield part._replace(is_clear=test.verdict == "equivalent")
    for (label, score), rows in study.unfinished.items():
        # Its events so far can only grow.
        rates = rates_of(rows) | {"upper": np.ones(1)}
        yield Judged.of(settings, rates).part(0, "group", score, label)._replace(is_clear=False)
