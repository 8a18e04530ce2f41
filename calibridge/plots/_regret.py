"""Regret at every ratio of costs."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator, PercentFormatter

from calibridge._errors import InputError
from calibridge._findings.findings import Findings
from calibridge._findings.regret import regret_curves
from calibridge.plots import _style as style


def regret(
    result: Findings,
    *,
    score: str | None = None,
    horizon: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """What the best other cut-off would save on acting at face value, by the ratio of the costs.

    It is a share of what the errors cost, between one-sided 95% limits. The diagnosis needs no
    costs; if it has them, a point marks its own regret, at the ratio of the mean costs if they vary
    by row. `score` and `horizon` choose the models, as in `net_benefit`.

    Examples
    --------
    >>> found = cb.diagnose(cb.chapter.sim_data(seed=1, alpha=3), outcome="d", score="p_u")
    >>> cb.plots.regret(found).get_ylabel()
    'Regret, as a share of the cost'
    """
    style.check_kind(result, "diagnosis")
    if not result._stakes:
        raise InputError("Regret is drawn from a diagnosis of one event's probabilities.")
    scores, title = style.rivals(result, score, horizon)
    curves, ax, top = regret_curves(result), style.prepare(ax), 0.1
    handles: dict[str, Any] = {}
    marks: dict[str, Any] = {}
    for name, colour in zip(scores, style.MODEL_COLOURS, strict=False):
        curve = style.rows_where(curves, score=name)
        at = 1 / curve["threshold"] - 1
        limits = curve["share_lower"], curve["share_upper"]
        ax.fill_between(at, *limits, color=colour, alpha=0.18, linewidth=0)
        handles[name] = ax.plot(at, curve["share"], color=colour)[0]
        top = np.nanmax([top, 1.25 * curve["share"].max(), 2 * curve["share_upper"].min()])
        if result.regret is not None:
            own = style.rows_where(result._drawn["own_costs"], score=name).iloc[0]
            ratio = 1 / own["threshold"] - 1
            ax.vlines(ratio, own["share_lower"], own["share_upper"], color=colour, linewidth=1.5)
            ax.plot(ratio, own["share"], "o", color=colour, markersize=5)
            marks["Your costs"] = ax.axvline(ratio, color=style.GREY, linewidth=0.8, zorder=1)
            top = np.nanmax([top, 1.1 * own["share_upper"]])
    if (allowed := result.settings.max_regret) is not None:
        marks["Most allowed"] = ax.axhline(allowed, color=style.BLACK, linestyle="--", linewidth=1)
        top = max(top, 1.25 * allowed)
    ax.set(xscale="log", xlim=(at.min(), at.max()), ylim=(-0.02 * min(top, 1), min(top, 1.02)))
    ax.xaxis.set(major_locator=LogLocator(numticks=7), minor_locator=NullLocator())
    ax.xaxis.set_major_formatter(_ratio_text)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="Cost of a miss, in false alarms", ylabel="Regret, as a share of the cost")
    has_parts = result.settings.group or result.settings.date
    ax.set_title(title or ("All rows together" if has_parts else ""))
    style.legend_beside(ax, [*handles.values(), *marks.values()], [*handles, *marks])
    return ax


def _ratio_text(ratio: float, position: float) -> str:
    return f"{ratio:,.0f}" if ratio > 0.99 else f"1/{1 / ratio:,.0f}"
