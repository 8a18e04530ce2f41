"""Whether the models may be let through: only if there is a bound, and nothing objects."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from calibridge._findings.analysis import Analysis
from calibridge._findings.findings import Findings, Objection, overall
from calibridge._findings.settings import ALL_ROWS, TOP_LABEL, DiagnosisSettings

_FIGURES = dict.fromkeys(Objection._fields[3:], float)
_TYPES = dict.fromkeys(["score", "reason", "part"], str) | _FIGURES


def judged(found: Findings, analyses: Iterable[Analysis]) -> Findings:
    """The objections come model by model. Among a model's parts, the worst is first."""
    objections = []
    if found.settings._has_margin:
        tests, wholes = overall(found.tests), found._wholes
        for test in tests[~is_shown(found.settings, tests)].itertuples():
            objections.append(wholes[test.score].objection._replace(reason=test.verdict))
        beyond = [p for p in found._judged if p.excess > 1 and p.objection.reason != ALL_ROWS]
        objections += [part.objection for part in sorted(beyond, key=lambda part: -part.excess)]
    for analysis in analyses:
        if found.settings._has_gate and analysis.applies_to(found):
            objections += analysis.objections(found)
    places = {score: place for place, score in enumerate(found.settings.score)}
    objections.sort(key=lambda one: places.get(one.score, -1))
    table = pd.DataFrame(objections, columns=Objection._fields)[list(_TYPES)].astype(_TYPES)
    return replace(found, passed=found.settings._has_gate and not objections, objections=table)


def is_shown(settings: DiagnosisSettings, tests: pd.DataFrame) -> pd.Series:
    """Whether each is shown to be within what was asked. A class may be too rare to be shown
    within the default share of its own rate, which it must then only not be shown to exceed.
    """
    shown = tests["verdict"] == "equivalent"
    if settings.classes and settings.margin and settings.relative_margin is None:
        shown |= (tests["score"] != TOP_LABEL) & (tests["smallest_margin"] < settings.margin)
    return shown
