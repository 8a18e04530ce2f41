"""A diagnosis over time, in words."""

from typing import Any

import numpy as np
import pandas as pd

from calibridge._findings.findings import Findings, of_model
from calibridge._findings.periods import ANALYSIS, alarmed
from calibridge._report.document import Figure, Grid, Section, intervals
from calibridge._words.figures import drawn
from calibridge._words.phrases import model_name, told_first
from calibridge._words.topic import Topic

_SHOWN = ["score", "period", "rows", "events", "observed_expected"]
_MOST_FIGURES, _LATEST = 8, 12


def _sentences(result: Findings, score: str) -> list[str]:
    rows, settings = of_model(result.periods, score), result.settings
    name, beyond = model_name(score), " beyond your margin" * settings._has_margin
    if not rows["alarm"].any():
        if of_model(result.objections, score)["reason"].eq("latest").any():
            return [f"{name} fails in the latest periods, though its slower alarm has not rung."]
        span = " to ".join(rows["period"].iloc[[0, -1]].unique())
        words = [f"{name} has raised no alarm of drift{beyond} in {span}."]
        return words + ["Nor has any class."] * bool(settings.classes)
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


def _sections(result: Findings, on_page: bool) -> list[Section]:
    table, title = result.periods, f"By {result.settings.period}"
    if not on_page:
        latest = table.groupby("score", sort=False).tail(_LATEST)
        title += f": the latest {_LATEST}" * (len(latest) < len(table))
        return [Section(title, [_grid(latest)])]
    blocks: list[Any] = [
        "Each interval is for its own period, so one in twenty misses 1 by chance. The alarm "
        "weighs all periods so far, and also watches the slope. However often you look, the chance "
        "that it ever rings falsely is under 5%. Once on, it stays on."
    ]
    blocks += [
        Figure(f"{score} over time", [drawn("trend", result, score=score)], (7.4, 2.9))
        for score in result.settings.score[:_MOST_FIGURES]
    ]
    return [Section("Over time", blocks), Section(title, [_grid(table)], folded=True)]


def _grid(table: pd.DataFrame) -> Grid:
    counts = {name: table[name].map("{:,.0f}".format) for name in ("rows", "events")}
    texts = {"95% interval": intervals(table), "alarm": np.where(table["alarm"], "yes", "")}
    return Grid.of(table[_SHOWN].assign(**counts, **texts), ["period", "alarm"])


def _methods(result: Findings) -> list[str]:
    period = result.settings.period
    return [f"Drift was monitored by {period}, with a sequential test at the 5% level."]


TOPIC = Topic(
    analysis=ANALYSIS,
    reasons={"drift": lambda _, own: f"{model_name(own[0].score)} has raised an alarm of drift"},
    sentences=_sentences,
    sections=_sections,
    methods=_methods,
    told_parts=lambda parts: told_first(alarmed(parts)),
)
