"""The one palette, and what all figures share."""

import zlib
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from calibridge._errors import InputError
from calibridge._findings.findings import Findings
from calibridge._rows import checks

# Okabe and Ito's colour-blind-safe set, less its yellow, which is faint on white.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PURPLE, BLACK, GREY = "#56B4E9", "#CC79A7", "#000000", "#8C8C8C"
MODEL_COLOURS = BLUE, RED, GREEN, PURPLE

#: A method keeps its colour in every figure, and its variants differ by dashes or shade.
_COLOURS = {
    **dict.fromkeys(["raw", "uncalibrated", "fixed"], GREY),
    "true": BLACK,
    "platt": ORANGE,
    "isotonic": BLUE,
    "beta": GREEN,
    "locfit": PURPLE,
    "locfit_0": "#E5B3D0",
    "locfit_2": "#7A3B5E",
    "empirical": SKY,
    "shrinkage": RED,
}
_DASHES = {"0": ":", "2": "--", "crossfit": "--", "empirical": ":", "half": ":"}
#: The share of the height that a histogram takes, above the curve.
_STRIP = 0.18
_MADE_BY = {
    "diagnosis": "diagnose",
    "contest": "run_contest",
    "simulation": "simulate",
    "internal validation": "internal_validation",
}


def as_diagnosis(result: Any, score: str | None) -> tuple[Findings, str]:
    """With the score, or else the first. Of several classes, the top label is the first score, and
    each class is another.
    """
    check_kind(result, "diagnosis")
    return result._of_parts, result._of_parts.settings.score[0] if score is None else score


def rivals(result: Findings, score: str | None, horizon: float | None) -> tuple[Any, str]:
    """The score, or else the first few of one horizon; and a title, if the horizons differ."""
    by_horizon = result.settings.by_horizon(result.settings.score)
    first = next(iter(by_horizon))
    scores = by_horizon[checks.as_choice(horizon, "horizon", by_horizon) if horizon else first]
    if score is not None:
        scores = (checks.as_choice(score, "score", scores if horizon else result.settings.score),)
    title = as_text(result.settings._by_when(scores[0]).replace(", by", "By", 1))
    return scores[: 1 if result.settings.classes else len(MODEL_COLOURS)], title


def by_horizon(result: Findings, scores: list[str]) -> str:
    """To follow "event rate", if these scores have one horizon."""
    (horizon, *others) = result.settings.by_horizon(scores)
    return "" if horizon is None or others else as_text(f" by {result.settings._when(horizon)}")


def check_kind(result: Any, kind: str) -> None:
    if getattr(result, "_kind", None) != kind:
        raise InputError(
            f"This figure draws the result of {_MADE_BY[kind]}; got {type(result).__name__}."
        )


def line_style(name: str) -> dict[str, Any]:
    method, *variant = name.split("_")
    if method not in _COLOURS:
        return {"color": BLACK, "linestyle": (0, (1 + zlib.crc32(name.encode()) % 6, 1.5))}
    return {
        "color": _COLOURS.get(name.removesuffix("_tstar"), _COLOURS[method]),
        "linestyle": _DASHES.get("".join(variant[:1]), "-"),
    }


def as_text(label: object) -> str:
    """A user's name, which matplotlib would otherwise read as mathematics between dollars."""
    return str(label).replace("$", r"\$")


def prepare(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def legend_beside(ax: Axes, handles: list[Any], labels: list[str], *, title: str = "") -> None:
    names = [as_text(label) for label in labels]
    ax.legend(
        handles,
        names,
        frameon=False,
        fontsize="small",
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        title=as_text(title) or None,
    )


def unit_square(ax: Axes, xlabel: str, ylabel: str, *, strip: bool = False) -> None:
    """Axes from 0 to 1 with the diagonal, and perhaps room for histograms on top."""
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle="--", zorder=1)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.06 + _STRIP if strip else 1.02))
    ax.set(xlabel=xlabel, ylabel=ylabel, xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    ax.spines["left"].set_bounds(-0.02, 1)


def histograms_on_top(ax: Axes, counts: list[tuple[Any, str]]) -> None:
    """Equal-width histograms of scores, each with its colour and scaled to its own tallest bar."""
    for rows, colour in counts:
        heights = np.asarray(rows) * (_STRIP / np.max(rows))
        x = np.linspace(0, 1, len(heights) + 1).repeat(2)
        outline = np.column_stack([x, 1.05 + np.pad(heights.repeat(2), 1)])
        ax.add_collection(PolyCollection([outline], facecolors=colour, alpha=0.55), autolim=False)


def error_bars(ax: Axes, x: Any, curve: pd.DataFrame, colour: str) -> Any:
    """Points with their intervals. Some intervals do not hold their point, so they are lines."""
    ax.vlines(x, curve["lower"], curve["upper"], color=colour, linewidth=1)
    return ax.plot(x, curve["observed"], "o", color=colour, markersize=3.5)[0]


def rows_where(table: pd.DataFrame, **wanted: Any) -> pd.DataFrame:
    """The rows with these values, or an error that lists what there is."""
    for column, value in wanted.items():
        values = table[column]
        is_number = values.dtype.kind == "f"
        kept = np.isclose(values, value, rtol=1e-3, atol=0) if is_number else values == value
        if is_number and (values == value).any():
            kept = values == value
        if not kept.any():
            known = ", ".join(map(str, values.unique()[:20]))
            raise InputError(f"The result has no {column} {value!r}; it has {known}.")
        table = table[kept]
    return table
