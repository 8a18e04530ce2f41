"""A diagnosis in words, tables and figures."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from calibridge._diagnosis import group_report
from calibridge._diagnosis.benefit import benefit_sections, threshold_sections
from calibridge._diagnosis.diagnosis_settings import ALL_ROWS, TOP_LABEL
from calibridge._diagnosis.feature_report import feature_sections
from calibridge._diagnosis.finding import finding
from calibridge._diagnosis.follow_up import follow_up_sections
from calibridge._diagnosis.grades import grade_sections
from calibridge._diagnosis.heterogeneity import heterogeneity_sections
from calibridge._diagnosis.methods_paragraph import methods_section
from calibridge._diagnosis.periods import period_sections
from calibridge._errors import InputError
from calibridge._metrics.metric_table import DEFAULT_METRICS, LEADING_METRICS, METRICS
from calibridge._report.document import Figure, Grid, Section, interval, intervals, p_text

if TYPE_CHECKING:
    from calibridge._diagnosis.diagnosis import Diagnosis

_MOST_CURVES = 24
_UNASKED = DEFAULT_METRICS, [name for name in DEFAULT_METRICS if METRICS[name].takes_weights]
NULL_COLUMNS = (
    "Even a calibrated model has errors above zero: 'if calibrated' is the median and the 95th "
    "percentile of each error if these very scores were true, and p is the "
    "chance of an error as large. The verdict rests on a test of its own."
)


def _ranking(result: Diagnosis, *, on_page: bool) -> list[Section]:
    """All that there is to say of scores that are not probabilities."""
    words = "Not all these scores are probabilities, so only their ranking is measured."
    sections = [Section("Ranking", [words]), *follow_up_sections(result)]
    sections += _metrics(result, on_page=on_page)
    rows = result.metrics[result.metrics["group"] != ALL_ROWS]
    if len(rows):
        table = pd.concat([rows[["group", "score"]], _metric_columns(rows)], axis=1)
        sections.append(Section("By group", [Grid.of(table)]))
    return [*sections, *_differences(result, on_page=on_page)]


def brief(result: Diagnosis) -> list[Section]:
    if result.tests.empty:
        return _ranking(result, on_page=False)
    return [
        finding(result),
        *follow_up_sections(result),
        *_metrics(result, on_page=False),
        *grade_sections(result, on_page=False),
        *group_report.brief(result, _leading(result)),
        *heterogeneity_sections(result),
        *feature_sections(result, on_page=False),
        *period_sections(result, on_page=False),
        *_differences(result, on_page=False),
        *threshold_sections(result),
    ]


def full(result: Diagnosis) -> list[Section]:
    if result.tests.empty:
        return _ranking(result, on_page=True)
    return [
        finding(result),
        curves(result),
        *follow_up_sections(result),
        *_metrics(result, on_page=True),
        *grade_sections(result, on_page=True),
        *group_report.full(result),
        *heterogeneity_sections(result),
        *feature_sections(result, on_page=True),
        *period_sections(result, on_page=True),
        *_differences(result, on_page=True),
        *benefit_sections(result),
        *_fixes(result),
        methods_section(result, _leading(result)),
    ]


def main_figure(result: Diagnosis) -> Figure:
    from calibridge import plots

    if result.tests.empty:
        raise InputError("These scores are not probabilities, so they have no calibration curve.")
    scores = [TOP_LABEL] if result.settings.classes else result.settings.score[:3]
    panels = [partial(plots.calibration, result, score=score) for score in scores]
    return Figure("Calibration curves", [*panels], (4.4 * len(panels), 4.9), shares_axis=False)


def curves(result: Diagnosis) -> Section:
    from calibridge import plots

    scores = result.settings.score
    blocks: list[Any] = [
        "A calibrated model follows the dashed diagonal. Above it the scores are too low, and "
        "below it too high. The band and the bars are 95% intervals at each score, so a short "
        "stretch may miss the diagonal by chance. The histograms show the scores of rows with and "
        "without the event, each on its own scale. O/E is observed over expected events."
    ]
    for score in scores[:_MOST_CURVES]:
        draw = partial(plots.calibration, result, score=score)
        description = f"Calibration curve of {score}"
        blocks.append(Figure(description, [draw], (5.2, 5.7), (0.9, 0.2, 0.55, 0.45)))
    if len(scores) > _MOST_CURVES:
        blocks.append(f"These are the first {_MOST_CURVES} of {len(scores):,} models.")
    return Section(f"Calibration curve{'s' * (len(scores) > 1)}", blocks)


def _leading(result: Diagnosis) -> list[str]:
    """Metrics that the user named all lead, in the order given."""
    names = list(result.metrics["metric"].unique())
    return LEADING_METRICS if names in _UNASKED else names


def _leading_and_other(result: Diagnosis, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    leading, names = _leading(result), list(rows["metric"])
    return rows.iloc[list(map(names.index, leading))], rows[~rows["metric"].isin(leading)]


def _metric_columns(rows: pd.DataFrame) -> pd.DataFrame:
    table = rows[["metric", "value"]]
    if rows["lower"].notna().any():
        table = table.assign(**{"95% interval": intervals(rows)})
    return table


def metric_table(rows: pd.DataFrame, readings: dict[str, str]) -> Grid:
    table = _metric_columns(rows)
    if rows["p_value"].notna().any():
        null = zip(rows["calibrated_median"], rows["calibrated_upper"], strict=True)
        typical = [interval(*pair).replace(" to ", ", ") for pair in null]
        table = table.assign(**{"if calibrated": typical, "p": rows["p_value"].map(p_text)})
    if readings:
        table = table.assign(**{"how to read it": rows["metric"].map(readings)})
    return Grid.of(table, ["how to read it"])


def _metrics(result: Diagnosis, *, on_page: bool) -> list[Section]:
    sections, is_explained = [], False
    readings = {name: metric.reading for name, metric in METRICS.items()} if on_page else {}
    overall = result.metrics[result.metrics["group"] == ALL_ROWS]
    for score, rows in overall.groupby("score", sort=False):
        leading, other = _leading_and_other(result, rows)
        blocks: list[Any] = [metric_table(leading, readings)]
        if not is_explained and rows["p_value"].notna().any():
            blocks.append(NULL_COLUMNS)
            is_explained = True
        sections.append(
            Section(f"Metrics of {score}{result.settings._by_when(str(score))}", blocks)
        )
        if len(other) and on_page:
            table = metric_table(other, readings)
            sections.append(Section(f"Other metrics of {score}", [table], folded=True))
    if not on_page and _leading(result) == LEADING_METRICS:
        blocks.append("For other metrics, name them (--metric), or see .metrics (--format csv).")
    return sections


def _differences(result: Diagnosis, *, on_page: bool) -> list[Section]:
    settings, sections = result.settings, []
    if not settings.n_resamples:
        return []
    for (first, second), rows in result.differences.groupby(["score", "less"], sort=False):
        title = f"{first} less {second}"
        leading, other = _leading_and_other(result, rows[rows["group"] == ALL_ROWS])
        for part, suffix in [(leading, ""), (other, ": other metrics")]:
            if len(part) and (on_page or not suffix):
                table = part[["metric", "value"]].assign(**{"95% paired interval": intervals(part)})
                folded = bool(suffix) or len(settings.score) > 2
                sections.append(Section(title + suffix, [Grid.of(table)], folded))
        if settings.group is not None:
            shown = rows if on_page else rows[rows["metric"].isin(_leading(result))]
            grids = group_report.differences(result, shown, narrow=not on_page)
            sections.append(Section(f"{title}, by {settings.group}", [*grids], folded=True))
    return sections


def _fixes(result: Diagnosis) -> list[Section]:
    if result.calibrators is None:
        return []
    sections = []
    for score, rows in result.calibrators.groupby("score", sort=False):
        rows = rows.sort_values("log_loss", kind="stable")
        methods = rows["method"].mask(rows["advised"], rows["method"] + " (advised)")
        columns = [methods, *_loss(rows, "brier", ""), *_loss(rows, "log_loss", "log_loss_")]
        header = ["method", "brier", "change", "95% interval", "log_loss", "change", "95% interval"]
        blocks: list[Any] = [
            "Each calibrator is judged by cross-validation, on rows that it was not fitted to. A "
            "change is from no recalibration (none), and below zero is better. The intervals do "
            "not allow for picking the best, so the default is advised unless another is shown "
            "to beat it.",
            Grid.of(pd.DataFrame(zip(*columns, strict=True), columns=header)),
            *(f"{row.method}: {row.note}" for row in rows.itertuples() if row.note),
        ]
        sections.append(Section(f"Would recalibrating {score} help?", blocks))
        sections += _coefficients(result, str(score))
    return sections


def _loss(rows: pd.DataFrame, name: str, prefix: str) -> list[list[str]]:
    """A loss, its change and that change's interval, all to decimals that tell methods apart."""
    least = rows[name].min()
    decimals = min(3 - math.floor(math.log10(least)), 10) if 0 < least < 0.1 else 4

    def written(column: pd.Series) -> list[str]:
        return ["" if math.isnan(x) else f"{x:z.{decimals}f}" for x in column]

    changes = rows[[f"{name}_change", f"{prefix}lower", f"{prefix}upper"]]
    change, lower, upper = (written(changes[c].mask(rows["method"] == "none")) for c in changes)
    limits = [low and f"{low} to {high}" for low, high in zip(lower, upper, strict=True)]
    return [written(rows[name]), change, limits]


def _coefficients(result: Diagnosis, score: str) -> list[Section]:
    if result.coefficients is None:
        return []
    rows = result.coefficients[result.coefficients["score"] == score]
    table = rows[["method", "term", "estimate", "standard_error"]]
    blocks: list[Any] = [
        "Fitted to all rows. The new log-odds are intercept + slope \u00d7 the score's log-odds; "
        "the intercept method keeps the slope at 1. Platt's method softens the outcomes a little, "
        "so its slope is not quite calibration_slope.",
        Grid.of(table.assign(**{"95% interval": intervals(rows)}), ["term"]),
    ]
    return [Section(f"Coefficients for recalibrating {score}", blocks)] if len(rows) else []
