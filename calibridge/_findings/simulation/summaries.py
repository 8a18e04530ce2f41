"""From records by seed, distortion, series and set to tidy frames."""

from typing import Any

import numpy as np
import pandas as pd

from calibridge._findings.simulation.record import (
    METRIC_NAMES,
    RATE_NAMES,
    SAMPLES,
    SimulationSettings,
)
from calibridge._findings.simulation.replication import HISTOGRAM_BINS, Replication
from calibridge._metrics.functions import STANDARD_THRESHOLDS
from calibridge._metrics.sample import GRID
from calibridge._numerics.arrays import Floats
from calibridge._numerics.binomial import binomial_interval
from calibridge._numerics.percentiles import percentile_interval, percentiles
from calibridge._report.tidy import Axes, tidy


class Summaries:
    """Each method gives one frame of `SimulationFindings`."""

    def __init__(self, records: Any, settings: SimulationSettings) -> None:
        self.records, self.settings = records, settings
        self.seeds: Axes = {"seed": range(1, settings.replications + 1)}
        self.panels: Axes = {"method": settings.series, "sample": SAMPLES}

    def _tidy(self, axes: Axes, **columns: Floats) -> pd.DataFrame:
        """A long frame from arrays whose first axis is the distortion, and the rest `axes`."""
        keys = pd.DataFrame(self.settings.distortions, columns=["distortion", "scale"])
        table = tidy({"which": keys.index} | axes, **columns)
        return pd.concat([keys.take(table.pop("which")).reset_index(drop=True), table], axis=1)

    def _by_seed(self, field: str) -> Floats:
        return self.records[field].swapaxes(0, 1)

    def metrics(self) -> pd.DataFrame:
        values = np.moveaxis(self._by_seed("metrics"), -1, 0)
        return self._tidy(self.seeds | self.panels, **dict(zip(METRIC_NAMES, values, strict=True)))

    def auc(self) -> pd.DataFrame:
        return self._tidy(self.seeds | self.panels, auc=self._by_seed("auc"))

    def tables(self) -> pd.DataFrame:
        levels = self.records["metrics"].swapaxes(-1, -2)
        uncalibrated = levels[:, :, 1:2]
        ratios = levels / np.where(uncalibrated > 0, uncalibrated, np.nan)
        axes: Axes = {"method": self.settings.series, "metric": METRIC_NAMES, "sample": SAMPLES}
        kinds = {}
        for kind, values in {"level": levels, "ratio": ratios}.items():
            mean = values.mean(axis=0)
            sd = values.std(axis=0, ddof=1) if len(values) > 1 else mean * np.nan
            kinds[kind] = self._tidy(axes, mean=mean, sd=sd)
        return pd.concat(kinds, names=["kind"]).reset_index("kind").reset_index(drop=True)

    def bins(self) -> pd.DataFrame:
        axes = self.seeds | self.panels | {"bin": range(1, self.records["bin_rows"].shape[-1] + 1)}
        rates = self._by_seed("bin_events") / self._by_seed("bin_rows")
        table = self._tidy(axes, score=self._by_seed("bin_score"), observed=rates)
        table = table[table["score"].notna()].reset_index(drop=True)
        return table.astype(dict.fromkeys(["distortion", "method", "sample"], "category"))

    def curves(self) -> pd.DataFrame:
        first, local = self.records[0], self.records["local"]
        windows = self._window_intervals()
        defined = np.isfinite(local).sum(axis=0)
        mean_local = np.nansum(local, axis=0, dtype=float) / np.where(defined, defined, np.nan)
        counts = first["bin_events"].astype(float), first["bin_rows"].astype(float)
        curves = {
            "quantile": (first["bin_score"], *binomial_interval(*counts, 0.95, "probit")),
            "moving_average": (GRID, *windows[0]),
            "mean_moving_average": (GRID, *windows[1]),
            "mean_local": (GRID, mean_local, *percentile_interval(local)),
        }
        tables = []
        for name, arrays in curves.items():
            score, observed, lower, upper = np.broadcast_arrays(*arrays)
            axes = self.panels | {"curve": [name] * score.shape[-1]}
            tables.append(
                self._tidy(axes, score=score, observed=observed, lower=lower, upper=upper)
            )
        return pd.concat(tables).dropna(ignore_index=True)

    def _window_intervals(self) -> Floats:
        """Rate, lower and upper limit of the moving average: the first seed's, then the mean."""
        events = self.records["window_events"]
        result = np.empty((2, 3, *events.shape[1:]))
        for which, size in enumerate(self.records["window_size"][0, 0, 0]):
            # A window holds few possible counts, so their intervals are looked up.
            counts = events[..., which, :].astype(np.intp)
            tables = binomial_interval(np.arange(size + 1), size, 0.95, "probit")
            for part, table in enumerate(tables):
                result[:, part, ..., which, :] = table[counts[0]], table[counts].mean(axis=0)
        return result

    def thresholds(self) -> pd.DataFrame:
        rates = self.records["rates"]
        # One distortion at a time, since the quantiles work on a copy.
        boxes = [percentiles(part, [0, 0.25, 0.5, 0.75, 1]) for part in rates.swapaxes(0, 1)]
        names = ("least", "lower_quartile", "median", "upper_quartile", "most")
        return self._tidy(
            self.panels | {"metric": RATE_NAMES, "threshold": STANDARD_THRESHOLDS},
            mean=rates.mean(axis=0, dtype=float),
            **dict(zip(names, np.stack(boxes, axis=1), strict=True)),
        )

    def histograms(self) -> pd.DataFrame:
        counts = self.records["histogram"]
        centres = (np.arange(HISTOGRAM_BINS) + 0.5) / HISTOGRAM_BINS
        axes = self.panels | {"score": centres}
        return self._tidy(axes, rows=counts[0], mean_rows=counts.mean(axis=0, dtype=float))

    def first_fit(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The first seed's fitted maps on the grid, and the rows that they were fitted to."""
        first = Replication(self.settings, 1)
        scores = np.array([first.scores(*distortion) for distortion in self.settings.distortions])
        maps = np.array([[fitted(GRID) for fitted in first.fit(row)] for row in scores])
        rows = first.sets[0]
        outcomes = first.population.outcomes[rows]
        return (
            self._tidy({"method": self.settings.methods, "score": GRID}, probability=maps),
            self._tidy({"row": rows.tolist()}, score=scores[:, rows], outcome=outcomes),
        )
