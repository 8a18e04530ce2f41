"""One seed of the simulation, under every distortion."""

from typing import Any

import numpy as np

from calibridge._calibrators.fitting import fit_map
from calibridge._calibrators.method_table import make_calibrator
from calibridge._cautions import Note, collect_cautions
from calibridge._findings.simulation.record import METRIC_NAMES, RATE_NAMES, SimulationSettings
from calibridge._metrics import formulas
from calibridge._metrics.functions import STANDARD_THRESHOLDS
from calibridge._metrics.metric_table import compute_metrics
from calibridge._metrics.sample import GRID, JITTER, MetricOptions, Sample
from calibridge._numerics.arrays import Floats
from calibridge._numerics.bins import histogram
from calibridge._numerics.confusion import area_under_roc, standard_rates
from calibridge._numerics.r_stream import RStream
from calibridge._numerics.synthetic import draw_population, draw_split
from calibridge._rows.rows import Rows

HISTOGRAM_BINS = 40
_QUANTILE_BINS = MetricOptions().n_bins

#: What is kept of one set of scores. What only the figures need is in single precision.
RECORD = np.dtype(
    [
        ("metrics", "f8", len(METRIC_NAMES)),
        ("auc", "f8"),
        ("window_size", "f8"),
        ("window_events", "f4", len(GRID)),
        ("local", "f4", len(GRID)),
        ("bin_score", "f4", _QUANTILE_BINS),
        ("bin_events", "f4", _QUANTILE_BINS),
        ("bin_rows", "f4", _QUANTILE_BINS),
        ("histogram", "f4", HISTOGRAM_BINS),
        ("rates", "f4", (len(RATE_NAMES), len(STANDARD_THRESHOLDS))),
    ]
)


class Replication:
    """A seed's draws. They are the same under every distortion, so they are made once."""

    def __init__(self, settings: SimulationSettings, seed: int) -> None:
        stream = RStream(seed)
        self.settings = settings
        self.population = draw_population(stream, settings.n_obs)
        self.sets = draw_split(stream, settings.n_obs)
        self._noise = [
            [stream.normal(len(rows), JITTER) for rows in self.sets] for _ in settings.series
        ]
        self._calibrators = [make_calibrator(method) for method in settings.methods]
        self._measured: dict[tuple[int, int, bytes], Any] = {}

    def scores(self, distortion: str, scale: float) -> Floats:
        return self.population.distorted(**{"alpha": 1.0, "gamma": 1.0, distortion: scale})

    def fit(self, scores: Floats) -> list[Any]:
        calibration = self.sets[0]
        rows = Rows(scores[calibration], self.population.outcomes[calibration])
        return [fit_map(calibrator, rows) for calibrator in self._calibrators]

    def records(self, scores: Floats) -> list[list[Any]]:
        """A record for each series and set."""
        series = [self.population.probabilities, scores, *(f(scores) for f in self.fit(scores))]
        return [
            [self._record(position, which, values[rows]) for which, rows in enumerate(self.sets)]
            for position, values in enumerate(series)
        ]

    def _record(self, position: int, which: int, scores: Floats) -> Any:
        # The true probabilities, and a step function of the ranks, recur under each distortion.
        key = position, which, scores.tobytes()
        if key not in self._measured:
            rows = self.sets[which]
            sample = Sample(
                Rows(scores, self.population.outcomes[rows]),
                MetricOptions(density=self.settings.density),
                self._noise[position][which],
            )
            self._measured[key] = _measure(sample, self.population.probabilities[rows])
        return self._measured[key]


def _measure(sample: Sample, truth: Floats) -> tuple[Any, ...]:
    view, bins = sample.view, sample.quantile_bins
    padded = np.full((3, _QUANTILE_BINS), np.nan)
    padded[:, : len(bins.rows)] = bins.mean_score, bins.events, bins.rows
    return (
        [formulas.true_mse(truth, sample.rows.scores), *compute_metrics(sample, METRIC_NAMES[1:])],
        area_under_roc(view),
        sample.window_size,
        sample.window_events,
        sample.local_curve[0],
        *padded,
        histogram(view, HISTOGRAM_BINS),
        np.array(list(standard_rates(view, STANDARD_THRESHOLDS).values())),
    )


def replicate(settings: SimulationSettings, seed: int) -> tuple[Any, list[Note]]:
    """Records by distortion, series and set, and any cautions."""
    replication = Replication(settings, seed)
    # An alpha of 1 and a gamma of 1 are the same scores.
    keys = [("alpha", 1) if scale == 1 else (name, scale) for name, scale in settings.distortions]
    with collect_cautions() as notes:
        measured = {k: replication.records(replication.scores(*k)) for k in dict.fromkeys(keys)}
    return np.array([measured[key] for key in keys], dtype=RECORD), list(notes)
