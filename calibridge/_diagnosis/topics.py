"""The topics of a diagnosis, in the order in which they are measured and told.

This list gives the result its tables, the gate its objections, the summary and the page their
sections, and the folder its files.
"""

from types import SimpleNamespace
from typing import Any, cast

from calibridge._findings import rows_needed
from calibridge._findings.settings import DiagnosisSettings
from calibridge._words import (
    benefit,
    calibrators,
    curves,
    differences,
    features,
    follow_up,
    grades,
    groups,
    metrics,
    parts,
    periods,
    regret,
    training_rows,
)
from calibridge._words.topic import Topic

TOPICS = [
    regret.TOPIC,
    curves.TOPIC,
    follow_up.TOPIC,
    metrics.TOPIC,
    Topic(analysis=rows_needed.ANALYSIS),
    training_rows.TOPIC,
    grades.TOPIC,
    parts.TOPIC,
    groups.TOPIC,
    features.TOPIC,
    periods.TOPIC,
    differences.TOPIC,
    regret.CURVES_TOPIC,
    benefit.TOPIC,
    calibrators.TOPIC,
]


def sure_tables(**options: Any) -> list[str]:
    """Those that `diagnose` gives with these options, whatever the rows."""
    asked = cast(DiagnosisSettings, SimpleNamespace(**options))
    sure = [
        t.analysis for t in TOPICS if t.analysis.is_asked(asked) and not t.analysis.may_not_apply
    ]
    names = [
        "metrics",
        "differences",
        "tests",
        "curves",
        "objections",
        *["top_label"] * bool(asked.classes),
    ]
    return names + [name for analysis in sure for name in analysis.tables]
