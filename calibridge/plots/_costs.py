"""Figures of a contest."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator, PercentFormatter

from calibridge._findings.contest.record import ContestFindings
from calibridge._findings.contest.settings import POOLED
from calibridge.plots import _style as style

_MAIN_RULES = (
    *("raw_tstar", "empirical_raw", "isotonic_tstar", "platt_tstar"),
    *("beta_tstar", "locfit_1_tstar", "shrinkage_tstar"),
)
_VERDICTS = {
    "equivalent": (style.GREEN, "o"),
    "lower": (style.BLUE, "<"),
    "higher": (style.RED, ">"),
    "inconclusive": (style.GREY, "s"),
    "see the advice": (style.BLACK, "D"),
}


def cost_by_size(
    result: ContestFindings,
    *,
    cost_ratio: float | None = None,
    family: str | None = None,
    rules: Iterable[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Mean cost against the number of held-out rows.

    `cost_ratio` and `family` default to the recommendation's, and `rules` to one of each kind.

    Examples
    --------
    >>> cb.plots.cost_by_size(contest).get_xlabel()
    'Held-out rows'
    """
    style.check_kind(result, "contest")
    chosen = result.recommendation
    ratio = cost_ratio or chosen.cost_ratio
    table = style.rows_where(result.summary, family=family or chosen.family, cost_ratio=ratio)
    ax = _rule_lines(chosen.rule, table, "size", "cost", rules, ax, marker="o")
    labelled = _spaced(result.settings.size)
    ax.set_xticks(labelled, [f"{size:,}" for size in labelled])
    ax.set(xlabel="Held-out rows", ylabel=f"Cost per row at ratio {ratio:g}")
    return ax


def _spaced(sizes: tuple[int, ...]) -> list[int]:
    """The largest size, and those far enough apart on a log axis for their labels to fit."""
    least_step = (sizes[-1] / sizes[0]) ** ((len(f"{sizes[-1]:,}") + 1) / 33)
    kept = [sizes[-1]]
    for size in reversed(sizes[:-1]):
        if size * least_step <= kept[-1]:
            kept.append(size)
    return kept[::-1]


def cost_by_ratio(
    result: ContestFindings,
    *,
    family: str | None = None,
    rules: Iterable[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Mean cost above the oracle's, over a continuous range of cost ratios, at the largest size.

    Arguments are those of `cost_by_size`.

    Examples
    --------
    >>> cb.plots.cost_by_ratio(contest, rules=["raw_tstar", "platt_tstar"]).get_xscale()
    'log'
    """
    style.check_kind(result, "contest")
    chosen = result.recommendation
    table = style.rows_where(result.ratio_curve, family=family or chosen.family)
    outlay = table["oracle"] + result.settings.earnings
    table = table.assign(excess=(table["cost"] - table["oracle"]) / outlay.where(outlay > 0))
    ax = _rule_lines(chosen.rule, table, "cost_ratio", "excess", rules, ax, marker="")
    is_wide = table["cost_ratio"].max() / table["cost_ratio"].min() > 1e3
    ticks = LogLocator(subs=[1], numticks=6) if is_wide else LogLocator(subs=[1, 3], numticks=9)
    ax.xaxis.set_major_locator(ticks)
    ax.xaxis.set_major_formatter(FuncFormatter(lambda ratio, _: f"{ratio:g}"))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="Cost of a false positive / cost of a miss", ylabel="Cost above the oracle's")
    # One badly calibrated rule would flatten all the others.
    ceiling = 2 * table[table["rule"] == chosen.fitted_rule]["excess"].max()
    if 0 < 2 * ceiling < ax.get_ylim()[1]:
        # The oracle knows only the score, so a rule with features can beat it.
        floor = min(0, 1.05 * table["excess"].min())
        ax.set_ylim(floor, max(2 * ceiling, -floor))
    return ax


def _rule_lines(
    advised: str,
    table: pd.DataFrame,
    x: str,
    y: str,
    rules: Iterable[str] | None,
    ax: Axes | None,
    marker: str,
) -> Axes:
    names = list(dict.fromkeys([*_MAIN_RULES, advised]) if rules is None else rules)
    ax, lines = style.prepare(ax), []
    for name in names:
        rows, width = style.rows_where(table, rule=name), 1.3 + (name == advised)
        look = style.line_style(name)
        lines += ax.plot(rows[x], rows[y], marker=marker, markersize=3.5, linewidth=width, **look)
    ax.set_xscale("log")
    ax.xaxis.set_minor_locator(NullLocator())
    style.legend_beside(ax, lines, names)
    return ax


def paired_differences(
    result: ContestFindings,
    *,
    size: int | None = None,
    cost_ratio: float | None = None,
    family: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each contrast's mean difference and 95% intervals, against its equivalence margin.

    Thick bars are the study's intervals, and thin ones are corrected for overlapping splits.
    Arguments default to the recommendation's. Other sizes and ratios have only the pooled costs.

    Examples
    --------
    >>> cb.plots.paired_differences(contest).get_xlabel()
    'Difference in cost per row'
    """
    style.check_kind(result, "contest")
    chosen = result.recommendation
    size, ratio = size or chosen.size, cost_ratio or chosen.cost_ratio
    is_advised = (size, ratio) == (chosen.size, chosen.cost_ratio)
    family = family or (chosen.family if is_advised else POOLED)
    table = style.rows_where(result._shown_contrasts(), family=family, size=size, cost_ratio=ratio)
    # The cut-off of 0.5 is usually so much dearer that it would hide the margins.
    table = table[(table["rule_a"] != "fixed_half") & (table["verdict"] != "failed")]
    ax, y = style.prepare(ax), np.arange(len(table))
    margins = ax.barh(y, 2 * table["margin"], 1, -table["margin"], color=style.SKY, alpha=0.25)
    legend: dict[str, object] = {"margin": margins}
    ax.axvline(0, color=style.BLACK, linewidth=0.6)
    for verdict, (colour, marker) in _VERDICTS.items():
        if (has := (table["verdict"] == verdict).to_numpy()).any():
            rows = table[has]
            ax.hlines(y[has], rows["lower"], rows["upper"], colour, linewidth=1)
            ax.hlines(y[has], rows["study_lower"], rows["study_upper"], colour, linewidth=3)
            legend[verdict] = ax.plot(rows["mean_diff"], y[has], marker, color=colour)[0]
    labels = [style.as_text(f"{a} \u2212 {b}") for a, b in table[["rule_a", "rule_b"]].to_numpy()]
    ax.set_yticks(y, labels, fontsize="small")
    ax.use_sticky_edges = False
    ax.locator_params(axis="x", nbins=4)
    ax.set(ylim=(len(table) - 0.5, -0.5), xlabel="Difference in cost per row")
    style.legend_beside(ax, list(legend.values()), list(legend))
    return ax
