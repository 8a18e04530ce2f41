"""A diagnosis of several classes in words, tables and figures."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from calibridge._diagnosis import diagnosis_report, finding, group_report
from calibridge._diagnosis.basis import basis_sentences
from calibridge._diagnosis.benefit import threshold_sections
from calibridge._diagnosis.diagnosis_settings import ALL_ROWS, TOP_LABEL
from calibridge._diagnosis.feature_report import (
    feature_sections,
    feature_sentences,
    passed_over_sentences,
)
from calibridge._diagnosis.gate import check_sentences
from calibridge._diagnosis.group_finding import group_sentences
from calibridge._diagnosis.methods_paragraph import methods_section
from calibridge._diagnosis.periods import drift_sentences, period_sections
from calibridge._diagnosis.phrases import capitalised, model_name, percent, share_text, some_of
from calibridge._diagnosis.training_rows import fitted_here
from calibridge._inference.paired import ALPHA
from calibridge._metrics.class_metrics import CLASS_METRICS
from calibridge._report.document import Section
from calibridge._report.tidy import where
from calibridge._rows.units import FEWEST_UNITS
from calibridge._tables.design_columns import of_score

if TYPE_CHECKING:
    from calibridge._diagnosis.diagnosis import Diagnosis

_MOST_TOLD, _MOST_LISTED = 3, 10


def sections(result: Diagnosis, *, on_page: bool) -> list[Section]:
    parts, classes = result._of_parts, _classes(result)
    features = _flagged(parts.features, lambda table: table["holm_p"] < ALPHA)
    alarms = _flagged(parts.periods, lambda table: table["alarm"])
    is_calm = parts.periods is not None and not parts.periods["alarm"].any()
    paragraphs = [
        check_sentences(result) + _margin_sentences(result, classes),
        _whole_sentences(result),
        _class_sentences(result, classes),
        group_sentences(result, ALL_ROWS),
        *(feature_sentences(parts, score) for score in features),
        *(drift_sentences(parts, score) + ["Nor has any class."] * is_calm for score in alarms),
        passed_over_sentences(result),
        basis_sentences(result),
    ]
    found = [Section("Finding", [" ".join(map(capitalised, own)) for own in paragraphs if own])]
    if on_page:
        words = (
            "The first curve sets the top label's probability against its event, which is to be "
            "right. The others are for the classes with the least p-values."
        )
        curves = diagnosis_report.curves(_only(parts, [TOP_LABEL, *classes["score"][:_MOST_TOLD]]))
        found.append(replace(curves, blocks=[words, *curves.blocks]))
    return [
        *found,
        *_tables(result, classes, on_page=on_page),
        *feature_sections(_only(parts, features), on_page=on_page),
        *period_sections(_only(parts, alarms), on_page=on_page),
        *threshold_sections(parts),
        *([methods_section(result, list(CLASS_METRICS))] if on_page else []),
    ]


def _classes(result: Diagnosis) -> pd.DataFrame:
    """Their tests on all rows, worst first."""
    tests = result.tests[where(result.tests, group=ALL_ROWS)][1:]
    return tests.sort_values(["p_value", "gap_lower"], ascending=[True, False], kind="stable")


def _flagged(table: pd.DataFrame | None, is_flagged: Any) -> list[str]:
    """The first few parts that the table flags, or else the top label."""
    scores = [] if table is None else table["score"][is_flagged(table)]
    return list(dict.fromkeys(scores))[:_MOST_TOLD] or [TOP_LABEL]


def _only(parts: Diagnosis, scores: list[str]) -> Diagnosis:
    tables: dict[str, Any] = {n: t[t["score"].isin(scores)] for n, t in parts.frames().items()}
    return replace(parts, settings=replace(parts.settings, score=tuple(scores)), **tables)


def _margin_sentences(result: Diagnosis, classes: pd.DataFrame) -> list[str]:
    settings = result.settings
    rates = np.array([settings._rate_of(score) for score in classes["score"]])
    if settings.relative_margin and not rates.all():
        absent = _named(classes["label"][rates == 0])
        return [f"With no rows, {absent} cannot be shown to be within a relative margin."]
    if isinstance(settings.margin, float) and (rare := np.sum(rates < settings.margin)):
        return [
            f"Your margin is wider than the share of rows in {rare:,} of the {len(rates):,} "
            "classes. Such a class could be wholly missed and still be within it, so if each "
            "matters, give relative_margin (--relative-margin)."
        ]
    return []


def _named(labels: pd.Series) -> str:
    return f"the class{'es' * (len(labels) > 1)} {some_of(labels, 'classes')}"


def _whole_sentences(result: Diagnosis) -> list[str]:
    whole, metrics = next(result.tests.itertuples()), finding.overall_metrics(result, ALL_ROWS)
    accuracy, excess = metrics["accuracy"].value, metrics["overconfidence"]
    words = [
        finding.verdict_sentence(whole),
        f"Its top label is right in {share_text(accuracy)} of rows, and has a mean probability of "
        f"{share_text(accuracy + excess.value)}.",
    ]
    tests = result._of_parts.tests[where(result._of_parts.tests, group=ALL_ROWS)]
    is_off = tests["holm_p"].iloc[0] < ALPHA
    if excess.lower > 0 or excess.upper < 0:
        least, most = sorted(map(abs, (excess.lower, excess.upper)))
        words.append(
            f"{'So it is' if is_off else 'There is only a hint that it is'} "
            f"{'over' if excess.lower > 0 else 'under'}-confident, by {percent(abs(excess.value))} "
            f"percentage points (95% interval {percent(least)} to {percent(most)})."
        )
    elif tests["verdict"].iloc[0] == "miscalibrated":
        words.append("The top label is not calibrated, so see where its curve bends.")
    fitted = list(fitted_here(result.metrics, of_classes=True).values())
    return words + _size(result._of_parts, tests) + fitted[:1]


def _size(parts: Diagnosis, tests: pd.DataFrame) -> list[str]:
    """Of the part that is furthest beyond its margin, or else that may be furthest."""
    if tests["smallest_margin"].isna().any():
        return finding.size_sentences(parts, next(tests.itertuples()))
    margins = [of_score(parts.settings.margin or 1, score) + 1e-300 for score in tests["score"]]
    beyond, reach = tests["gap_lower"] / margins, tests["smallest_margin"] / margins
    test = next(tests.loc[[(beyond if beyond.max() > 1 else reach).idxmax()]].itertuples())
    worst = "furthest beyond the margin" if beyond.max() > 1 else "least sure to be close"
    lead = f"The part that is {worst} is {model_name(str(test.score))}."
    return [lead, *finding.size_sentences(parts, test)]


def _class_sentences(result: Diagnosis, classes: pd.DataFrame) -> list[str]:
    off, words = classes[classes["holm_p"] < ALPHA], []
    if len(off):
        words.append(
            f"Against the rest, {len(off):,} of the {len(classes):,} classes "
            f"{'is' if len(off) == 1 else 'are'} miscalibrated: {some_of(off['label'], 'classes')}."
        )
        if len(within := off["label"][off["verdict"] == "equivalent"]):
            words.append(f"The fault is within your margin for {_named(within)}.")
    elif classes["holm_p"].notna().any():
        clears = ", which clears none" * (not classes["verdict"].eq("equivalent").all())
        words.append(f"Against the rest, no single class is flagged{clears}.")
    for test in off[:_MOST_TOLD].itertuples():
        faults = finding.symptoms(result, finding.overall_metrics(result, str(test.score)), test)
        words += [f"Class {test.label}: {' '.join(faults)}"] * bool(faults)
    if len(rare := classes["label"][classes["events"] < FEWEST_UNITS]):
        words.append(f"Fewer than {FEWEST_UNITS} rows are of {_named(rare)}, which shows little.")
    slopes = result.metrics[where(result.metrics, group=ALL_ROWS, metric="calibration_slope")]
    if (slopes["upper"] < 0).any():
        return [*words, "Check first that the classes are in the order of the columns."]
    advice = "To recalibrate, use MulticlassCalibrator, or fit a rule with classes (fit --class)."
    return words + [advice] * (result.tests["verdict"].iloc[0] == "miscalibrated")


def _tables(result: Diagnosis, classes: pd.DataFrame, *, on_page: bool) -> list[Section]:
    metrics, by = result.metrics, result.settings.group
    whole, overall = metrics[metrics["score"] == ALL_ROWS], metrics[metrics["group"] == ALL_ROWS]
    readings = {name: metric.reading for name, metric in CLASS_METRICS.items()} if on_page else {}
    table = diagnosis_report.metric_table(whole[whole["group"] == ALL_ROWS], readings)
    explained = [diagnosis_report.NULL_COLUMNS] * ("p" in table.header)
    grid = group_report.side_by_side(classes, overall, "label", "class")
    title = "Each class against the rest"
    if len(classes) > _MOST_LISTED:
        title = f"The worst {_MOST_LISTED} of {len(classes):,} classes, each against the rest"
    found = [
        Section("Metrics of the whole model", [table, *explained]),
        Section(title, [replace(grid, rows=grid.rows[:_MOST_LISTED])]),
        *[Section("Every class", [grid], folded=True)] * (on_page and len(classes) > _MOST_LISTED),
    ]
    if by is not None:
        tests = result.tests[result.tests["score"] == ALL_ROWS].drop(columns="events")
        grid = group_report.side_by_side(tests, whole, "group", by, ("accuracy", "overconfidence"))
        found.append(Section(f"The whole model by {by}", [grid]))
    return found
