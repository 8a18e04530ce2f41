"""Each group as a part; and its worst grade or stretch, which other groups may hide."""

from collections.abc import Iterator

import numpy as np

from calibridge._findings.findings import Findings, Part, by_group
from calibridge._findings.judging import Judged, level
from calibridge._findings.stretches import at_risk, bucket_rates, parts_along
from calibridge._findings.study import Study
from calibridge._rows.part_rates import PartRates


def group_parts(study: Study, found: Findings) -> Iterator[Part]:
    settings = study.settings
    alpha = level(settings) / max(len(study.groups) - 1, 1)
    for test in by_group(found.tests).itertuples():
        sample = study.groups[test.group][test.score]
        rates, share = bucket_rates(sample, settings), alpha / min(len(sample.buckets), 2)
        of_all = rates.of(at_risk(settings, sample), share)
        whole = Judged.of(settings, study.overall[test.score], of_all, test.gap_lower)
        part = whole.part(0, "group", test.score, test.group)
        yield part._replace(is_clear=test.verdict == "equivalent")
        if part.excess <= 1 and share < alpha:
            along = parts_along(found, test.score, sample, rates, share)
            if (worst := max(along, key=lambda one: one.excess)).excess > 1:
                name = f"{worst.objection.part} with {settings.group} = {test.group}"
                yield worst._replace(objection=worst.objection._replace(part=name))
    for (label, score), rows in study.unfinished.items():
        # Its events so far can only grow.
        so_far = PartRates(rows, np.zeros(len(rows), np.intp), settings._margin).of_all(alpha)
        judged = Judged.of(settings, study.overall[score], so_far | {"upper": np.ones(1)})
        if judged.excess[0] <= 1:
            judged.rates["observed"] = np.full(1, np.nan)
        yield judged.part(0, "group", score, label)._replace(is_clear=False)
