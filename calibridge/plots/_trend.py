"""Observed over expected events in each period."""

import numpy as np
from matplotlib.axes import Axes

from calibridge._errors import InputError
from calibridge._findings.findings import Findings
from calibridge.plots import _style as style

_MOST_LABELS = 6


def trend(result: Findings, *, score: str | None = None, ax: Axes | None = None) -> Axes:
    """Each period's observed/expected with its 95% interval, shaded from any alarm on.

    Examples
    --------
    >>> rows = cb.chapter.sim_data(seed=1).assign(year=lambda rows: 2020 + rows.index % 4)
    >>> found = cb.diagnose(rows, outcome="d", score="p", date="year", period="year")
    >>> cb.plots.trend(found).get_ylabel()
    'Observed / expected'
    """
    result, score = style.as_diagnosis(result, score)
    if result.periods is None:
        raise InputError("A trend is over periods; give diagnose a date column.")
    rows, ax = style.rows_where(result.periods, score=score), style.prepare(ax)
    x, ratios = np.arange(len(rows)), rows["observed_expected"]
    ax.axhline(1, color=style.GREY, linewidth=0.8, linestyle="--")
    for chosen, colour in [(~rows["alarm"], style.BLUE), (rows["alarm"], style.RED)]:
        style.error_bars(ax, x[chosen], rows.assign(observed=ratios)[chosen], colour)
    title = score
    if rows["alarm"].any():
        first = rows["alarm"].argmax()
        ax.axvspan(first - 0.5, len(x) - 0.5, color=style.RED, alpha=0.07, linewidth=0)
        title += f": alarm from {rows['period'].iloc[first]}"
    # A period of a few rows must not flatten the others.
    ax.set_ylim(top=min(ax.get_ylim()[1], 3 * max(1, ratios.fillna(0).max())))
    step = -(-len(x) // _MOST_LABELS)
    ax.set_xticks(x[::step], rows["period"].iloc[::step])
    ax.set(xlim=(-0.5, len(x) - 0.5), ylabel="Observed / expected")
    ax.set_title(style.as_text(title), fontsize="medium")
    return ax
