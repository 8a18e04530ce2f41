"""Reliability diagrams of a user's scores."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from calibridge._findings.findings import Findings
from calibridge.plots import _style as style


def reliability(
    result: Findings, *, score: str | None = None, group: str = "(all)", ax: Axes | None = None
) -> Axes:
    """A model's isotonic curve and binned event rates, under a histogram of its scores.

    If `diagnose` resampled, the band shows where the curve of a calibrated model would lie,
    95% of the time at each score. `score` defaults to the first.

    Examples
    --------
    >>> found = cb.diagnose(cb.chapter.sim_data(seed=1, alpha=3), outcome="d", score="p_u")
    >>> cb.plots.reliability(found).get_xlabel()
    'Score'
    """
    result, score = style.as_diagnosis(result, score)
    curves = dict(iter(style.rows_where(result.curves, score=score, group=group).groupby("curve")))
    ax = style.prepare(ax)
    legend: dict[str, Any] = {}
    style.unit_square(ax, "Score", "Event rate" + style.by_horizon(result, [score]), strip=True)
    style.histograms_on_top(ax, [(curves["histogram"]["rows"], style.GREY)])
    fit, bins = curves["isotonic"], curves["uniform"]
    (legend["Isotonic fit"],) = ax.plot(fit["at"], fit["observed"], color=style.RED, zorder=3)
    legend["Bins, 95%"] = style.error_bars(ax, bins["at"], bins, style.BLUE)
    if (band := curves.get("band")) is not None:
        legend["If calibrated"] = ax.fill_between(
            band["at"], band["lower"], band["upper"], color=style.SKY, alpha=0.3, linewidth=0
        )
    ax.legend(
        list(legend.values()),
        list(legend),
        loc="upper center",
        bbox_to_anchor=(0.45, -0.15),
        ncols=3,
        frameon=False,
        fontsize="small",
        handlelength=1.2,
        columnspacing=1,
    )
    ax.set_title(style.as_text(score if group == "(all)" else f"{score}: {group}"), wrap=True)
    return ax


def calibration_curve(curve: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """A frame from `calibridge.calibration_curve`: bars for a few points, else a band.

    Examples
    --------
    >>> rows = cb.chapter.sim_data(seed=1, alpha=3)
    >>> cb.plots.calibration_curve(cb.calibration_curve(rows.d, rows.p_u)).get_ylabel()
    'Event rate'
    """
    ax = style.prepare(ax)
    style.unit_square(ax, "Score", "Event rate")
    draw_curve(ax, curve, style.BLUE, as_points=len(curve) <= 30 and curve["rows"].notna().all())
    return ax


def draw_curve(ax: Axes, curve: pd.DataFrame, colour: str, *, as_points: bool) -> None:
    ax.plot(curve["score"], curve["observed"], color=colour, linewidth=0.8 if as_points else 1.5)
    if as_points:
        style.error_bars(ax, curve["score"], curve, colour)
    else:
        limits = curve["lower"], curve["upper"]
        ax.fill_between(curve["score"], *limits, color=colour, alpha=0.25, linewidth=0)
