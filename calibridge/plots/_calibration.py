"""The main figure of a diagnosis."""

from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator

from calibridge._errors import InputError
from calibridge._findings.findings import Findings
from calibridge._numerics.log_odds import log_odds, sigmoid
from calibridge._report.document import percent
from calibridge._rows import checks
from calibridge._tables.names import Names
from calibridge.plots import _style as style

#: The height of the histograms, as a share of the curve's.
_STRIP = 0.2
_MOST_GRADES = 50
_COLOURS = *style.MODEL_COLOURS, style.ORANGE, style.BLACK
_STATISTICS = {"observed_expected": "O/E", "calibration_slope": "Slope", "auc": "AUC"}


@dataclass(frozen=True)
class _Range:
    """The probabilities that both axes span."""

    low: float
    high: float
    in_log_odds: bool

    def at(self, shares: Any) -> Any:
        """The probabilities drawn at these shares of the way from `low` to `high`."""
        if not self.in_log_odds:
            return self.low + np.atleast_1d(shares) * (self.high - self.low)
        low, high = log_odds(np.array([self.low, self.high]), 1e-12)
        return sigmoid(low + np.atleast_1d(shares) * (high - low))

    def clip(self, values: Any) -> Any:
        return np.clip(values, self.low, self.high)

    def ticks(self) -> list[float]:
        if not self.in_log_odds:
            even = MaxNLocator(5, steps=[1, 2, 5]).tick_values(self.low, self.high)
            return [tick for tick in even if tick <= self.high + 1e-9]
        for steps, stride in [((1, 2, 5), 1), ((1, 3), 1), ((1,), 1), ((1,), 2), ((1,), 4)]:
            small = [step * 10.0**-power for power in range(1, 13, stride) for step in steps]
            every = {*small, 0.5, *(1 - tick for tick in small)}
            ticks = sorted(tick for tick in every if self.low <= tick <= self.high)
            if len(ticks) <= 6:
                break
        return ticks


def calibration(
    result: Findings, *, score: Names | None = None, group: str = "(all)", ax: Axes | None = None
) -> Axes:
    """A model's smooth calibration curve, quantile bins, scores by outcome and main statistics.

    Scores with few values have a point for each in place of the bins.
    The band and the bars are pointwise 95% intervals. Each histogram is scaled to its own tallest
    bar. If the scores crowd one end, as with rare events, both axes follow them on the log-odds
    scale, and a bin whose rate is 0 or 1 is a triangle at the edge. `score` defaults to the first.

    A list of scores gives those models' curves alone, each in its own colour.

    Examples
    --------
    >>> found = cb.diagnose(cb.chapter.sim_data(seed=1, alpha=3), outcome="d", score="p_u")
    >>> cb.plots.calibration(found).get_xlabel()
    'Predicted probability'
    """
    first, *others = [None] if score is None else checks.as_names(score, "score")
    result, score = style.as_diagnosis(result, first)
    if others:
        return _several(result, [score, *filter(None, others)], group, ax)
    curves = _curves(result, score, group)
    points = "Quantile bins"
    if result.grades is not None and group == "(all)":
        grades = result.grades[result.grades["score"] == score]
        if 0 < len(grades) <= _MOST_GRADES:
            points, curves["quantile"] = "Each value", grades.rename(columns={"value": "at"})
    ax, span = style.prepare(ax), _range_of(curves)
    _frame(ax, span, style.by_horizon(result, [score]))
    legend = _curve(ax, curves["smooth"], span) | _bins(ax, curves["quantile"], points, span)
    _histograms(ax, curves, span)
    ax.legend(
        list(legend.values()),
        list(legend),
        loc="lower right",
        bbox_to_anchor=(1, 0.2),
        fontsize="small",
        handlelength=1.4,
        edgecolor="none",
        framealpha=0.6,
    )
    ax.text(
        0.03,
        0.98,
        _statistics(result, score, group),
        transform=ax.transAxes,
        va="top",
        fontsize="small",
        bbox={"facecolor": "white", "alpha": 0.6, "edgecolor": "none", "pad": 2},
    )
    title = f"{score}{result.settings._by_when(score)}"
    ax.set_title(style.as_text(title if group == "(all)" else f"{title}: {group}"), wrap=True)
    return ax


def _curves(result: Findings, score: str, group: str) -> dict[Any, pd.DataFrame]:
    curves = dict(iter(style.rows_where(result.curves, group=group, score=score).groupby("curve")))
    if "smooth" not in curves:
        raise InputError(
            f"Group {group!r} has no smooth curve: with so many groups, diagnose fits one only if "
            "n_resamples or margin is given. plots.reliability needs none."
        )
    return curves


def _several(result: Findings, scores: list[str], group: str, ax: Axes | None) -> Axes:
    if len(scores) > len(_COLOURS):
        raise InputError(f"One plot can tell {len(_COLOURS)} models apart; got {len(scores):,}.")
    curves = [_curves(result, score, group) for score in scores]
    lows, highs, in_log_odds = zip(*map(astuple, map(_range_of, curves)), strict=True)
    ax, span = style.prepare(ax), _Range(min(lows), max(highs), all(in_log_odds))
    _frame(ax, span, style.by_horizon(result, scores))
    ax.set_ylim(*ax.get_xlim())
    drawn = [
        _curve(ax, c["smooth"], span, colour) for c, colour in zip(curves, _COLOURS, strict=False)
    ]
    labels = [style.as_text(f"{score}{result.settings._by_when(score)}") for score in scores]
    handles = [handle for legend in drawn for handle in legend.values()]
    ax.legend(handles, labels, loc="upper left", fontsize="small", edgecolor="none", framealpha=0.6)
    ax.set_title(style.as_text("Smooth curves, 95%" + f": {group}" * (group != "(all)")))
    return ax


