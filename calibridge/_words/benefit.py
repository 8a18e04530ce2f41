"""Whether acting on the scores is worth it."""

from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from calibridge._findings.benefit import ALL, ANALYSIS, NONE, decision_curves
from calibridge._findings.findings import Findings
from calibridge._numerics.arrays import Flags, Floats
from calibridge._report.document import Figure, Grid, Section, intervals, listing
from calibridge._words.figures import drawn
from calibridge._words.phrases import exact_percent, some_of
from calibridge._words.topic import Topic

_MOST_MODELS = 4


def _sections(result: Findings, on_page: bool) -> list[Section]:
    if not on_page or result.settings.classes or result.net_benefit.empty:
        return _at_thresholds(result)
    blocks: list[Any] = [
        "Acting when the score is at least a threshold of 20% says that one event caught is worth "
        "four false alarms. Net benefit is the events caught per row, less the false alarms at "
        "that rate of exchange. A score is of use where it beats both acting on all and acting on "
        "none. Each interval and statement is for one threshold, so choose yours from your costs "
        "and not from this figure."
    ]
    table, settings, shown = decision_curves(result), result.settings, []
    for horizon, scores in settings.by_horizon(settings.score).items():
        rows = table[table["score"].isin(scores[:_MOST_MODELS])]
        words = [w for name, own in rows.groupby("score", sort=False) for w in _worth(name, own)]
        draw = drawn("net_benefit", result, horizon=horizon)
        blocks += [" ".join(words), Figure("Decision curves", [draw], (6.6, 3.6))]
        shown.append(rows[rows["threshold"].isin(rows["threshold"].unique()[4::5])])
    differences = Section("Differences in net benefit", [_grid(pd.concat(shown))], folded=True)
    worth = Section("Is acting on the scores worth it?", blocks)
    return [worth, *(_at_thresholds(result) or [differences])]


def _at_thresholds(result: Findings) -> list[Section]:
    note = "Versus acting on none, the value is the net benefit itself, in events per row."
    title, is_asked = "Net benefit at your thresholds", bool(result.settings.thresholds)
    return [Section(title, [_grid(result.net_benefit), note])] if is_asked else []


def _worth(score: object, rows: pd.DataFrame) -> list[str]:
    thresholds = rows["threshold"].unique()
    rivals = [rows[rows["less"] == rival] for rival in (NONE, ALL)]
    wins = np.all([rival["lower"] > 0 for rival in rivals], axis=0)
    loses = np.any([rival["upper"] < 0 for rival in rivals], axis=0)
    if wins.any():
        words = [f"{score} is shown to beat both {_at(thresholds, wins)}."]
    else:
        words = [f"{score} is nowhere shown to beat both."]
    if loses.any():
        words.append(f"It does worse than one of them {_at(thresholds, loses)}.")
    return words


def _grid(rows: pd.DataFrame) -> Grid:
    texts = {
        "threshold": rows["threshold"].map(exact_percent),
        "95% paired interval": intervals(rows),
    }
    table = rows[["score", "less", "threshold", "value"]].rename(columns={"less": "versus"})
    return Grid.of(table.assign(**texts), ["versus"])


def _at(thresholds: Floats, chosen: Flags) -> str:
    pairs = zip(chosen, map(exact_percent, thresholds), strict=True)
    runs = [[text for _, text in run] for kept, run in groupby(pairs, lambda x: x[0]) if kept]
    spans = [run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs]
    return f"at {'thresholds' if chosen.sum() > 1 else 'a threshold'} of {listing(spans)}"


def _methods(result: Findings) -> list[str]:
    if not result.settings.thresholds:
        return []
    at = some_of(map(exact_percent, result.settings.thresholds), "values")
    return [f"Net benefit was calculated at {at}, and compared with acting on all and on none."]


TOPIC = Topic(
    analysis=ANALYSIS,
    sections=_sections,
    methods=_methods,
    told_parts=lambda parts: list(parts.settings.score),
)
