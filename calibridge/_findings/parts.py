"""The one list of parts, none of which may be shown to be beyond its own margin.

The scan of features adds its segments.
"""

from calibridge._findings.analysis import Analysis
from calibridge._findings.findings import Findings
from calibridge._findings.group_parts import group_parts
from calibridge._findings.judging import with_parts
from calibridge._findings.latest import latest_parts
from calibridge._findings.stretches import score_parts
from calibridge._findings.study import Study


def _measure(study: Study, found: Findings) -> Findings:
    if not found.settings._has_margin:
        return found
    parts = [*score_parts(study, found), *group_parts(study, found), *latest_parts(study)]
    return with_parts(found, parts)


ANALYSIS = Analysis(measure=_measure)
