"""A diagnosis of several classes in words, tables and figures."""

import math
from dataclasses import replace

import pandas as pd

from calibridge._findings.findings import Findings, of_model, overall
from calibridge._findings.gate import is_shown
from calibridge._findings.settings import ALL_ROWS, TOP_LABEL
from calibridge._inference.paired import ALPHA
from calibridge._metrics.class_metrics import CLASS_METRICS
from calibridge._report.document import Section, percent
from calibridge._report.tidy import where
from calibridge._rows.units import FEWEST_UNITS
from calibridge._words import finding
from calibridge._words.basis import basis_sentences
from calibridge._words.curves import curve_section
from calibridge._words.gate import check_sentences
from calibridge._words.group_finding import group_sentences
from calibridge._words.groups import side_by_side
from calibridge._words.metrics import NULL_COLUMNS, metric_table
from calibridge._words.phrases import (
    MOST_PARTS_TOLD,
    capitalised,
    model_name,
    share_text,
    some_of,
)
from calibridge._words.topic import Topic
from calibridge._words.training_rows import training_sentences

_MOST_LISTED = 10


def sections(result: Findings, topics: list[Topic], on_page: bool) -> list[Section]:
    parts, classes = result._of_parts, _classes(result)
    told = [(topic, parts._only(scores)) for topic in topics if (scores := topic.told_parts(parts))]
    paragraphs = [
        check_sentences(result, topics) + _margin_sentences(result, classes),
        _whole_sentences(result),
        _class_sentences(result, classes),
        [] if result.settings.group is None else group_sentences(result, ALL_ROWS),
        *(topic.sentences(own, score) for topic, own in told for score in own.settings.score),
        *(topic.remarks(result) for topic in topics),
        basis_sentences(result),
    ]
    found = [Section("Finding", [" ".join(map(capitalised, own)) for own in paragraphs if own])]
    if on_page:
        words = (
            "The first curve sets the top label's probability against its event, which is to be "
            "right. The others are for the classes with the least p-values."
        )
        curves = curve_section(parts._only([TOP_LABEL, *classes["score"][:MOST_PARTS_TOLD]]))
        found.append(replace(curves, blocks=[words, *curves.blocks]))
    found += _tables(result, classes, on_page)
    return found + [section for topic, own in told for section in topic.sections(own, on_page)]


def _classes(result: Findings) -> pd.DataFrame:
    """Their tests on all rows, worst first."""
    tests = overall(result.tests)[1:]
    return tests.sort_values(["p_value", "gap_lower"], ascending=[True, False], kind="stable")


def _margin_sentences(result: Findings, classes: pd.DataFrame) -> list[str]:
    absent = classes["label"][classes["events"] == 0]
    if len(absent) and math.isfinite(result.settings.relative_margin or math.inf):
        return [f"With no rows, {_named(absent)} cannot be shown to be within a relative margin."]
    return []


def _named(labels: pd.Series) -> str:
    return f"the class{'es' * (len(labels) > 1)} {some_of(labels, 'classes')}"


def _whole_sentences(result: Findings) -> list[str]:
    whole, metrics = next(result.tests.itertuples()), finding.overall_metrics(result, ALL_ROWS)
    accuracy, excess = metrics["accuracy"].value, metrics["overconfidence"]
    words = [
        finding.verdict_sentence(result, whole),
        f"Its top label is right in {share_text(accuracy)} of rows, and has a mean probability of "
        f"{share_text(accuracy + excess.value)}.",
    ]
    tests = overall(result._of_parts.tests)
    is_off = tests["holm_p"].iloc[0] < ALPHA
    if excess.lower > 0 or excess.upper < 0:
        least, most = sorted(map(abs, (excess.lower, excess.upper)))
        words.append(
            f"{'So it is' if is_off else 'Taken alone, one interval suggests that it is'} "
            f"{'over' if excess.lower > 0 else 'under'}-confident, by {percent(abs(excess.value))} "
            f"percentage points (95% interval {percent(least)} to {percent(most)})."
        )
        words += [finding.UNCONFIRMED] * (not is_off)
    elif tests["verdict"].iloc[0] == "miscalibrated":
        words.append("The top label is not calibrated, so see where its curve bends.")
    return words + _size(result._of_parts, tests) + training_sentences(result, ALL_ROWS)


def _size(parts: Findings, tests: pd.DataFrame) -> list[str]:
    """Of the part that is furthest beyond its margin, or else that may be furthest."""
    if tests["smallest_margin"].isna().any():
        return finding.size_sentences(parts, next(tests.itertuples()))
    if not (shown := is_shown(parts.settings, tests)).all():
        tests = tests[~shown]
    elif parts.passed:  # a class that is too rare to judge has been named as such
        tests = tests[tests["verdict"] == "equivalent"]
    margins = tests["margin"].fillna(1) + 1e-300
    beyond, upper = tests["gap_lower"] / margins, tests["smallest_margin"] / margins
    test = next(tests.loc[[(beyond if beyond.max() > 1 else upper).idxmax()]].itertuples())
    worst = "furthest beyond the margin" if beyond.max() > 1 else "least sure to be close"
    lead = f"The part that is {worst} is {model_name(str(test.score))}."
    return [lead, *finding.size_sentences(parts, test)]


def _class_sentences(result: Findings, classes: pd.DataFrame) -> list[str]:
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
    for test in off[:MOST_PARTS_TOLD].itertuples():
        faults = finding.symptoms(result, test)
        words += [f"Class {test.label}: {' '.join(faults)}"] * bool(faults)
    if len(rare := classes["label"][classes["events"] < FEWEST_UNITS]):
        words.append(f"Fewer than {FEWEST_UNITS} rows are of {_named(rare)}, which shows little.")
    slopes = result.metrics[where(result.metrics, group=ALL_ROWS, metric="calibration_slope")]
    if (slopes["upper"] < 0).any():
        return [*words, "Check first that the classes are in the order of the columns."]
    advice = "To recalibrate, use MulticlassCalibrator, or fit a rule (calibridge fit)."
    return words + [advice] * (result.tests["verdict"].iloc[0] == "miscalibrated")


def _tables(result: Findings, classes: pd.DataFrame, on_page: bool) -> list[Section]:
    metrics, by = result.metrics, result.settings.group
    whole = of_model(metrics, ALL_ROWS)
    readings = {name: metric.reading for name, metric in CLASS_METRICS.items()} if on_page else {}
    table = metric_table(overall(whole), readings)
    explained = [NULL_COLUMNS] * ("p" in table.header)
    grid = side_by_side(classes, overall(metrics), "label", "class")
    title = "Each class against the rest"
    if len(classes) > _MOST_LISTED:
        title = f"The worst {_MOST_LISTED} of {len(classes):,} classes, each against the rest"
    found = [
        Section("Metrics of the whole model", [table, *explained]),
        Section(title, [replace(grid, rows=grid.rows[:_MOST_LISTED])]),
        *[Section("Every class", [grid], folded=True)] * (on_page and len(classes) > _MOST_LISTED),
    ]
    if by is not None:
        tests = of_model(result.tests, ALL_ROWS).drop(columns="events")
        grid = side_by_side(tests, whole, "group", by, ("accuracy", "overconfidence"))
        found.append(Section(f"The whole model by {by}", [grid]))
    return found
