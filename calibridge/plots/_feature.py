"""Observed and predicted rates along a feature."""

from textwrap import shorten

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from calibridge._errors import InputError
from calibridge._findings.findings import Findings
from calibridge._inference.paired import ALPHA
from calibridge.plots import _style as style


def feature(
    result: Findings,
    feature: str | None = None,
    *,
    score: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The event rate and the mean score at each of a feature's values, or in bins of them.

    The default is the worst feature. Each bar is a 95% interval for its own point. The worst
    segment is shaded if it is flagged.

    Examples
    --------
    >>> found = cb.diagnose(cb.chapter.sim_data(seed=1), outcome="d", score="p", feature="x1")
    >>> cb.plots.feature(found, "x1").get_ylabel()
    'Event rate'
    """
    result, score = style.as_diagnosis(result, score)
    if result.features is None:
        raise InputError("This figure is along a feature; give diagnose some as feature.")
    if why := result.settings.features_left_out.get(feature or ""):
        raise InputError(f"The feature {feature!r} was passed over, since {why}.")
    wanted = {} if feature is None else {"feature": feature}
    found = style.rows_where(result.features, score=score, **wanted).iloc[0]
    feature = found["feature"]
    points = result._drawn["features"]
    points = points[(points["score"] == score) & (points["feature"] == feature)]
    ax = style.prepare(ax)
    x = np.arange(len(points))
    drawn = {"Observed": style.error_bars(ax, x, points, style.BLUE)}
    for label, column, colour, dashes in [
        ("Predicted", "expected", style.ORANGE, "-"),
        ("All rows with like scores", "recalibrated", style.GREY, ":"),
    ]:
        ax.plot(x, points[column].where(points["is_joined"]), dashes, color=colour, zorder=1)
        drawn[label] = ax.plot(x, points[column], "_", color=colour, markersize=9, mew=2)[0]
    title = f"{score}: no clear fault of its own along {feature}"
    if np.isnan(found["holm_p"]):
        title = f"{score}: not tested along {feature}"
    elif found["holm_p"] < ALPHA:
        title = f"{score}: worst with {found['segment']}"
        for at in x[points["in_segment"]]:
            ax.axvspan(at - 0.5, at + 0.5, color=style.RED, alpha=0.1, linewidth=0)
    labels = [style.as_text(shorten(text, 30, placeholder="…")) for text in points["label"]]
    is_long = sum(map(len, labels)) > 50
    ax.set_xticks(x, labels, rotation=40 * is_long, ha="right" if is_long else "center")
    # A point of a few rows must not flatten the others.
    top = 1.5 * points[["observed", "expected"]].max(axis=None) + 1e-9
    ax.set(xlim=(-0.5, len(x) - 0.5), ylim=(0, min(ax.get_ylim()[1], top)))
    ax.set(xlabel=style.as_text(feature), ylabel="Event rate" + style.by_horizon(result, [score]))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set_title(style.as_text(title), fontsize="medium")
    style.legend_beside(ax, list(drawn.values()), list(drawn))
    return ax
