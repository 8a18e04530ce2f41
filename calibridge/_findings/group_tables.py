"""The tables of a diagnosis, a group of rows at a time."""

from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from calibridge._cautions import Note, collect_cautions, recorded_cautions
from calibridge._findings.imputed_panel import panel_of
from calibridge._findings.panel import CURVE_COLUMNS, Columns, Panel, Plan
from calibridge._findings.settings import ALL_ROWS
from calibridge._inference.metric_intervals import Interval, combined_interval, paired_interval
from calibridge._metrics.sample import Sample

_ALWAYS_PAIRED = ("auc", "brier")
#: These serve the verdict alone: the event rate, the mean score, and the rate's one-sided limits.
RATE_COLUMNS = ("rate", "expected", "lowest", "highest")
_COLUMNS = {
    "metrics": [
        *("score", "metric", "value", "lower", "upper", "calibrated_median", "calibrated_upper"),
        *("p_value", "group", "standard_error"),
    ],
    "differences": [
        *("score", "less", "metric", "value", "lower", "upper", "group", "standard_error"),
    ],
    "tests": [
        *("score", "rows", "events", "p_value", "gap_lower", "smallest_margin", "group"),
        *RATE_COLUMNS,
    ],
}


@dataclass
class GroupTables:
    """Rows of plain values, since a frame for each of a thousand groups would be slow."""

    metrics: list[tuple[Any, ...]] = field(default_factory=list)
    differences: list[tuple[Any, ...]] = field(default_factory=list)
    tests: list[tuple[Any, ...]] = field(default_factory=list)
    curves: list[tuple[str, str, str, Columns]] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)


def measure_group(label: str, samples: dict[str, Sample], plan: Plan) -> GroupTables:
    tables, panels = GroupTables(), {}
    with collect_cautions() as notes:
        for score, sample in samples.items():
            subject = repr(score) if label == ALL_ROWS else f"{score!r} in group {label!r}"
            with recorded_cautions(subject):
                panels[score] = panel_of(sample, plan)
        if plan.tests:
            with recorded_cautions("" if label == ALL_ROWS else f"Group {label!r}"):
                next(iter(panels.values())).mention_thin_data()
    tables.notes += notes
    with collect_cautions():  # the estimates have raised those that matter
        for name in plan.names:
            pairs = plan.pairs and (plan.n_resamples > 0 or name in _ALWAYS_PAIRED)
            _add_metric(tables, label, panels, name, pairs=pairs)
        for score, panel in panels.items():
            counts = panel.sample.cohort.headcount()
            tables.tests.append((score, *counts, *panel.test(), label, *panel.rates()))
            tables.curves += [(score, name, label, curve) for name, curve in panel.curves().items()]
    order = {score: i for i, score in enumerate(samples)}
    tables.metrics.sort(key=lambda row: order[row[0]])
    tables.differences.sort(key=lambda row: (order[row[0]], order[row[1]]))
    return tables


def _add_metric(
    tables: GroupTables, label: str, panels: dict[str, Panel], name: str, *, pairs: bool
) -> None:
    intervals = {score: panel.interval(name) for score, panel in panels.items()}
    for score, panel in panels.items():
        lower, upper, error = intervals[score]
        null = panel.if_calibrated(name)
        tables.metrics.append((score, name, panel.values[name], lower, upper, *null, label, error))
    for a, b in combinations(panels, 2):
        first, second, gap = panels[a], panels[b], Interval()
        difference, is_paired = first.less(second, name), pairs and name != "discrimination"
        if is_paired and (spread := first.paired_spread(second, name)):
            if first.intervals.has_events:
                gap = paired_interval(name, difference, spread)
        elif pairs:
            values = first.values[name], second.values[name]
            gap = combined_interval(values[0], intervals[a], values[1], intervals[b])
        tables.differences.append((a, b, name, difference, *gap[:2], label, gap[2]))


def as_frames(groups: list[GroupTables]) -> dict[str, pd.DataFrame]:
    frames = {
        name: pd.DataFrame([row for g in groups for row in getattr(g, name)], columns=columns)
        for name, columns in _COLUMNS.items()
    }
    scores, names, labels, curves = zip(*(c for group in groups for c in group.curves), strict=True)
    sizes = [len(curve["at"]) for curve in curves]

    def repeated(texts: tuple[str, ...]) -> Any:
        return pd.Index(texts).repeat(sizes)

    numbers = {
        column: np.concatenate([c[column] if column in c else c["at"] * np.nan for c in curves])
        for column in CURVE_COLUMNS
    }
    keys = {"score": repeated(scores), "curve": repeated(names)}
    return frames | {"curves": pd.DataFrame(keys | numbers | {"group": repeated(labels)})}
