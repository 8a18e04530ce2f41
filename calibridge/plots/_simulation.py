"""The chapter's figures. `alpha` or `gamma` chooses a distortion; the default is the last."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patches import Patch

from calibridge._errors import InputError
from calibridge._findings.simulation.record import METRIC_NAMES, SimulationFindings
from calibridge._rows import checks
from calibridge.plots import _style as style
from calibridge.plots._reliability import draw_curve

_CURVES = ("quantile", "moving_average", "all_quantile", "mean_local", "mean_moving_average")
_BOX = ("least", "lower_quartile", "median", "upper_quartile", "most")


def _distortion(
    result: SimulationFindings, alpha: float | None, gamma: float | None
) -> dict[str, Any]:
    style.check_kind(result, "simulation")
    given = [(name, s) for name, s in [("alpha", alpha), ("gamma", gamma)] if s is not None]
    if len(given) > 1:
        raise InputError("The study distorts by alpha or by gamma, so give only one.")
    name, scale = (given or result.settings.distortions)[-1]
    return {"distortion": name, "scale": scale}


def fitted_maps(
    result: SimulationFindings,
    *,
    alpha: float | None = None,
    gamma: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each method's map in the first replication, over the outcomes that it was fitted to.

    Examples
    --------
    >>> cb.plots.fitted_maps(simulation, alpha=3).get_ylabel()
    'Recalibrated score'
    """
    where = _distortion(result, alpha, gamma)
    maps, points = style.rows_where(result.maps, **where), style.rows_where(result.points, **where)
    ax, lines = style.prepare(ax), []
    style.unit_square(ax, "Score", "Recalibrated score")
    ax.plot(points["score"], points["outcome"], "|", color=style.BLACK, alpha=0.08, rasterized=True)
    for method, rows in maps.groupby("method", sort=False):
        look = style.line_style(method)
        lines += ax.plot(rows["score"], rows["probability"], linewidth=1.3, **look)
    style.legend_beside(ax, lines, list(result.settings.methods))
    ax.set_title(f"{where['distortion']} = {where['scale']:.3g}", fontsize="medium")
    return ax


