"""The metrics of all rows, and how they were tested."""

from typing import Any

import pandas as pd

from calibridge._findings.findings import Findings, overall
from calibridge._metrics.class_metrics import CLASS_METRICS
from calibridge._metrics.metric_table import DEFAULT_METRICS, LEADING_METRICS, METRICS
from calibridge._report.document import Grid, Section, interval, intervals, listing, p_text
from calibridge._words.topic import Topic

_MEASURES = {
    "observed_expected": "the ratio of observed to expected risk",
    "calibration_intercept": "the calibration intercept (from logistic regression, with the "
    "log-odds of the predictions as an offset)",
    "calibration_slope": "the calibration slope (from logistic regression on the log-odds of the "
    "predictions)",
    "ici": "the integrated calibration index (from a loess curve)",
    "auc": "the area under the ROC curve",
    "brier": "the Brier score",
    "scaled_brier": "the scaled Brier score",
    "log_loss": "the log loss",
    "ece": "the expected calibration error",
    "top_label_ece": "the top-label expected calibration error",
    "classwise_ece": "the classwise expected calibration error",
}
_UNASKED = DEFAULT_METRICS, [name for name in DEFAULT_METRICS if METRICS[name].takes_weights]
NULL_COLUMNS = (
    "Even a calibrated model has errors above zero: 'if calibrated' is the median and the 95th "
    "percentile of each error if these very scores were true, and p is the "
    "chance of an error as large. The verdict rests on a test of its own."
)


def leading_metrics(result: Findings) -> list[str]:
    """Metrics that the user named all lead, in the order given."""
    names = list(result.metrics["metric"].unique())
    return LEADING_METRICS if names in _UNASKED else names


def leading_and_other(result: Findings, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    leading, names = leading_metrics(result), list(rows["metric"])
    return rows.iloc[list(map(names.index, leading))], rows[~rows["metric"].isin(leading)]


def metric_columns(rows: pd.DataFrame) -> pd.DataFrame:
    table = rows[["metric", "value"]]
    if rows["lower"].notna().any():
        table = table.assign(**{"95% interval": intervals(rows)})
    return table


def metric_table(rows: pd.DataFrame, readings: dict[str, str]) -> Grid:
    table = metric_columns(rows)
    if rows["p_value"].notna().any():
        null = zip(rows["calibrated_median"], rows["calibrated_upper"], strict=True)
        typical = [interval(*pair).replace(" to ", ", ") for pair in null]
        table = table.assign(**{"if calibrated": typical, "p": rows["p_value"].map(p_text)})
    if readings:
        table = table.assign(**{"how to read it": rows["metric"].map(readings)})
    return Grid.of(table, ["how to read it"])


def _sections(result: Findings, on_page: bool) -> list[Section]:
    sections, unsaid = [], [NULL_COLUMNS]
    readings = {name: metric.reading for name, metric in METRICS.items()} if on_page else {}

    def explained(rows: pd.DataFrame) -> list[Any]:
        table = metric_table(rows, readings)
        return [table, unsaid.pop()] if unsaid and "p" in table.header else [table]

    for score, rows in overall(result.metrics).groupby("score", sort=False):
        leading, other = leading_and_other(result, rows)
        blocks = explained(leading)
        sections.append(Section(f"Metrics of {score}{result.settings._by_when(score)}", blocks))
        if len(other) and on_page:
            sections.append(Section(f"Other metrics of {score}", explained(other), folded=True))
    if not on_page and leading_metrics(result) == LEADING_METRICS:
        blocks.append("For other metrics, name them (--metric), or see .metrics (--format csv).")
    return sections


def _methods(result: Findings) -> list[str]:
    settings = result.settings
    metrics = list(CLASS_METRICS) if settings.classes else leading_metrics(result)
    named = listing(_MEASURES.get(name, name) for name in metrics)
    words = [
        f"We report {named}, and a calibration curve from a penalised logistic spline. Intervals "
        "are 95% confidence intervals.",
        "Calibration was tested by a minimum-p combination of tests for a shift, a wrong slope and "
        "smooth departures, against a null distribution from resampling.",
    ]
    if settings.cluster:
        words.append(
            f"Tests and intervals allowed for {settings.clusters:,} clusters "
            f"({listing(settings.cluster)}), by the wild bootstrap and the sandwich estimator."
        )
    return words


TOPIC = Topic(sections=_sections, methods=_methods)
