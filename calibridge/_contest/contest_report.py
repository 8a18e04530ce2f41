"""A contest in words, tables and figures."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from calibridge._contest.contrasts import PRIMARY, primary_rows
from calibridge._contest.recommendation import Saving
from calibridge._contest.settings import POOLED
from calibridge._decisions.thresholds import bayes_threshold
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
    from calibridge._contest.contest_result import ContestResult

_lines = partial(Figure, inches=(5.2, 3.4), margins=(0.75, 1.75, 0.55, 0.1))
_RULES = {
    "fixed_half": "act when the raw score is at least 0.5",
    "raw_tstar": "act when the raw score is at least {cut}",
    "empirical_raw": "tune the cut-off on the raw scores",
    "empirical_crossfit": "average the cut-offs tuned with each fold left out",
    "isotonic_empirical": "calibrate with isotonic regression, then tune the cut-off",
}
_VERDICTS = {
    "equivalent": "costs the same as",
    "lower": "is cheaper than",
    "higher": "is dearer than",
    "inconclusive": "cannot be shown either to match or to differ from",
}


def brief(result: ContestResult) -> list[Section]:
    return [
        _recommendation(result),
        _question(result),
        *_views(result),
        *_problems(result, "failed"),
    ]


def full(result: ContestResult) -> list[Section]:
    return [
        _recommendation(result),
        _question(result),
        *_figures(result),
        *_views(result),
        _diagnostics(result),
        *_problems(result, "failed"),
        *_problems(result, "warned"),
    ]


def _recommendation(result: ContestResult) -> Section:
    chosen, settings = result.recommendation, result.settings
    ratio = chosen.cost_ratio
    cut = f"t* = {bayes_threshold(cost_fp=ratio, cost_fn=1):.4g}"
    calibrated = f"calibrate with {chosen.rule.removesuffix('_tstar')}, then act at {cut} or above"
    how = _RULES[chosen.rule].format(cut=cut) if chosen.rule in _RULES else calibrated
    column = f" on {chosen.family}" if settings.score else ""
    baselines = {
        "fixed_half": ("a cut-off of 0.5", chosen.saving_on_half),
        "raw_tstar": ("raw scores at t*", chosen.saving_on_raw),
    }
    savings = [_saving(*against) for rule, against in baselines.items() if rule != chosen.rule]
    doubt = ""
    if chosen.saving_on_blind.lower <= 0:
        blind = _saving(f"{chosen.blind_rule} acting", chosen.saving_on_blind)
        doubt = f" But it is not clearly better than ignoring the scores: it saves {blind}."
    rivals = "Every other rule is clearly dearer."
    if chosen.indistinguishable:
        rivals = (
            f"Allowing also for making {len(settings.rules) - 1} comparisons, which single "
            f"intervals do not, these cannot be told from it: "
            f"{', '.join(chosen.indistinguishable)}."
        )
    return Section(
        "Recommendation",
        [
            f"Use {chosen.rule}{column}: {how}. When a false positive costs {ratio:g} and a miss "
            f"costs 1, it costs {number(chosen.cost)} per row, with {chosen.size:,} held-out rows. "
            f"It saves {listing(savings)}.{doubt}",
            rivals,
            _payoff(result),
            f"From {settings.seeds} splits of {settings.rows:,} rows, {settings.events:,} of them "
            f"with {settings.outcome} = {settings.event}. Intervals are 95%, corrected for overlap "
            "but not for picking the winner.",
        ],
    )


def _saving(against: str, saving: Saving) -> str:
    return f"{number(saving.mean)} ({interval(saving.lower, saving.upper)}) against {against}"


def _payoff(result: ContestResult) -> str:
    chosen = result.recommendation
    if chosen.pays_from is None:
        return f"Fitting does not pay here: with {chosen.size:,} rows, no fitted rule beats raw t*."
    sure = "but the interval of that saving includes zero"
    if chosen.surely_pays_from is not None:
        sure = f"and the interval of that saving excludes zero from {chosen.surely_pays_from:,}"
    smallest = ", the fewest tried" * (chosen.pays_from == result.settings.size[0])
    return (
        f"Fitting {chosen.fitted_rule} pays from {chosen.pays_from:,} held-out rows"
        f"{smallest}, {sure}."
    )


def _question(result: ContestResult) -> Section:
    chosen = result.recommendation
    row = primary_rows(result.contrasts, chosen.size, chosen.family).loc[chosen.cost_ratio]
    margin = f"{100 * result.settings.relative_margin:.3g}%"
    words = (
        f"Tuning the cut-off ({PRIMARY[0]}) {_VERDICTS[row['verdict']]} calibrating "
        f"({PRIMARY[1]}): {row['verdict']}, at a margin of {margin} of the cost "
        f"({number(row['margin'])}). The difference is {row['mean_diff']:+.4f}."
    )
    columns = ["lower", "upper", "p", "TOST p", "smallest margin", "verdict"]
    plain = "lower", "upper", "p_value", "tost_p", "smallest_margin", "study_verdict"
    corrected = (
        "corrected_lower",
        "corrected_upper",
        "holm_p",
        "holm_tost_p",
        "corrected_smallest_margin",
        "verdict",
    )
    table = pd.DataFrame(
        [row[list(names)].tolist() for names in (plain, corrected)], columns=columns
    )
    table[["p", "TOST p"]] = table[["p", "TOST p"]].map(p_text)
    table.insert(0, "tests", ["the study's", "corrected, Holm"])
    blocks: list[Any] = [words, Grid.of(table, ["verdict"])]
    if not math.isnan(result.trend_rho):
        blocks.append(
            f"Pooled trend with the cost ratio: Spearman's rho {result.trend_rho:.2f} "
            f"(p {p_text(result.trend_p)})."
        )
    return Section("Calibrate, or tune the cut-off?", blocks)


def _views(result: ContestResult) -> list[Section]:
    chosen, summary = result.recommendation, result.summary
    in_family, at_size = summary["family"] == chosen.family, summary["size"] == chosen.size
    at_ratio = summary["cost_ratio"] == chosen.cost_ratio
    by_ratio = _pivot(summary[in_family & at_size], "cost_ratio", "R = {:g}")
    for name in ("never_act", "always_act"):
        by_ratio.loc[len(by_ratio)] = [
            f"({name.replace('_', ' ')}, on all rows)",
            *result.baselines[name],
        ]
    by_size = _pivot(summary[in_family & at_ratio], "size", "{:,} rows")
    by_family = _pivot(summary[at_size & at_ratio & (summary["family"] != POOLED)], "family", "{}")
    size, ratio = f"{chosen.size:,} held-out rows", f"R = {chosen.cost_ratio:g}"
    kind = "score" if result.settings.score else "model family"
    further = {
        f"Mean cost by held-out size, at {ratio}": by_size,
        f"Mean cost by {kind}, at {ratio} with {size}": by_family,
    }
    views = {f"Mean cost by cost ratio R, with {size}": by_ratio}
    views |= {title: table for title, table in further.items() if table.shape[1] > 2}
    return [Section(title, [Grid.of(table)]) for title, table in views.items()]


def _pivot(rows: pd.DataFrame, across: str, heading: str) -> pd.DataFrame:
    parts = dict(iter(rows.groupby(across, sort=False)))
    columns = [[*part["cost"], part["oracle"].iloc[0]] for part in parts.values()]
    cells = zip([*rows["rule"].unique(), "(oracle)"], *columns, strict=True)
    return pd.DataFrame(cells, columns=["rule", *map(heading.format, parts)])


def _figures(result: ContestResult) -> list[Section]:
    from calibridge import plots

    chosen, contrasts = result.recommendation, result.contrasts
    cell = contrasts[["family", "size", "cost_ratio"]] == [
        chosen.family,
        chosen.size,
        chosen.cost_ratio,
    ]
    rows = contrasts[cell.all(axis=1)]
    table = pd.DataFrame(
        {
            "A less B": rows["rule_a"] + " \u2212 " + rows["rule_b"],
            "difference": rows["mean_diff"],
            "corrected interval": intervals(rows, "corrected_"),
            "Holm p": rows["holm_p"].map(p_text),
            "smallest margin": rows["corrected_smallest_margin"],
            "verdict": rows["verdict"],
        }
    )
    return [
        Section(
            "Cost by held-out size and by cost ratio",
            [
                "The oracle cuts the raw test scores at their own best point. If you are unsure of "
                "your costs, look for a rule that stays low over all the plausible ratios.",
                main_figure(result),
                _lines("Cost against cost ratio", [partial(plots.cost_by_ratio, result)]),
            ],
        ),
        Section(
            "Paired differences against the margin",
            [
                "Thick bars are the study's 95% intervals, and thin ones are corrected for "
                "overlapping splits. Verdicts rest on the corrected, Holm-adjusted tests.",
                Figure(
                    "Paired differences",
                    [partial(plots.paired_differences, result)],
                    (8.2, 0.8 + 0.24 * len(rows)),
                    (3.1, 1.3, 0.55, 0.1),
                ),
                Grid.of(table, ["verdict"]),
            ],
        ),
    ]


def _diagnostics(result: ContestResult) -> Section:
    means = result.diagnostics.drop(columns="seed").groupby("family", sort=False).mean()
    table = means.T.reset_index(names="", allow_duplicates=True)
    return Section("The scores on the test rows, raw and calibrated", [Grid.of(table)])


def _problems(result: ContestResult, status: str) -> list[Section]:
    rows = result.problems[result.problems["status"] == status]
    if rows.empty:
        return []
    table = rows.groupby(["rule", "family", "message"], sort=False).size().reset_index(name="times")
    title = "Failures" if status == "failed" else "Warnings from the fits"
    return [Section(title, [Grid.of(table, ["family", "message"])], folded=status == "warned")]


def main_figure(result: ContestResult) -> Figure:
    from calibridge import plots

    return _lines("Cost against held-out size", [partial(plots.cost_by_size, result)])
