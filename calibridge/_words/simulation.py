"""A simulation in words, tables and figures."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from calibridge._findings.simulation.record import (
    METRIC_NAMES,
    RATE_NAMES,
    SAMPLES,
    SimulationFindings,
)
from calibridge._report.document import Figure, Grid, Section
from calibridge._report.tidy import where
from calibridge._words.figures import drawn

_CURVES = {
    "quantile": "one replication's quantile bins, with 95% intervals",
    "moving_average": "one replication's moving average, with 95% intervals",
    "all_quantile": "every replication's quantile bins",
    "mean_local": "the mean local regression, with 95% of the replications",
    "mean_moving_average": "the mean moving average, with its mean interval",
}
#: Left, right, bottom and top.
_PLAIN, _WITH_LEGEND = (0.6, 0.1, 0.5, 0.3), (0.7, 1.65, 0.5, 0.3)


def brief(result: SimulationFindings) -> list[Section]:
    settings = result.settings
    words = (
        f"{settings.replications:,} replications of {settings.n_obs:,} rows under each "
        "distortion. Scores are sigmoid(gamma * eta)^alpha; the truth is sigmoid(eta). "
        "Each method is fitted on 60% of the rows. This is the mean squared error (mse) on "
        "the other 40%; lower is better."
    )
    grids = _tables(result, "level", "mse", "test", with_sd=False)
    return [Section("Distance from the true probabilities", [words, *grids])]


def full(result: SimulationFindings) -> list[Section]:
    sections = [*brief(result), _boxes(result), _maps(result)]
    # The last scale of each kind stands for the others, which `calibridge.plots` can draw.
    for name, scale in dict(result.settings.distortions).items():
        sections += _curves(result, name, scale)
    for kind, meaning in [("level", "mean (sd)"), ("ratio", "ratio to uncalibrated, mean (sd)")]:
        for metric in METRIC_NAMES:
            blocks: list[Any] = []
            for sample in SAMPLES:
                grids = _tables(result, kind, metric, sample, with_sd=True)
                blocks += [f"On the {sample} set:", *grids]
            sections.append(Section(f"Table of {metric}: {meaning}", blocks, folded=True))
    return sections


def _tables(
    result: SimulationFindings, kind: str, metric: str, sample: str, with_sd: bool
) -> list[Grid]:
    table = result.tables[where(result.tables, kind=kind, metric=metric, sample=sample)]

    def cell(mean: float, sd: float) -> str:
        spread = f" ({sd:.4f})" if with_sd and pd.notna(sd) else ""
        return "-" if pd.isna(mean) else f"{mean:.4f}{spread}"

    grids = []
    for name, rows in table.groupby("distortion", sort=False):
        parts = dict(iter(rows.groupby("scale", sort=False)))
        columns = [map(cell, part["mean"], part["sd"]) for part in parts.values()]
        header = ["method", *(f"{name} = {scale:.3g}" for scale in parts)]
        lines = zip(result.settings.series, *columns, strict=True)
        grids.append(Grid.of(pd.DataFrame(lines, columns=header)))
    return grids


def _both_sets(plot: str, result: SimulationFindings, **options: Any) -> list[Callable[..., Any]]:
    return [drawn(plot, result, sample=sample, **options) for sample in SAMPLES]


def _boxes(result: SimulationFindings) -> Section:
    blocks: list[Any] = [
        "Boxes span the middle half of the replications, and whiskers all of them. "
        "Errors of zero are off the logarithmic axes."
    ]
    for metric in (*METRIC_NAMES, "auc"):
        for name in dict(result.settings.distortions):
            panels = _both_sets("metric_boxes", result, metric=metric, distortion=name)
            description = f"{metric} by {name} and method"
            blocks.append(Figure(description, panels, (10.5, 2.8), _WITH_LEGEND))
    return Section("Each metric by method, scale and set", blocks)


def _maps(result: SimulationFindings) -> Section:
    blocks: list[Any] = ["The first replication. Marks at 0 and 1 are its calibration rows."]
    for name, scale in result.settings.distortions:
        draw = drawn("fitted_maps", result, **{name: scale})
        description = f"Fitted maps at {name} = {scale:.3g}"
        blocks.append(Figure(description, [draw], (5.2, 3.1), _WITH_LEGEND))
    return Section("The fitted maps", blocks, folded=True)


def _curves(result: SimulationFindings, name: str, scale: float) -> list[Section]:
    label, series = f"{name} = {scale:.3g}", result.settings.series

    def pair(description: str, plot: str, **options: Any) -> Figure:
        panels = _both_sets(plot, result, **{name: scale}, **options)
        return Figure(f"{description}, at {label}", panels, (5.2, 2.7), _PLAIN)

    sections = []
    words = "On top are histograms of the raw scores, in grey, and of the scores shown."
    for curve, meaning in _CURVES.items():
        pairs = [pair(f"{m}: {meaning}", "simulated_curve", curve=curve, method=m) for m in series]
        sections.append(Section(f"At {label}: {meaning}", [words, *pairs], folded=True))
    boxes = [
        pair(f"{metric} of {m} by threshold", "threshold_boxes", metric=metric, method=m)
        for metric in RATE_NAMES
        for m in series[1:3]
    ]
    panels = _both_sets("roc_curves", result, **{name: scale})
    roc = Figure(f"ROC curves at {label}", panels, (8, 3.3), _WITH_LEGEND)
    title = f"At {label}: standard metrics by threshold, and ROC"
    return [*sections, Section(title, [*boxes, roc], folded=True)]


def main_figure(result: SimulationFindings) -> Figure:
    draw = drawn("metric_boxes", result, metric="mse")
    return Figure("Distance from the true probabilities", [draw], (6.5, 3), _WITH_LEGEND)
