"""A model of several classes is judged by its *parts*: its top label, and each class against the
rest. Those are diagnosed as two-class models are, and then put together again.
"""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from calibridge._cautions import recorded_cautions
from calibridge._errors import InputError
from calibridge._findings.findings import Findings, of_model
from calibridge._findings.gate import is_shown
from calibridge._findings.settings import ALL_ROWS, TOP_LABEL
from calibridge._findings.target import Groups, Samples, Target
from calibridge._inference.metric_intervals import Interval, MetricIntervals
from calibridge._inference.paired import ALPHA
from calibridge._metrics.class_metrics import CLASS_MEANS, CLASS_METRICS
from calibridge._metrics.metric_table import METRICS
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._numerics.scales import SCALES
from calibridge._rows.checks import count
from calibridge._rows.class_checks import MOST_CLASSES, refuse_with_classes
from calibridge._rows.classes import ClassRows
from calibridge._rows.units import Spread
from calibridge._tables.columns import WHOLE_MODEL

_UNASKED = ("observed_expected", "calibration_intercept", "calibration_slope", "auc", "brier")


@dataclass(frozen=True)
class Classes(Target):
    def __post_init__(self) -> None:
        refused = "pos_label", "predicted", "trials", "follow_up", "compare_calibrators"
        refuse_with_classes(**{name: getattr(self.asked, name) for name in refused})
        if {ALL_ROWS, TOP_LABEL} & {*self.asked.score, *self.asked.classes}:
            raise InputError(f"No class or score may be called {ALL_ROWS!r} or {TOP_LABEL!r}.")

    @property
    def metrics(self) -> list[str]:
        """The whole model always has its own metrics, and two of them come from the parts' ece."""
        named = self.asked.metrics or _UNASKED
        return [*(name for name in named if name in METRICS or name not in CLASS_METRICS), "ece"]

    @property
    def parts(self) -> tuple[str, ...]:
        return TOP_LABEL, *self.asked.score

    @property
    def parts_of_a_model(self) -> int:
        return len(self.parts)

    def split(self, groups: Groups) -> tuple[Groups, pd.DataFrame]:
        wholes = {label: own[WHOLE_MODEL] for label, own in groups.items() if own}
        self.check_size(len(wholes))
        split, means = {}, {}
        for label, whole in wholes.items():
            rows = cast(ClassRows, whole.cohort)
            each = map(rows.against_rest, range(len(self.asked.classes)))
            parts = zip(self.parts, [rows.top_label, *each], strict=True)
            split[label] = {name: Sample(part, whole.options) for name, part in parts}
            with recorded_cautions("" if label == ALL_ROWS else f"Group {label!r}"):
                means[label] = {
                    name: rows.design.mean(of(rows)) for name, of in CLASS_MEANS.items()
                }
        return split, whole_metrics(split, means)

    def check_size(self, sets: int) -> None:
        if sets * (classes := len(self.asked.classes)) > MOST_CLASSES:
            raise InputError(
                f"There are {classes:,} classes in {count(sets, 'set')} of rows "
                f"(all, and each group). The limit of their product is {MOST_CLASSES:,}."
            )

    def rivals(self, samples: Samples) -> list[Samples]:
        return [{part: sample} for part, sample in samples.items()]

    def event_rate(self, samples: Samples) -> dict[str, float]:
        return {part: sample.cohort.risk for part, sample in samples.items()}

    def combined(self, found: Findings, whole_metrics: pd.DataFrame | None) -> Findings:
        """The parts' tests and metrics, with the whole model's in place of the top label's."""
        errors = found.metrics[found.metrics["metric"] == "ece"]
        is_top = errors["score"] == TOP_LABEL
        classwise = errors[~is_top].groupby("group", as_index=False)["value"].mean()
        eces = (
            errors[is_top].assign(metric="top_label_ece"),
            classwise.assign(metric="classwise_ece"),
        )
        tests = found.tests.assign(is_cleared=_is_cleared(found))
        whole_tests = [_whole_test(parts) for _, parts in tests.groupby("group", sort=False)]
        whole = pd.concat([whole_metrics, *eces])
        if self.asked.stream:  # the means are sums that are kept exactly
            whole["pooled"] = whole["pooled"].eq(True)
        return replace(
            found,
            settings=replace(found.settings, score=self.asked.score),
            tests=self._joined(pd.DataFrame(whole_tests), found.tests),
            metrics=self._joined(whole, found.metrics),
            top_label=of_model(found.tests, TOP_LABEL).reset_index(drop=True),
            _parts=found,
        )

    def _joined(self, whole: pd.DataFrame, parts: pd.DataFrame) -> pd.DataFrame:
        labels = {ALL_ROWS: ALL_ROWS} | dict(zip(self.asked.score, self.asked.classes, strict=True))
        places = {group: place for place, group in enumerate(parts["group"].unique())}
        table = pd.concat([whole.assign(score=ALL_ROWS), parts[parts["score"] != TOP_LABEL]])
        table = table[parts.columns]
        released = len(parts.columns.difference(["margin"]))  # columns that keep their places
        table.insert(released, "label", table["score"].map(labels))
        table = table.sort_values("group", key=lambda groups: groups.map(places), kind="stable")
        return table.reset_index(drop=True)


def whole_metrics(parts: Groups, means: dict[str, dict[str, tuple[float, Spread]]]) -> pd.DataFrame:
    """From each group's `CLASS_MEANS`."""
    table = []
    for label, own in means.items():
        of_top = MetricIntervals(Sample(parts[label][TOP_LABEL].cohort, MetricOptions()))
        hits = of_top.risk_spread
        for name, (value, spread) in own.items():
            limits = Interval()
            if name == "accuracy":
                limits = of_top.of_risk()
            elif of_top.has_events and spread.error > 0:
                scale = SCALES[CLASS_METRICS[name].scale]
                # Unseen heavy cases would add as much to it, in proportion, as to the accuracy.
                unseen = hits.unseen * (spread.error / (hits.error or np.inf)) ** 2
                half_width = spread._replace(unseen=unseen).half_width()
                limits = Interval(*scale.limits(value, half_width), spread.error)
            table.append((name, value, *limits, label))
    return pd.DataFrame(table, columns=["metric", "value", *Interval._fields, "group"])


def part_weights(tests: pd.DataFrame) -> Any:
    """The top label counts for as much as all the classes together."""
    return np.where(tests["score"] == TOP_LABEL, tests["score"].nunique() - 1, 1)


def _is_cleared(found: Findings) -> pd.Series:
    tests, off = found.tests, found.objections.query("reason in ('class', 'group')")
    beyond = {(o.score, o.part if o.reason == "group" else ALL_ROWS) for o in off.itertuples()}
    is_beyond = [key in beyond for key in zip(tests["score"], tests["group"], strict=True)]
    return is_shown(found.settings, tests) & ~np.array(is_beyond)


def _whole_test(parts: pd.DataFrame) -> dict[Any, Any]:
    """It is calibrated only if every part is: the least p-value, by weighted Bonferroni. It is
    equivalent only if every part is cleared, which needs no adjustment (Berger, 1982).
    """
    weights = part_weights(parts)
    verdict = "miscalibrated" if parts["holm_p"].min() < ALPHA else "inconclusive"
    return parts.iloc[0].to_dict() | {
        "p_value": (parts["p_value"] * weights.sum() / weights).clip(upper=1).min(),
        "holm_p": parts["holm_p"].min(),
        "smallest_margin": parts["smallest_margin"].max(skipna=False),
        "gap_lower": parts["gap_lower"].max(),
        "verdict": "equivalent" if parts["is_cleared"].all() else verdict,
    }