def simulated_curve(
    result: SimulationFindings,
    *,
    curve: str = "quantile",
    method: str = "uncalibrated",
    sample: str = "test",
    alpha: float | None = None,
    gamma: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A calibration curve, under histograms of the raw (grey) and the recalibrated scores.

    Parameters
    ----------
    curve : str
        ``quantile`` or ``moving_average``: the first replication's, with 95% intervals.
        ``all_quantile``: every replication's, overlaid. ``mean_local``: the mean, with a band
        that holds 95% of the replications. ``mean_moving_average``: with the mean interval.
    method : str
        ``true``, ``uncalibrated`` or a method of the study.
    sample : {"calibration", "test"}

    Examples
    --------
    >>> cb.plots.simulated_curve(simulation, curve="mean_local", method="locfit_0").get_title()
    'locfit_0, test'
    """
    checks.as_choice(curve, "curve", _CURVES)
    where = _distortion(result, alpha, gamma) | {"sample": sample}
    counts = style.rows_where(result.histograms, **where)
    column = "rows" if curve in _CURVES[:2] else "mean_rows"
    ax, colour = style.prepare(ax), style.line_style(method)["color"]
    style.unit_square(ax, "Score", "Event rate", strip=True)
    shown = {"uncalibrated": style.GREY, method: colour}
    histograms = [(style.rows_where(counts, method=name)[column], c) for name, c in shown.items()]
    style.histograms_on_top(ax, histograms)
    if curve == "all_quantile":
        bins = style.rows_where(result.bins, **where, method=method)
        starts = np.flatnonzero(np.diff(bins["seed"])) + 1
        paths = np.split(bins[["score", "observed"]].to_numpy(), starts)
        opacity = max(0.04, len(paths) ** -0.5)
        lines = LineCollection(paths, color=colour, lw=0.6, alpha=opacity, rasterized=True)
        ax.add_collection(lines)
    else:
        rows = style.rows_where(result.curves, **where, method=method)
        draw_curve(ax, rows[rows["curve"] == curve], colour, as_points=curve == "quantile")
    ax.set_title(f"{method}, {sample}", fontsize="medium")
    return ax


def threshold_boxes(
    result: SimulationFindings,
    *,
    metric: str = "accuracy",
    method: str = "uncalibrated",
    sample: str = "test",
    alpha: float | None = None,
    gamma: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A box over the replications at each threshold, with whiskers to the extremes.

    `metric` is a column of `calibridge.threshold_metrics`; the rest is as in `simulated_curve`.

    Examples
    --------
    >>> cb.plots.threshold_boxes(simulation, metric="sensitivity").get_ylabel()
    'sensitivity'
    """
    where = _distortion(result, alpha, gamma) | {"sample": sample, "method": method}
    rows, ax = style.rows_where(result.thresholds, **where, metric=metric), style.prepare(ax)
    colours = [style.line_style(method)["color"]] * len(rows)
    _boxes(ax, rows["threshold"].to_numpy(), rows[list(_BOX)].to_numpy().T, 0.008, colours)
    ax.set(xlabel="Threshold", ylabel=metric, xticks=[0, 0.5, 1])
    ax.set_title(f"{method}, {sample}", fontsize="medium")
    return ax


def roc_curves(
    result: SimulationFindings,
    *,
    sample: str = "test",
    alpha: float | None = None,
    gamma: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each method's mean sensitivity against its mean false positive rate, by threshold.

    Examples
    --------
    >>> cb.plots.roc_curves(simulation).get_ylabel()
    'Sensitivity'
    """
    where = _distortion(result, alpha, gamma)
    table = style.rows_where(result.thresholds, **where, sample=sample)
    ax, lines = style.prepare(ax), []
    style.unit_square(ax, "False positive rate", "Sensitivity")
    for method, rows in table.groupby("method", sort=False):
        x, y = (rows["mean"][rows["metric"] == m] for m in ("false_positive_rate", "sensitivity"))
        lines += ax.plot([1, *x], [1, *y], linewidth=1.1, **style.line_style(method))
    style.legend_beside(ax, lines, list(result.settings.series))
    ax.set_title(sample, fontsize="medium")
    return ax


def metric_boxes(
    result: SimulationFindings,
    *,
    metric: str = "lcs",
    distortion: str | None = None,
    sample: str = "test",
    ax: Axes | None = None,
) -> Axes:
    """A box over the replications for each scale and method, with whiskers to the extremes.

    `metric` is ``auc`` or a column of the result's ``metrics``, and `distortion` is ``alpha`` or
    ``gamma``. The squared errors are on a logarithmic axis.

    Examples
    --------
    >>> cb.plots.metric_boxes(simulation, metric="auc").get_ylabel()
    'auc'
    """
    style.check_kind(result, "simulation")
    checks.as_choice(metric, "metric", [*METRIC_NAMES, "auc"])
    distortion = distortion or result.settings.distortions[-1][0]
    source = result.auc if metric == "auc" else result.metrics
    table = style.rows_where(source, distortion=distortion, sample=sample)
    series, scales = list(result.settings.series), getattr(result.settings, distortion)
    values = table[metric].to_numpy().reshape(len(scales), -1, len(series))
    boxes = np.nanquantile(values, [0, 0.25, 0.5, 0.75, 1], axis=1).reshape(5, -1)
    step = 0.8 / len(series)
    x = np.add.outer(np.arange(len(scales)), (np.arange(len(series)) + 0.5) * step - 0.4).ravel()
    ax, colours = style.prepare(ax), [style.line_style(name)["color"] for name in series]
    if is_squared := metric in ("mse", "qmse", "wmse", "lcs"):
        # A perfect fit scores 0, or round-off, which has no place on this axis.
        boxes = np.where(boxes[0] > 1e-12, boxes, np.nan)
    _boxes(ax, x, boxes, 0.8 * step, colours * len(scales))
    if is_squared and np.isfinite(boxes).any():
        ax.set_yscale("log")
        ax.minorticks_off()
    ax.set_xticks(range(len(scales)), [f"{scale:.3g}" for scale in scales])
    ax.set(xlabel=distortion, ylabel=metric, xlim=(-0.5, len(scales) - 0.5))
    style.legend_beside(ax, [Patch(color=colour) for colour in colours], series)
    ax.set_title(sample, fontsize="medium")
    return ax


def _boxes(ax: Axes, x: Any, limits: Any, width: float, colours: list[str]) -> None:
    """Three collections, since matplotlib's own boxplot makes seven artists for each box."""
    least, lower, median, upper, most = limits
    ax.vlines(x, least, most, colours, linewidth=0.5)
    left, right = x - width / 2, x + width / 2
    corners = np.array([[left, lower], [right, lower], [right, upper], [left, upper]])
    boxes = PolyCollection(list(corners.transpose(2, 0, 1)), facecolors=colours, alpha=0.7)
    ax.add_collection(boxes)
    ax.hlines(median, left, right, style.BLACK, linewidth=1)
