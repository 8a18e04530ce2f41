"""A model of several classes is judged by its *parts*: its top label, and each class against the
rest. Those are diagnosed as two-class models are. Here they are put together again.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from calibridge._cautions import Note, recorded_cautions
from calibridge._diagnosis.diagnosis_settings import ALL_ROWS, TOP_LABEL, DiagnosisSettings
from calibridge._errors import InputError
from calibridge._inference.metric_intervals import Interval, MetricIntervals, on_scale
from calibridge._inference.paired import ALPHA
from calibridge._metrics.class_metrics import CLASS_METRICS
from calibridge._metrics.metric_table import METRICS
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._rows.checks import as_list, count
from calibridge._rows.classes import ClassRows
from calibridge._tables.names import Names

_MOST_PARTS = 10_000
_UNASKED = ["observed_expected", "calibration_intercept", "calibration_slope", "auc", "brier"]


def metrics_of_parts(asked: Names | None) -> list[str]:
    """The whole model always has its own metrics, and two of them come from the parts' ece."""
    named = _UNASKED if asked is None else as_list(asked, "metrics")
    return [*(name for name in named if name in METRICS or name not in CLASS_METRICS), "ece"]


def in_parts(
    by_group: dict[str, ClassRows], asked: DiagnosisSettings
) -> tuple[dict[str, dict[str, Sample]], DiagnosisSettings]:
    """Each group's parts, and the settings in which they stand for scores."""
    if len(by_group) * len(asked.classes) > _MOST_PARTS:
        raise InputError(
            f"There are {len(asked.classes):,} classes in {count(len(by_group), 'set')} of rows "
            f"(all, and each group). The limit of their product is {_MOST_PARTS:,}."
        )
    if {ALL_ROWS, TOP_LABEL} & {*asked.score, *asked.classes}:
        raise InputError(f"No class or score may be called {ALL_ROWS!r} or {TOP_LABEL!r}.")
    names, options, groups = (TOP_LABEL, *asked.score), MetricOptions(asked.n_bins), {}
    for label, rows in by_group.items():
        parts = rows.top_label, *map(rows.against_rest, range(len(asked.classes)))
        groups[label] = {n: Sample(part, options) for n, part in zip(names, parts, strict=True)}
    return groups, replace(asked, score=names)


def whole_means(by_group: dict[str, ClassRows]) -> pd.DataFrame:
    """The whole model's metrics that are means over rows."""
    table = []
    for label, rows in by_group.items():
        with recorded_cautions("" if label == ALL_ROWS else f"Group {label!r}"):
            table += [(name, value, *limits, label) for name, value, limits in _means(rows)]
    return pd.DataFrame(table, columns=["metric", "value", *Interval._fields, "group"])


def _means(rows: ClassRows) -> Iterator[tuple[str, float, Interval]]:
    of_top = MetricIntervals(Sample(rows.top_label, MetricOptions()))
    for name, metric in CLASS_METRICS.items():
        if metric.by_row is not None:
            value, spread = rows.mean(metric.by_row(rows))
            limits = Interval()
            if name == "accuracy":
                limits = of_top.of_risk()
            elif of_top.has_events and spread.error > 0:
                limits = Interval(*on_scale(metric.scale, value, spread.half_width()), spread.error)
            yield name, value, limits


def with_whole_model(
    frames: dict[str, pd.DataFrame], means: pd.DataFrame, asked: DiagnosisSettings
) -> dict[str, pd.DataFrame]:
    """The parts' tests and metrics, with the whole model's in place of the top label's."""
    labels = {ALL_ROWS: ALL_ROWS} | dict(zip(asked.score, asked.classes, strict=True))
    tests, metrics = frames["tests"], frames["metrics"]
    places = {group: place for place, group in enumerate(tests["group"].unique())}

    def joined(whole: pd.DataFrame, parts: pd.DataFrame) -> pd.DataFrame:
        table = pd.concat([whole.assign(score=ALL_ROWS), parts[parts["score"] != TOP_LABEL]])
        table = table[parts.columns].assign(label=table["score"].map(labels))
        table = table.sort_values("group", key=lambda groups: groups.map(places), kind="stable")
        return table.reset_index(drop=True)

    errors = metrics[metrics["metric"] == "ece"]
    is_top = errors["score"] == TOP_LABEL
    classwise = errors[~is_top].groupby("group", as_index=False)["value"].mean()
    eces = errors[is_top].assign(metric="top_label_ece"), classwise.assign(metric="classwise_ece")
    whole_tests = [_whole_test(parts) for _, parts in tests.groupby("group", sort=False)]
    return {
        "tests": joined(pd.DataFrame(whole_tests), tests),
        "metrics": joined(pd.concat([means, *eces]), metrics),
        "top_label": tests[tests["score"] == TOP_LABEL].reset_index(drop=True),
    }


def part_weights(tests: pd.DataFrame) -> Any:
    """The top label counts for as much as all the classes together."""
    return np.where(tests["score"] == TOP_LABEL, tests["score"].nunique() - 1, 1)


def _whole_test(parts: pd.DataFrame) -> dict[Any, Any]:
    """It is calibrated only if every part is: the least p-value, by weighted Bonferroni. It is
    equivalent only if every part is, which needs no adjustment (Berger, 1982).
    """
    weights = part_weights(parts)
    verdict = "miscalibrated" if parts["holm_p"].min() < ALPHA else "inconclusive"
    return parts.iloc[0].to_dict() | {
        "p_value": (parts["p_value"] * weights.sum() / weights).clip(upper=1).min(),
        "holm_p": parts["holm_p"].min(),
        "smallest_margin": parts["smallest_margin"].max(skipna=False),
        "gap_lower": parts["gap_lower"].max(),
        "verdict": "equivalent" if parts["verdict"].eq("equivalent").all() else verdict,
    }


def first_of_each_kind(notes: list[Note]) -> Iterator[Note]:
    """A thousand classes may raise the same."""
    for code in dict.fromkeys(note.code for note in notes):
        first, *others = dict.fromkeys(note.text for note in notes if note.code == code)
        more = f" There {'is' if len(others) == 1 else 'are'} {len(others):,} more like this."
        yield Note(code, first + more * bool(others))
