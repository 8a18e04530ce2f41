"""What a simulation was asked, and all that it has found."""

from dataclasses import dataclass, field

import pandas as pd

METRIC_NAMES = ("mse", "brier", "ece_chapter", "qmse", "wmse", "lcs")
RATE_NAMES = ("accuracy", "misclassification", "sensitivity", "specificity", "false_positive_rate")
SAMPLES = ("calibration", "test")


@dataclass(frozen=True)
class SimulationSettings:
    replications: int
    n_obs: int
    alpha: tuple[float, ...]
    gamma: tuple[float, ...]
    methods: tuple[str, ...]
    density: str

    @property
    def distortions(self) -> list[tuple[str, float]]:
        return [("alpha", a) for a in self.alpha] + [("gamma", g) for g in self.gamma]

    @property
    def series(self) -> tuple[str, ...]:
        """The sets of scores that are measured, in the order in which they draw noise."""
        return ("true", "uncalibrated", *self.methods)


@dataclass(frozen=True, eq=False)
class SimulationFindings:
    _kind = "simulation"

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
