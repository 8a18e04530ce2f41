"""The figures of an internal validation."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from calibridge._findings.internal.record import InternalFindings
from calibridge.plots import _style as style

_MOST_DRAWN = 2000


def _square(ax: Axes | None, top: float, xlabel: str, ylabel: str) -> Axes:
    ax, top = style.prepare(ax), min(1.05 * top, 1)
    ax.plot([0, top], [0, top], color=style.GREY, linewidth=0.8, linestyle="--", zorder=3)
    ax.set(xlim=(0, top), ylim=(0, top), xlabel=xlabel, ylabel=ylabel)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return ax


def corrected_curve(result: InternalFindings, *, ax: Axes | None = None) -> Axes:
    """The calibration curve on the model's own rows, and the one to expect on new rows.

    Examples
    --------
    >>> cb.plots.corrected_curve(internal).get_title()
    'Calibration'
    """
    style.check_kind(result, "internal validation")
    curve, at = result.curve, result.curve["at"]
    top = curve[["at", "value"]].max(axis=None)
    ax = _square(ax, top, "Predicted probability", "Observed event rate")
    (own,) = ax.plot(at, curve["apparent"], color=style.RED, linewidth=1.2, linestyle=":")
    (line,) = ax.plot(at, curve["value"], color=style.BLUE, linewidth=1.8)
    band = ax.fill_between(at, curve["lower"], curve["upper"], color=style.SKY, alpha=0.3, lw=0)
    labels = ["On its own rows", "On new rows, 95%"]
    ax.legend([own, (band, line)], labels, loc="upper left", frameon=False, fontsize="small")
    ax.set_title("Calibration")
    return ax


def instability(result: InternalFindings, *, ax: Axes | None = None) -> Axes:
    """For each person, the middle 95% of the risks that the refits give (Riley and Collins, 2023).

    Of over 2,000 people, that many are drawn, evenly along the risks.

    Examples
    --------
    >>> cb.plots.instability(internal).get_title()
    'Stability'
    """
    style.check_kind(result, "internal validation")
    rows = result.stability.dropna().sort_values("risk")
    rows = rows.iloc[np.unique(np.linspace(0, len(rows) - 1, _MOST_DRAWN).astype(int))]
    ax = _square(ax, rows["upper"].max(), "A person's risk", "Their risk in 95% of refits")
    alpha = float(np.clip(150 / len(rows), 0.15, 0.8))
    ax.vlines(rows["risk"], rows["lower"], rows["upper"], style.BLUE, linewidth=0.8, alpha=alpha)
    ax.set_title("Stability")
    return ax
