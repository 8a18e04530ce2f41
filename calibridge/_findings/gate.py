"""Whether the models may be let through: only if there is a margin, and nothing objects."""

from collections.abc import Iterable
from dataclasses import replace

from calibridge._findings.analysis import Analysis
from calibridge._findings.findings import Findings, Objection, overall
from calibridge._findings.settings import ALL_ROWS


def judged(found: Findings, analyses: Iterable[Analysis]) -> Findings:
    if found.settings.margin is None:
        return found
    objections = [
        Objection(test.verdict, test.score, ALL_ROWS, test.gap_lower)
        for test in overall(found.tests).itertuples()
        if test.verdict != "equivalent"
    ]
    for analysis in analyses:
        if analysis.applies_to(found):
            objections += analysis.objections(found)
    return replace(found, passed=not objections, _objections=tuple(objections))
