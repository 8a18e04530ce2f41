"""A contest in words, tables and figures."""

import math
from functools import partial
from typing import Any

import pandas as pd

from calibridge._findings.contest.contrasts import PRIMARY, primary_rows
from calibridge._findings.contest.record import ContestFindings
from calibridge._findings.contest.settings import POOLED
from calibridge._report.document import Figure, Grid, Section, cost_text, intervals, p_text
from calibridge._report.tidy import where
from calibridge._words.contest.advice import advice
from calibridge._words.figures import drawn

_lines = partial(Figure, inches=(5.2, 3.4), margins=(0.75, 1.75, 0.55, 0.1))
_VERDICTS = {
    "equivalent": "costs the same as",
    "lower": "is cheaper than",
    "higher": "is dearer than",
    "inconclusive": "cannot be shown either to match or to differ from",
}


def brief(result: ContestFindings) -> list[Section]:
    study = _study(result)
    return [
        advice(result.recommendation, result.settings),
        *_views(result),
        Section(study.title, study.blocks[:1]),
        *_problems(result, "failed"),
    ]


def full(result: ContestFindings) -> list[Section]:
    return [
        advice(result.recommendation, result.settings),
        _cost_curves(result),
        *_views(result),
        _study(result),
        _differences(result),
        _diagnostics(result),
        *_problems(result, "failed"),
        *_problems(result, "warned"),
    ]


def _study(result: ContestFindings) -> Section:
    chosen = result.recommendation
    is_pooled = not result.settings.score and len(result.settings.families) > 1
    family = POOLED if is_pooled else chosen.family
    row = primary_rows(result.contrasts, chosen.size, family).loc[chosen.cost_ratio]
    margin = f"{100 * result.settings.relative_margin:.3g}%"
    words = (
        f"The study's own pair leaves out the default. Tuning the cut-off ({PRIMARY[0]}) "
        f"{_VERDICTS[row['verdict']]} isotonic regression ({PRIMARY[1]}), at a margin of {margin} "
        f"of the cost. The difference is {cost_text(row['mean_diff'], chosen.cost)}"
        f"{', on average over the learners' * is_pooled}."
    )
    # Each heading's column in the study's tests, and in the corrected ones.
    columns = {
        "lower": ["study_lower", "lower"],
        "upper": ["study_upper", "upper"],
        "p": ["study_p_value", "holm_p"],
        "TOST p": ["study_tost_p", "holm_tost_p"],
        "smallest margin": ["study_smallest_margin", "smallest_margin"],
    }
    table = pd.DataFrame({heading: row[names].tolist() for heading, names in columns.items()})
    table[["p", "TOST p"]] = table[["p", "TOST p"]].map(p_text)
    table.insert(0, "tests", ["the study's", "corrected, Holm"])
    blocks: list[Any] = [
        words,
        "That rests on the corrected tests. The study's take the splits as independent, so they "
        "overstate the evidence, and are here only for comparison with it.",
        Grid.of(table),
    ]
    if not math.isnan(result.trend_rho):
        blocks.append(
            f"Pooled trend with the cost ratio: Spearman's rho {result.trend_rho:.2f} "
            f"(p {p_text(result.trend_p)})."
        )
    return Section("The study's contrast", blocks)


