"""The groups of a diagnosis, side by side."""

from typing import Any

import pandas as pd

from calibridge._findings.findings import Findings, by_group, of_model
from calibridge._findings.groups import ANALYSIS, MOST_DRAWN, foremost, spread_with_counts
from calibridge._report import terminal
from calibridge._report.document import Figure, Grid, Section, intervals, number, p_text
from calibridge._words.figures import drawn
from calibridge._words.group_finding import group_sentences
from calibridge._words.metrics import leading_metrics, metric_columns
from calibridge._words.phrases import some_of
from calibridge._words.topic import Topic

_MOST_DIAGRAMS, _MOST_FORESTS, _MOST_UNFOLDED = 8, 4, 40
_COMPARED = ("observed_expected", "calibration_slope")


def _sections(result: Findings, on_page: bool) -> list[Section]:
    if len(result.tests):
        return [*(_full(result) if on_page else _brief(result)), *_spread(result)]
    rows = by_group(result.metrics)  # of scores that only rank
    table = pd.concat([rows[["group", "score"]], metric_columns(rows)], axis=1)
    return [Section("By group", [Grid.of(table)])] if len(rows) else []


def _brief(result: Findings) -> list[Section]:
    sections, names = [], leading_metrics(result)
    for score in result.settings.score:
        sections.append(Section(_title(result, score), [_side_by_side(result, score)]))
        others = of_model(result.metrics, score)
        if len(others := others[others["metric"].isin(set(names) - set(_COMPARED))]):
            grids = _narrow(_wide(result, others, list(map(number, others["value"]))))
            title = f"Other metrics of {score} by {result.settings.group}"
            sections.append(Section(title, grids, folded=True))
    return sections


def _full(result: Findings) -> list[Section]:
    sections, by = [], f"by {result.settings.group}"
    for i, score in enumerate(result.settings.score):
        table = _side_by_side(result, score)
        blocks: list[Any] = [
            "Both the ratio of observed to expected events and the slope are 1 in a calibrated "
            "group. Their 95% intervals, and smallest_margin, are for each group alone; p is "
            "adjusted for the number of tests. An inconclusive group may still be off.",
            *(_forest(result, score) if i < _MOST_FORESTS else []),
        ]
        is_long = len(table.rows) > _MOST_UNFOLDED
        sections.append(Section(_title(result, score), blocks + [table] * (not is_long)))
        if is_long:
            sections.append(Section(f"Table of all {len(table.rows) - 1:,} groups", [table], True))
        rows = of_model(result.metrics, score)
        every = Grid.of(_wide(result, rows, _estimates(rows, number)))
        sections.append(Section(f"Every metric of {score} {by}", [every], folded=True))
    return [*sections, *_diagrams(result)]


def estimates_by_group(result: Findings, rows: pd.DataFrame, *, narrow: bool) -> list[Grid]:
    """One pair of models' differences, with a row for each group."""
    table = _wide(result, rows, _estimates(rows, number))
    return _narrow(table) if narrow else [Grid.of(table)]


def _title(result: Findings, score: str) -> str:
    return f"Calibration of {score} by {result.settings.group}"


def _estimates(rows: pd.DataFrame, written: Any) -> list[str]:
    return [
        written(value) + (f" ({written(lower)} to {written(upper)})" if lower <= upper else "")
        for value, lower, upper in rows[["value", "lower", "upper"]].to_numpy().tolist()
    ]


def _short(value: float) -> str:
    return f"{value:z.2f}" if abs(value) < 1e6 else number(value)


def _wide(result: Findings, rows: pd.DataFrame, cells: list[str]) -> pd.DataFrame:
    table = rows.assign(cell=cells).pivot(index="group", columns="metric", values="cell")
    table = table.loc[rows["group"].unique(), rows["metric"].unique()]
    return table.rename_axis(result.settings.group).reset_index(allow_duplicates=True)


