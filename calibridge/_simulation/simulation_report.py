"""A simulation in words, tables and figures."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from calibridge._report.document import Figure, Grid, Section
from calibridge._simulation.replication import METRIC_NAMES, RATE_NAMES, SAMPLES

if TYPE_CHECKING:
    from calibridge._simulation.simulation_result import SimulationResult

_CURVES = {
    "quantile": "one replication's quantile bins, with 95% intervals",
    "moving_average": "one replication's moving average, with 95% intervals",
    "all_quantile": "every replication's quantile bins",
    "mean_local": "the mean local regression, with 95% of the replications",
    "mean_moving_average": "the mean moving average, with its mean interval",
}
#: Left, right, bottom and top.
_PLAIN, _WITH_LEGEND = (0.6, 0.1, 0.5, 0.3), (0.7, 1.65, 0.5, 0.3)


def brief(result: SimulationResult) -> list[Section]:
    settings = result.settings
    return [
        Section(
            "Distance from the true probabilities",
            [
                f"{settings.replications:,} replications of {settings.n_obs:,} rows under each "
                "distortion. Scores are sigmoid(gamma * eta)^alpha; the truth is sigmoid(eta). "
                "Each method is fitted on 60% of the rows. This is the mean squared error (mse) on "
                "the other 40%; lower is better.",
                *_tables(result, "level", "mse", "test", with_sd=False),
            ],
        )
    ]


def full(result: SimulationResult) -> list[Section]:
    sections = [*brief(result), _boxes(result), _maps(result)]
    # The last scale of each kind stands for the others, which `calibridge.plots` can draw.
    for name, scale in dict(result.settings.distortions).items():
        sections += _curves(result, name, scale)
    for kind, meaning in [("level", "mean (sd)"), ("ratio", "ratio to uncalibrated, mean (sd)")]:
        for metric in METRIC_NAMES:
            blocks: list[Any] = []
            for sample in SAMPLES:
                blocks += [
                    f"On the {sample} set:",
                    *_tables(result, kind, metric, sample, with_sd=True),
                ]
            sections.append(Section(f"Table of {metric}: {meaning}", blocks, folded=True))
    return sections


def _tables(
    result: SimulationResult, kind: str, metric: str, sample: str, with_sd: bool
) -> list[Grid]:
    table = result.tables
    table = table[(table[["kind", "metric", "sample"]] == [kind, metric, sample]).all(axis=1)]

    def cell(mean: float, sd: float) -> str:
        spread = f" ({sd:.4f})" if with_sd and pd.notna(sd) else ""
        return "-" if pd.isna(mean) else f"{mean:.4f}{spread}"

    grids = []
    for name, rows in table.groupby("distortion", sort=False):
        parts = dict(iter(rows.groupby("scale", sort=False)))
        columns = [map(cell, part["mean"], part["sd"]) for part in parts.values()]
        header = ["method", *(f"{name} = {scale:.3g}" for scale in parts)]
        grids.append(
            Grid.of(
                pd.DataFrame(zip(result.settings.series, *columns, strict=True), columns=header)
            )
        )
    return grids


def _both_sets(draw: Callable[..., Any], **options: Any) -> list[Callable[..., Any]]:
    return [partial(draw, sample=sample, **options) for sample in SAMPLES]


def _boxes(result: SimulationResult) -> Section:
    from calibridge import plots

    blocks: list[Any] = [
        "Boxes span the middle half of the replications, and whiskers all of them. "
        "Errors of zero are off the logarithmic axes."
    ]
    blocks += [
        Figure(
            f"{metric} by {name} and method",
            _both_sets(partial(plots.metric_boxes, result), metric=metric, distortion=name),
            (10.5, 2.8),
            _WITH_LEGEND,
        )
        for metric in (*METRIC_NAMES, "auc")
        for name in dict(result.settings.distortions)
    ]
    return Section("Each metric by method, scale and set", blocks)


def _maps(result: SimulationResult) -> Section:
    from calibridge import plots

    blocks: list[Any] = ["The first replication. Marks at 0 and 1 are its calibration rows."]
    blocks += [
        Figure(
            f"Fitted maps at {name} = {scale:.3g}",
            [partial(plots.fitted_maps, result, **{name: scale})],  # type: ignore[arg-type]
            (5.2, 3.1),
            _WITH_LEGEND,
        )
        for name, scale in result.settings.distortions
    ]
    return Section("The fitted maps", blocks, folded=True)


def _curves(result: SimulationResult, name: str, scale: float) -> list[Section]:
    from calibridge import plots

    label, series = f"{name} = {scale:.3g}", result.settings.series
    where: dict[str, Any] = {name: scale}

    def pair(description: str, plot: Callable[..., Any], **options: Any) -> Figure:
        panels = _both_sets(partial(plot, result, **where), **options)
        return Figure(f"{description}, at {label}", panels, (5.2, 2.7), _PLAIN)

    sections = [
        Section(
            f"At {label}: {meaning}",
            [
                "On top are histograms of the raw scores, in grey, and of the scores shown.",
                *(
                    pair(f"{m}: {meaning}", plots.simulated_curve, curve=curve, method=m)
                    for m in series
                ),
            ],
            folded=True,
        )
        for curve, meaning in _CURVES.items()
    ]
    roc = _both_sets(partial(plots.roc_curves, result, **where))
    blocks: list[Any] = [
        pair(
            f"{metric} of {method} by threshold",
            plots.threshold_boxes,
            metric=metric,
            method=method,
        )
        for metric in RATE_NAMES
        for method in series[1:3]
    ]
    blocks.append(Figure(f"ROC curves at {label}", roc, (8, 3.3), _WITH_LEGEND))
    return [
        *sections,
        Section(f"At {label}: standard metrics by threshold, and ROC", blocks, folded=True),
    ]


def main_figure(result: SimulationResult) -> Figure:
    from calibridge import plots

    panels = [partial(plots.metric_boxes, result, metric="mse")]
    return Figure("Distance from the true probabilities", [*panels], (6.5, 3), _WITH_LEGEND)
