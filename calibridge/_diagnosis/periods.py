"""A diagnosis over time: its table, its sentences, and its section of the report."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from calibridge._cautions import collect_cautions
from calibridge._diagnosis.panel import Panel, Plan
from calibridge._diagnosis.phrases import model_name
from calibridge._errors import InputError
from calibridge._inference.drift import log_evidence
from calibridge._inference.paired import ALPHA
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._numerics.arrays import Indices
from calibridge._report.document import Figure, Grid, Section, intervals
from calibridge._rows import checks
from calibridge._rows.labels import members_of
from calibridge._rows.rows import Rows
from calibridge._tables.dates import PERIODS
from calibridge._tables.design_columns import of_score

if TYPE_CHECKING:
    from calibridge._diagnosis.diagnosis import Diagnosis

MOST_PERIODS = 4000
_COLUMNS = ["score", "period", "rows", "events", "observed_expected", "lower", "upper", "alarm"]
_RATIO = "observed_expected"
_MOST_FIGURES, _LATEST = 8, 12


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


def period_table(
    by_score: dict[str, Rows], codes: Indices, labels: list[str], margin: Any, models: int
) -> pd.DataFrame:
    """`codes` number each row's period in time."""
    present, codes = np.unique(codes, return_inverse=True)
    if len(present) > MOST_PERIODS:
        raise InputError(
            f"There are {len(present):,} periods, and the limit is {MOST_PERIODS:,}. Choose a "
            "longer period."
        )
    table, members, plan = [], list(members_of(codes)), Plan([_RATIO], 0, 0, tests=False)
    for score, rows in by_score.items():
        # The models share the 5%.
        alarms = log_evidence(rows, codes, of_score(margin, score) or 0) >= math.log(models / ALPHA)
        alarms = np.logical_or.accumulate(alarms)
        for code, which, alarm in zip(present, members, alarms, strict=True):
            part = rows.take(which)
            with collect_cautions():  # a period with no ratio shows none
                panel = Panel(Sample(part, MetricOptions()), plan)
                limits = panel.interval(_RATIO, panel.influence(_RATIO))[:2]
            ratio = panel.values[_RATIO]
            table.append((score, labels[code], *part.headcount(), ratio, *limits, alarm))
    return pd.DataFrame(table, columns=_COLUMNS)


def drift_sentences(result: Diagnosis, score: str) -> list[str]:
    if result.periods is None:
        return []
    rows, settings = result.periods[result.periods["score"] == score], result.settings
    name, beyond = model_name(score), " beyond your margin" * (settings.margin is not None)
    if not rows["alarm"].any():
        span = " to ".join(rows["period"].iloc[[0, -1]].unique())
        return [f"{name} has raised no alarm of drift{beyond} in {span}."]
    first = next(rows[rows["alarm"]].itertuples())
    if rows["alarm"].all():
        words = [f"Alarm: {name} was off{beyond} from the first {settings.period}, {first.period}."]
    else:
        words = [f"Alarm: drift in {name}{beyond} began to show in {first.period}."]
        words.append("It may have started earlier.")
    if first.lower > 1 or first.upper < 1:
        way = "low" if first.lower > 1 else "high"
        words.append(
            f"In that {settings.period} its scores were too {way}, with "
            f"{first.observed_expected:.2f} events for each one expected."
        )
    return words


def period_sections(result: Diagnosis, *, on_page: bool) -> list[Section]:
    if result.periods is None:
        return []
    table, title = result.periods, f"By {result.settings.period}"
    if not on_page:
        latest = table.groupby("score", sort=False).tail(_LATEST)
        title += f": the latest {_LATEST}" * (len(latest) < len(table))
        return [Section(title, [_grid(latest)])]
    from calibridge import plots

    blocks: list[Any] = [
        "Each interval is for its own period, so one in twenty misses 1 by chance. The alarm "
        "weighs all periods so far, and also watches the slope. However often you look, the chance "
        "that it ever rings falsely is under 5%. Once on, it stays on."
    ]
    blocks += [
        Figure(f"{score} over time", [partial(plots.trend, result, score=score)], (7.4, 2.9))
        for score in result.settings.score[:_MOST_FIGURES]
    ]
    return [Section("Over time", blocks), Section(title, [_grid(table)], folded=True)]


def _grid(table: pd.DataFrame) -> Grid:
    counts = {name: table[name].map("{:,.0f}".format) for name in ("rows", "events")}
    texts = {"95% interval": intervals(table), "alarm": np.where(table["alarm"], "yes", "")}
    return Grid.of(table[_COLUMNS[:5]].assign(**counts, **texts), ["period", "alarm"])
