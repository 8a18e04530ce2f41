"""What `simulate` returns."""

from dataclasses import dataclass

from calibridge._findings.simulation.record import SimulationFindings
from calibridge._report.result import Result
from calibridge._words import simulation as words


@dataclass(frozen=True, eq=False)
class SimulationResult(SimulationFindings, Result):
    """The frames that `simulate` describes.

    Examples
    --------
    >>> list(simulation.frames())
    ['metrics', 'tables', 'auc', 'curves']
    """

    _title = "The chapter's simulation"
    _tables = ("metrics", "tables", "auc", "curves")
    _summary = words.brief
    _report = words.full
    _main_figure = words.main_figure