def _narrow(table: pd.DataFrame) -> list[Grid]:
    """As few tables as fit the terminal, each led by the first column."""
    grid = Grid.of(table)
    widths = [max(map(len, column)) + 2 for column in zip(grid.header, *grid.rows, strict=True)]
    parts: list[list[int]] = []
    for i, width in enumerate(widths[1:], 1):
        if not parts or sum(widths[j] for j in parts[-1]) + width > terminal.WIDTH:
            parts.append([0])
        parts[-1].append(i)
    return [Grid.of(table.iloc[:, part]) for part in parts]


def _side_by_side(result: Findings, score: str) -> Grid:
    tests, metrics = (of_model(table, score) for table in (result.tests, result.metrics))
    return side_by_side(tests, metrics, "group", str(result.settings.group))


def side_by_side(
    tests: pd.DataFrame,
    metrics: pd.DataFrame,
    key: str,
    heading: str,
    compared: tuple[str, ...] = _COMPARED,
) -> Grid:
    """A row for each test, with the metrics that have the same `key`."""
    counted = [name for name in ("rows", "events") if name in tests]
    columns = {name: [f"{count:,.0f}" for count in tests[name]] for name in counted}
    for name in compared:
        if len(rows := metrics[metrics["metric"] == name]):
            columns[name] = _estimates(rows.set_index(key).loc[tests[key]], _short)
    columns["smallest_margin"] = list(map(number, tests["smallest_margin"]))
    columns["p"] = list(map(p_text, tests["holm_p"]))
    columns["verdict"] = list(tests["verdict"].where(tests["holm_p"].notna(), "not tested"))
    rows_of_text = [list(row) for row in zip(tests[key], *columns.values(), strict=True)]
    is_words = [True, *(name == "verdict" for name in columns)]
    return Grid([heading, *columns], rows_of_text, is_words)


def _forest(result: Findings, score: str) -> list[Figure]:
    measured = list(result.metrics["metric"].unique())
    names = [name for name in _COMPARED if name in measured] or measured[:1]
    lines = min(result.tests["group"].nunique(), MOST_DRAWN + 1)
    panels = [drawn("forest", result, score=score, metric=name) for name in names]
    description = f"Forest plot of {score} by {result.settings.group}"
    return [Figure(description, panels, (3 + 3 * len(names), 1.2 + 0.22 * lines))]


def _diagrams(result: Findings) -> list[Section]:
    tests = by_group(result.tests)
    shown = foremost(tests[tests["holm_p"].notna()], _MOST_DIAGRAMS)
    blocks: list[Any] = []
    for score, group in zip(shown["score"], shown["group"], strict=True):
        draw = drawn("calibration", result, score=score, group=group)
        description = f"Calibration curve of {score}, {group}"
        blocks.append(Figure(description, [draw], (4.8, 5.2), (0.8, 0.15, 0.5, 0.45)))
    if len(shown) < len(tests):
        blocks.append(
            f"These are {len(shown)} of {len(tests):,} curves: the miscalibrated come first in the "
            "choice, and then the largest groups. plots.calibration draws any other."
        )
    title = f"Calibration curves by {result.settings.group}"
    return [Section(title, blocks, folded=True)] if len(shown) else []


def _spread(result: Findings) -> list[Section]:
    if (table := spread_with_counts(result).dropna(subset="prediction_lower")).empty:
        return []
    columns = {
        "mean": table["value"],
        "95% interval": intervals(table),
        "in a new group": intervals(table, "prediction_"),
        "p": table["p_value"].map(p_text),
    }
    note = (
        "A random-effects analysis of the groups. 'In a new group' is a 95% prediction interval, "
        "and a small p shows that the groups differ."
    )
    grid = Grid.of(table.filter(["score", "metric", "groups"]).assign(**columns), ["metric"])
    return [Section(f"Spread by {result.settings.group}", [grid, note])]


def _methods(result: Findings) -> list[str]:
    but = ""
    if left_out := result.settings.groups_left_out:
        but = f", except where follow-up ended too soon ({some_of(left_out, 'groups')})"
    return [f"The analysis was repeated in each group ({result.settings.group}){but}."]


TOPIC = Topic(
    analysis=ANALYSIS,
    sentences=group_sentences,
    sections=_sections,
    methods=_methods,
)
