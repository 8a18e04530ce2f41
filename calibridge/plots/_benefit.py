"""Decision curves."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from calibridge._errors import InputError
from calibridge._findings.benefit import NONE, decision_curves
from calibridge._findings.findings import Findings
from calibridge.plots import _style as style


def net_benefit(
    result: Findings | pd.DataFrame,
    *,
    score: str | None = None,
    horizon: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Net benefit by threshold, with 95% bands, beside acting on all and on none.

    `result` is the frame of `decision_curve`, or a diagnosis, whose first four models are drawn.
    If it has several horizons, those are the models of `horizon`, or else of the first.
    `score` picks one. Classes differ in their rates, so one is drawn: by default, the top label.

    Examples
    --------
    >>> rows = cb.chapter.sim_data(seed=1)
    >>> cb.plots.net_benefit(cb.decision_curve(rows.d, rows.p)).get_xlabel()
    'Threshold'
    """
    if isinstance(result, pd.DataFrame):
        if horizon is not None or score is not None:
            raise InputError("score or horizon chooses among the models of a diagnosis.")
        curves, title = {"Act on the score": result.sort_values("threshold")}, ""
    else:
        result, _ = style.as_diagnosis(result, score)
        drawn, title = style.rivals(result, score, horizon)
        curves = {name: _curve(result, name) for name in drawn}
    ax, lines = style.prepare(ax), []
    for curve, colour in zip(curves.values(), style.MODEL_COLOURS, strict=False):
        at = curve["threshold"]
        ax.fill_between(at, curve["lower"], curve["upper"], color=colour, alpha=0.18, linewidth=0)
        lines += ax.plot(at, curve["net_benefit"], color=colour)
    lines += ax.plot(at, curve["act_on_all"], color=style.GREY, linestyle="--", linewidth=1)
    lines.append(ax.axhline(0, color=style.BLACK, linewidth=0.8))
    # Acting on all soon falls far below zero, where nothing is decided.
    top = max(own[["net_benefit", "act_on_all"]].max().max() for own in curves.values())
    if top > 0:
        ax.set_ylim(-0.25 * top, 1.2 * top)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="Threshold", ylabel="Net benefit (events per row)", title=title)
    style.legend_beside(ax, lines, [*curves, "Act on all", "Act on none"])
    return ax


def _curve(result: Findings, score: str) -> pd.DataFrame:
    over_none = style.rows_where(decision_curves(result), score=score, less=NONE)
    rate, at = result.settings._rate_of(score), over_none["threshold"]
    return over_none.assign(net_benefit=over_none["value"], act_on_all=(rate - at) / (1 - at))
