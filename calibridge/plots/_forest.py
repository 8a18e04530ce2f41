"""One metric in each group of a diagnosis."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from calibridge._errors import InputError
from calibridge._findings.findings import Findings
from calibridge._findings.groups import MOST_DRAWN, foremost
from calibridge.plots import _style as style

_LONGEST_LABEL = 28
#: The ideal value; and how far the axis may reach, lest one tiny group flatten the others.
_AXES = {
    "observed_expected": (1, 0.02, 50),
    "calibration_intercept": (0, -5, 5),
    "calibration_slope": (1, -2, 5),
}


def forest(
    result: Findings,
    *,
    metric: str = "observed_expected",
    score: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A metric and its 95% interval in each group, under that of all rows.

    Groups whose verdict is ``miscalibrated`` are marked. Of more than 30
    groups, it draws those first and then the largest. A value beyond the axis is a triangle at its
    edge. `score` defaults to the first.

    Examples
    --------
    >>> rows = cb.chapter.sim_data(seed=1).assign(site=lambda rows: rows.index % 3)
    >>> found = cb.diagnose(rows, outcome="d", score="p", group="site")
    >>> cb.plots.forest(found, metric="calibration_slope").get_xlabel()
    'calibration_slope'
    """
    result, score = style.as_diagnosis(result, score)
    if result.settings.group is None:
        raise InputError("A forest plot compares groups; give diagnose a group column.")
    values = style.rows_where(result.metrics, score=score, metric=metric).set_index("group")
    tests = style.rows_where(result.tests, score=score)
    shown = pd.concat([tests[:1], foremost(tests[1:], MOST_DRAWN)])
    rows, y = values.loc[shown["group"]], np.arange(len(shown))
    ax = style.prepare(ax)
    ideal, least, most = _AXES.get(metric, (None, -np.inf, np.inf))
    if ideal is not None:
        ax.axvline(ideal, color=style.GREY, linewidth=0.8, linestyle="--")
    value, lower, upper = rows[["value", "lower", "upper"]].to_numpy().T
    is_off, legend = (shown["verdict"] == "miscalibrated").to_numpy(), {}
    kinds = [("Miscalibrated", is_off, style.RED, "s"), ("Not flagged", ~is_off, style.BLUE, "o")]
    for label, has, colour, marker in kinds:
        if has.any():
            ax.hlines(y[has], lower[has].clip(least, most), upper[has].clip(least, most), colour)
            places = {"<": value < least, ">": value > most}
            for shape, at in (places | {marker: (value >= least) & (value <= most)}).items():
                if (drawn := has & at).any():
                    x = value[drawn].clip(least, most)
                    ax.plot(x, y[drawn], shape, color=colour, markersize=4.5, clip_on=False)
            legend[label] = Line2D([], [], color=colour, marker=marker, markersize=4.5)
    if metric == "observed_expected":
        _ratio_axis(ax)
    # An interval that was cut runs off the axis, and so does not seem to end there.
    ax.set_xlim(least if (lower < least).any() else None, most if (upper > most).any() else None)
    ax.axhline(0.5, color=style.GREY, linewidth=0.4)
    ax.set_yticks(y, [style.as_text(_shortened(label)) for label in shown["group"]])
    ax.set(ylim=(len(y) - 0.5, -0.5), xlabel=metric)
    part = f": {len(shown) - 1} of {len(tests) - 1:,} groups" * (len(shown) < len(tests))
    ax.set_title(style.as_text(score + part), fontsize="medium")
    if is_off.any():
        style.legend_beside(ax, list(legend.values()), list(legend))
    return ax


def _shortened(label: str) -> str:
    half = _LONGEST_LABEL // 2
    return label if len(label) <= _LONGEST_LABEL else f"{label[: half - 1]}\u2026{label[-half:]}"


def _ratio_axis(ax: Axes) -> None:
    ax.set_xscale("log")
    low, high = ax.get_xlim()
    wide = LogLocator(subs=[1] if high > 200 * low else [1, 2, 5])
    ax.xaxis.set_major_locator(wide if high > 6 * low else MaxNLocator(5, steps=[1, 2, 5]))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda ratio, _: f"{ratio:g}"))
    ax.xaxis.set_minor_locator(NullLocator())