def _views(result: ContestFindings) -> list[Section]:
    chosen, summary = result.recommendation, result.summary
    in_family, at_size = summary["family"] == chosen.family, summary["size"] == chosen.size
    at_ratio = summary["cost_ratio"] == chosen.cost_ratio
    by_ratio = _pivot(summary[in_family & at_size], "cost_ratio", "R = {:g}")
    rows = "all rows" if result.settings.date is None else "the test windows"
    for name in ("never_act", "always_act"):
        label = f"({name.replace('_', ' ')}, on {rows})"
        by_ratio.loc[len(by_ratio)] = [label, *result.baselines[name]]
    by_size = _pivot(summary[in_family & at_ratio], "size", "{:,}")
    by_family = _pivot(summary[at_size & at_ratio & (summary["family"] != POOLED)], "family", "{}")
    size, ratio = f"{chosen.size:,} held-out rows", f"R = {chosen.cost_ratio:g}"
    kind = "score" if result.settings.score else "model family"
    further = {
        f"Mean cost by number of held-out rows, at {ratio}": by_size,
        f"Mean cost by {kind}, at {ratio} with {size}": by_family,
    }
    views = {f"Mean cost by cost ratio R, with {size}": by_ratio}
    views |= {title: table for title, table in further.items() if table.shape[1] > 2}
    return [Section(title, [_cost_grid(table)]) for title, table in views.items()]


def _cost_grid(table: pd.DataFrame) -> Grid:
    costs = table.set_index("rule")
    texts = costs.apply(lambda column: column.map(partial(cost_text, beside=column.median())))
    return Grid.of(texts.reset_index())


def _pivot(rows: pd.DataFrame, across: str, heading: str) -> pd.DataFrame:
    parts = dict(iter(rows.groupby(across, sort=False)))
    columns = [[*part["cost"], part["oracle"].iloc[0]] for part in parts.values()]
    lines = zip([*rows["rule"].unique(), "(oracle)"], *columns, strict=True)
    return pd.DataFrame(lines, columns=["rule", *map(heading.format, parts)])


def _cost_curves(result: ContestFindings) -> Section:
    words = (
        "The oracle cuts the raw test scores at their own best point. If you are unsure of "
        "your costs, look for a rule that stays low over all the plausible ratios."
    )
    by_ratio = _lines("Cost against cost ratio", [drawn("cost_by_ratio", result)])
    blocks: list[Any] = [words, main_figure(result), by_ratio]
    return Section("Cost by held-out size and by cost ratio", blocks)


def _differences(result: ContestFindings) -> Section:
    chosen, rows = result.recommendation, result._shown_contrasts()
    rows = rows[where(rows, family=chosen.family, size=chosen.size, cost_ratio=chosen.cost_ratio)]
    columns = {
        "A less B": rows["rule_a"] + " \u2212 " + rows["rule_b"],
        "difference": rows["mean_diff"].map(partial(cost_text, beside=chosen.cost)),
        "corrected interval": intervals(rows),
        "Holm p": rows["holm_p"].map(p_text),
        "smallest margin": rows["smallest_margin"],
        "verdict": rows["verdict"],
    }
    draw = drawn("paired_differences", result)
    blocks: list[Any] = [
        "Thick bars are the study's 95% intervals, and thin ones are corrected for "
        f"overlapping splits. Verdicts are adjusted for all {len(rows)} pairs. The "
        "pairs that the advice has judged get no second verdict here.",
        Figure("Paired differences", [draw], (8.2, 0.8 + 0.24 * len(rows)), (3.1, 1.3, 0.55, 0.1)),
        Grid.of(pd.DataFrame(columns), ["verdict"]),
    ]
    return Section("Paired differences against the margin", blocks, folded=True)


def _diagnostics(result: ContestFindings) -> Section:
    table = result._mean_diagnostics().T.reset_index(names="", allow_duplicates=True)
    return Section("The scores on the test rows, raw and calibrated", [Grid.of(table)])


def _problems(result: ContestFindings, status: str) -> list[Section]:
    rows = result.problems[result.problems["status"] == status]
    if rows.empty:
        return []
    table = rows.groupby(["rule", "family", "message"], sort=False).size().reset_index(name="times")
    title = "Failures" if status == "failed" else "Warnings from the fits"
    return [Section(title, [Grid.of(table, ["family", "message"])], folded=status == "warned")]


def main_figure(result: ContestFindings) -> Figure:
    return _lines("Cost against held-out size", [drawn("cost_by_size", result)])
