"""What `simulate` returns."""

from dataclasses import dataclass, field

import pandas as pd

from calibridge._report.document import Figure, Section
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

    def _summary(self) -> list[Section]:
        return simulation_report.brief(self)

    def _report(self) -> list[Section]:
        return simulation_report.full(self)

    def _main_figure(self) -> Figure:
        return simulation_report.main_figure(self)
