"""A diagnosis in words, tables and figures."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from calibridge._diagnosis.diagnosis_settings import ALL_ROWS
from calibridge._inference.paired import ALPHA
from calibridge._metrics.metric_table import METRICS
from calibridge._report.document import (
    Figure,
    Grid,
    Section,
    interval,
    intervals,
    listing,
    number,
    p_text,
)

if TYPE_CHECKING:
    from calibridge._diagnosis.diagnosis import Diagnosis

_MOST_DIAGRAMS = 48
_COLUMNS = (
    "Intervals are 95%. Even a calibrated model has errors above zero: 'if calibrated' is the "
    "median and the 95th percentile of each error when outcomes are redrawn from these very "
    "scores, and p is the share of redraws with an error as large."
)


def brief(result: Diagnosis) -> list[Section]:
    return [_finding(result), *_metrics(result, explained=False), *_differences(result)]


def full(result: Diagnosis) -> list[Section]:
    tables = *_metrics(result, explained=True), *_differences(result), *_fixes(result)
    return [_finding(result), _diagrams(result), *tables]


def _finding(result: Diagnosis) -> Section:
    settings, tests = result.settings, result.tests
    overall = tests[tests["group"] == ALL_ROWS]
    blocks: list[Any] = [_verdict(result, test) for test in overall.itertuples()]
    rows, events = overall[["rows", "events"]].iloc[0]
    weighted = f", weighted by {settings.weight}" if settings.weight else ""
    blocks.append(
        f"This rests on {rows:,.0f} rows{weighted}, of which {events:,.0f} ({events / rows:.1%}) "
        f"have the event, {settings.outcome} = {settings.event}."
    )
    if settings.n_resamples:
        blocks[-1] += (
            f" The test compares miscalibration with that of {settings.n_resamples:,} redraws of "
            f"the outcomes{', Holm-adjusted among the models' * (len(overall) > 1)}."
            f"{' Tests within groups are Holm-adjusted together.' * (len(tests) > len(overall))}"
        )
    return Section("Finding", blocks)


def _verdict(result: Diagnosis, test: Any) -> str:
    if not result.settings.n_resamples:
        return f"{test.score} was measured but not tested; for a test, set n_resamples."
    tests, p_value = result.tests, p_text(test.holm_p)
    p_value = f"p {'< 0.001' if '<' in p_value else f'= {p_value}'}"
    if test.holm_p < ALPHA:
        words = [f"{test.score} is not calibrated ({p_value}).", *_symptoms(result, test.score)]
    else:
        words = [
            f"{test.score} shows no clear miscalibration ({p_value}). That is no proof of "
            "calibration: the band in its diagram shows what these rows could hide."
        ]
    flagged = tests[(tests["score"] == test.score) & (tests["holm_p"] < ALPHA)]
    if groups := [group for group in flagged["group"] if group != ALL_ROWS]:
        words.append(f"By {result.settings.group}, it is miscalibrated in {listing(groups)}.")
    if result.calibrators is not None:
        best = result.calibrators[result.calibrators["score"] == test.score].nsmallest(1, "brier")
        words += [
            f"Using {fix.method} would lower its Brier score by {number(-fix.brier_change)} "
            f"({interval(-fix.upper, -fix.lower)})."
            if fix.upper < 0
            else "No calibrator clearly improves its Brier score."
            for fix in best.itertuples()
        ]
    return " ".join(words)


def _symptoms(result: Diagnosis, score: str) -> list[str]:
    table = result.metrics
    table = table[(table["score"] == score) & (table["group"] == ALL_ROWS)].set_index("metric")
    signs = {
        "calibration_intercept": (0, "run too high on average", "run too low on average"),
        "calibration_slope": (1, "are too extreme", "are too cautious"),
    }
    found = [
        below if table.at[name, "upper"] < ideal else above
        for name, (ideal, below, above) in signs.items()
        if name in table.index
        and (table.at[name, "upper"] < ideal or table.at[name, "lower"] > ideal)
    ]
    words = [f"Its scores {listing(found)}."] if found else []
    if "ici" in table.index and pd.notna(gap := table.at["ici", "value"]):
        words.append(f"They miss the event rate by {100 * gap:.2g} percentage points on average.")
    return words


def _diagrams(result: Diagnosis) -> Section:
    from calibridge import plots

    panels = list(zip(result.tests["score"], result.tests["group"], strict=True))
    blocks: list[Any] = [
        "A calibrated model follows the diagonal. Where the curve leaves the band, the gap is more "
        "than chance would usually give. The histogram on top shows where the scores lie."
    ]
    blocks += [
        Figure(
            f"Reliability diagram of {score}, {group}",
            [partial(plots.reliability, result, score=score, group=group)],
            (3.6, 4.1),
        )
        for score, group in panels[:_MOST_DIAGRAMS]
    ]
    if len(panels) > _MOST_DIAGRAMS:
        blocks.append(f"These are the first {_MOST_DIAGRAMS} of {len(panels):,} diagrams.")
    return Section("Reliability diagrams", blocks)


def _where(result: Diagnosis, group: str) -> str:
    return "" if group == ALL_ROWS else f", where {result.settings.group} is {group}"


def _metrics(result: Diagnosis, *, explained: bool) -> list[Section]:
    sections: list[Section] = []
    for (group, score), rows in result.metrics.groupby(["group", "score"], sort=False):
        table = rows[["metric", "value"]].assign(**{"95% interval": intervals(rows)})
        if result.settings.n_resamples:
            null = zip(rows["calibrated_median"], rows["calibrated_upper"], strict=True)
            table["if calibrated"] = [interval(*pair).replace(" to ", ", ") for pair in null]
            table["p"] = rows["p_value"].map(p_text)
        if explained:
            table["how to read it"] = [METRICS[name].reading for name in rows["metric"]]
        blocks: list[Any] = [Grid.of(table, ["how to read it"])]
        if result.settings.n_resamples and not sections:
            blocks.insert(0, _COLUMNS)
        counts = result.tests[result.tests["group"] == group].iloc[0]
        title = (
            f"Metrics of {score}{_where(result, group)}: {counts['rows']:,.0f} rows, "
            f"{counts['events']:,.0f} with {result.settings.outcome} = {result.settings.event}"
        )
        sections.append(Section(title, blocks, folded=group != ALL_ROWS))
    return sections


def _differences(result: Diagnosis) -> list[Section]:
    if not result.settings.n_resamples:
        return []
    return [
        Section(
            f"{first} less {second}{_where(result, group)}",
            [Grid.of(rows[["metric", "value"]].assign(**{"95% paired interval": intervals(rows)}))],
            folded=group != ALL_ROWS or len(result.settings.score) > 2,
        )
        for (group, first, second), rows in result.differences.groupby(
            ["group", "score", "less"], sort=False
        )
    ]


def _fixes(result: Diagnosis) -> list[Section]:
    if result.calibrators is None:
        return []
    sections = []
    for score, rows in result.calibrators.groupby("score", sort=False):
        rows = rows.sort_values("brier", kind="stable")
        table = rows[["method", "brier", "log_loss"]].assign(
            **{"Brier less none's": rows["brier_change"], "95% interval": intervals(rows)}
        )
        blocks: list[Any] = [
            "Five-fold cross-validation; lower is better. The intervals take rows as independent, "
            "and do not allow for picking the best.",
            Grid.of(table),
            *(f"{row.method}: {row.note}" for row in rows.itertuples() if row.note),
        ]
        sections.append(Section(f"Would recalibrating {score} help?", blocks))
    return sections


def main_figure(result: Diagnosis) -> Figure:
    from calibridge import plots

    panels = [partial(plots.reliability, result, score=s) for s in result.settings.score[:3]]
    return Figure("Reliability diagrams", [*panels], (3.6 * len(panels), 4.1))
