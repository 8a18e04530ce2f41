"""What `simulate` returns."""

from dataclasses import dataclass, field

import pandas as pd

from calibridge._report.result import Result
from calibridge._simulation import simulation_report
from calibridge._simulation.replication import SimulationSettings


@dataclass(frozen=True, eq=False)
class SimulationResult(Result):
    """The frames that `simulate` describes.

    Examples
    --------
    >>> list(simulation.frames())
    ['metrics', 'tables', 'auc', 'curves']
    """

    _kind, _title = "simulation", "The chapter's simulation"
    _tables = ("metrics", "tables", "auc", "curves")
    settings: SimulationSettings
    notes: tuple[str, ...]
    metrics: pd.DataFrame = field(repr=False)
    tables: pd.DataFrame = field(repr=False)
    auc: pd.DataFrame = field(repr=False)
    curves: pd.DataFrame = field(repr=False)
    bins: pd.DataFrame = field(repr=False)
    thresholds: pd.DataFrame = field(repr=False)
    histograms: pd.DataFrame = field(repr=False)
    maps: pd.DataFrame = field(repr=False)
    points: pd.DataFrame = field(repr=False)

    _summary = simulation_report.brief
    _report = simulation_report.full
    _main_figure = simulation_report.main_figure