def _range_of(curves: dict[Any, pd.DataFrame]) -> _Range:
    edges, bins = curves["events"], curves["quantile"]
    held = edges[edges["rows"].to_numpy() + curves["non_events"]["rows"].to_numpy() > 0]
    if edges["lower"].min() == 0:
        top = np.nanmax([held["upper"].max(), bins["observed"].max(), bins["upper"].max()])
        return _Range(0, 1 if top > 0.7 else np.ceil(10 * top) / 10, in_log_odds=False)
    # The histogram's bins are even in log-odds, which is how diagnose marks crowded scores.
    rates = bins["observed"][bins["observed"].between(1e-9, 1 - 1e-9)]
    seen = log_odds(np.concatenate([edges["lower"], edges["upper"], rates]), 1e-7)
    # The curve's tails may widen the range, but only so far: they can run off to 0 or 1.
    tails = log_odds(curves["smooth"]["observed"].dropna().to_numpy(), 1e-7)
    seen = np.append(seen, tails.clip(seen.min() - 1, seen.max() + 1))
    low, high = sigmoid(np.array([seen.min() - 0.3, seen.max() + 0.3]))
    return _Range(low, high, in_log_odds=True)


def _frame(ax: Axes, span: _Range, when: str) -> None:
    if span.in_log_odds:
        ax.set(xscale="logit", yscale="logit")
    ticks = span.ticks()
    labels = [f"{100 * tick:.10f}".rstrip("0").rstrip(".") + "%" for tick in ticks]
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks(ticks, labels)
        axis.set_minor_locator(NullLocator())
    ends, scale = (span.low, span.high), " (log-odds scale)" * span.in_log_odds
    ax.plot(ends, ends, color=style.GREY, linewidth=0.8, linestyle="--", zorder=1)
    ax.set(xlim=span.at([-0.02, 1.02]), ylim=span.at([-_STRIP - 0.06, 1.02]))
    ax.set(xlabel=f"Predicted probability{scale}", ylabel=f"Observed event rate{when or scale}")
    ax.spines["left"].set_bounds(*ends)


def _curve(
    ax: Axes, curve: pd.DataFrame, span: _Range, colour: str | None = None
) -> dict[str, Any]:
    x, fitted = span.clip(curve["at"]), curve["observed"]
    inside = fitted.where(fitted.between(span.low, span.high))
    (line,) = ax.plot(x, inside, color=colour or style.BLUE, linewidth=1.8, zorder=3)
    if curve["lower"].isna().all():
        return {"Smooth curve": line}
    limits = span.clip(curve["lower"]), span.clip(curve["upper"])
    shade: dict[str, Any] = {"color": colour or style.SKY, "alpha": 0.15 if colour else 0.3}
    band = ax.fill_between(x, *limits, **shade, linewidth=0)
    return {"Smooth curve, 95%": (band, line)}


def _bins(ax: Axes, bins: pd.DataFrame, name: str, span: _Range) -> dict[str, Any]:
    x, rates = span.clip(bins["at"]), bins["observed"]
    ax.vlines(x, span.clip(bins["lower"]), span.clip(bins["upper"]), style.BLACK, linewidth=0.8)
    look: dict[str, Any] = {"color": style.BLACK, "markersize": 3.5, "zorder": 4}
    below, above = rates < span.low - 1e-12, rates > span.high + 1e-12
    inside = ~(below | above)
    legend = {f"{name}, 95%": ax.plot(x[inside], rates[inside], "o", **look)[0]}
    for label, beyond, marker in [("No events", below, "v"), ("Only events", above, "^")]:
        if beyond.any():
            (legend[label],) = ax.plot(x[beyond], span.clip(rates[beyond]), marker, **look)
    return legend


def _histograms(ax: Axes, curves: dict[Any, pd.DataFrame], span: _Range) -> None:
    """Events rise from a line under the curve, and the other rows hang from it."""
    base = -0.04 - _STRIP / 2
    for name, sign, colour in [("events", 1, style.RED), ("non_events", -1, style.GREY)]:
        bars = curves[name]
        heights = bars["rows"].to_numpy() / (bars["rows"].max() or 1) * sign * _STRIP / 2
        edges = bars[["lower", "upper"]].to_numpy().ravel()
        tops = span.at(base + heights.repeat(2))
        ax.fill_between(edges, span.at(base), tops, color=colour, alpha=0.7, linewidth=0)
        ax.text(
            -0.015,
            span.at(base + sign * _STRIP / 4)[0],
            "Events" if sign > 0 else "Others",
            transform=ax.get_yaxis_transform(),
            ha="right",
            va="center",
            fontsize="small",
            color=style.RED if sign > 0 else "#595959",
        )


def _statistics(result: Findings, score: str, group: str) -> str:
    test = style.rows_where(result.tests, group=group, score=score).iloc[0]
    metrics = style.rows_where(result.metrics, group=group, score=score)
    lines = [f"{test['rows']:,.0f} rows, {test['events']:,.0f} events"]
    for name, label in _STATISTICS.items():
        for row in metrics[(metrics["metric"] == name) & metrics["value"].notna()].itertuples():
            value, lower, upper = (f"{x:z.2f}" for x in (row.value, row.lower, row.upper))
            lines.append(f"{label} {value}" + f" ({lower} to {upper})" * pd.notna(row.lower))
    if pd.notna(gap := test["smallest_margin"]):
        lines.append(f"Mean gap at most {percent(gap, up=True)} points")
    if pd.notna(p_value := test["holm_p"]):
        name = "Test" + ", Holm" * bool(p_value != test["p_value"])
        lines.append(f"{name}: p " + ("< 0.001" if p_value < 0.001 else f"= {p_value:.3f}"))
    return "\n".join(lines)
