"""A diagnosis over time: each period's observed/expected, and the alarm of drift."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from calibridge._cautions import collect_cautions
from calibridge._errors import InputError
from calibridge._findings.analysis import Analysis
from calibridge._findings.findings import Findings, Objection
from calibridge._findings.judging import are_certain
from calibridge._findings.panel import Panel, Plan
from calibridge._findings.settings import ALL_ROWS
from calibridge._findings.study import Study
from calibridge._inference.drift import log_evidence
from calibridge._inference.paired import ALPHA
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._numerics.arrays import Floats, Indices
from calibridge._rows import checks
from calibridge._rows.design import renumbered
from calibridge._rows.labels import members_of
from calibridge._rows.rows import Rows
from calibridge._tables.dates import PERIODS

_RATIO = "observed_expected"
_COLUMNS = ["score", "period", "rows", "events", _RATIO, "lower", "upper", "alarm"]


def as_period(period: str | None, date: object, follow_up: object) -> str | None:
    if date is None:
        if period is not None:
            raise InputError("period (--period) needs a date column (--date).")
        return None
    if follow_up is not None:
        raise InputError(
            "date and follow_up cannot be combined: a period's outcomes would keep changing, and "
            "so would its alarm. Use rows whose outcome is known."
        )
    return checks.as_choice(period, "period", PERIODS) if period else None


def _measure(study: Study, found: Findings) -> Findings:
    """Of m models, one's alarm rings from when its e-process first reaches ``m / 0.05``."""
    labels, dated = study.dated.labels, study.dated.rows[ALL_ROWS]
    table, enough = [], math.log(len(dated) / ALPHA)
    for score, (rows, codes) in dated.items():
        evidence = _evidence(study, score, rows, codes)
        alarms = np.logical_or.accumulate(evidence >= enough)
        for label, which, alarm in zip(labels, members_of(codes), alarms, strict=True):
            part = rows.take(which)
            table.append((score, label, *part.headcount(), *_ratio(part), alarm))
    return found._with(periods=pd.DataFrame(table, columns=_COLUMNS))


def _evidence(study: Study, score: str, rows: Rows, codes: Indices) -> Floats:
    evidence = np.zeros(len(study.dated.labels))
    if (certain := are_certain(study.settings, study.overall[score], rows.scores)).any():
        rows, codes = rows.take(~certain), codes[~certain]
    is_present = np.bincount(codes, minlength=len(evidence)) > 0
    evidence[is_present] = log_evidence(rows, renumbered(codes), study.settings._margin)
    return evidence


def _ratio(rows: Rows) -> tuple[float, float, float]:
    with collect_cautions():  # a period with no ratio shows none
        panel = Panel(Sample(rows, MetricOptions()), Plan([_RATIO], 0, 0, tests=False))
        lower, upper, _ = panel.interval(_RATIO)
    return panel.values[_RATIO], lower, upper


def alarmed(found: Findings) -> list[str]:
    return list(found.periods["score"][found.periods["alarm"]].unique())


def _objections(found: Findings) -> Iterator[Objection]:
    """With no margin the alarm rings for any error, however little it costs."""
    alarms = found.periods[found.periods["alarm"] & found.settings._has_margin]
    firsts = alarms.drop_duplicates("score").itertuples()
    return (Objection("drift", str(row.score), str(row.period)) for row in firsts)


ANALYSIS = Analysis(
    tables=("periods",),
    is_asked=lambda asked: asked.date is not None,
    measure=_measure,
    objections=_objections,
)
