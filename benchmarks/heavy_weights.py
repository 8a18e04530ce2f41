"""Intervals and false alarms under very unequal weights: python -m benchmarks.heavy_weights"""

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.corrections import fitted
from benchmarks.designs import LOW, normal_scores, population_values
from benchmarks.gate import diagnosis

NAMES = ["observed_expected", "brier", "log_loss", "auc", "calibration_slope"]
_SHAPE = -4, 1.4


def _weighted(weights):
    def design(draw):
        p = expit(draw.normal(*LOW, 4000))
        return {"y": draw.random(4000) < p, "p": p, "w": weights(draw)}

    return design


def _sampled(chances, rows=60_000):
    """`chances` of being kept are from each row's outcome, score and segment."""

    def design(draw, shift=0.0):
        z, segment = draw.normal(*_SHAPE, rows), draw.integers(3, size=rows)
        y, p = draw.random(rows) < expit(z + shift * (segment == 0)), expit(z)
        table = pd.DataFrame({"y": y, "p": p, "segment": np.array([*"abc"])[segment]})
        table["w"] = 1 / chances(y, p, segment)
        return table[draw.random(rows) < 1 / table["w"]]

    return design


def _by_segment(*rates, rows=60_000):
    return _sampled(lambda y, p, segment: np.where(y, 1, np.array(rates)[segment]), rows)


BY_SEGMENT = {
    "20%, 2%, 0.2% of non-events": _by_segment(0.2, 0.02, 0.002),
    "the same, of 300,000 rows": _by_segment(0.2, 0.02, 0.002, rows=300_000),
    "10%, 1%, 1% of non-events": _by_segment(0.1, 0.01, 0.01),
}
DESIGNS = BY_SEGMENT | {
    "5% of non-events": _by_segment(0.05, 0.05, 0.05),
    "by bands of the score": _sampled(
        lambda y, p, _: np.select([p > 0.1, p > 0.02], [1, 0.1], 0.005)
    ),
    "12 rows weigh 100": _weighted(lambda draw: np.where(np.arange(4000) < 12, 100.0, 1)),
    "30 rows weigh 100": _weighted(lambda draw: np.where(np.arange(4000) < 30, 100.0, 1)),
    "lognormal, sd 1": _weighted(lambda draw: draw.lognormal(0, 1, 4000)),
    "lognormal, sd 2.5": _weighted(lambda draw: draw.lognormal(0, 2.5, 4000)),
}


def drawn(design, seed, **fault):
    return DESIGNS[design](np.random.default_rng([71, seed]), **fault)


def rates(design, sets):
    """Of a right model: how often each interval holds, where it is given; and how often the scan
    finds a segment, the gate objects to a part, and a rule is corrected.
    """
    has_segments, found = "segment" in drawn(design, 0), []
    scores = normal_scores(_SHAPE if has_segments else LOW)
    truth = pd.Series(population_values(scores, lambda p: p))[NAMES]
    asked = {"sampling_weight": "w", "feature": ["segment"] * has_segments}
    for table in (drawn(design, seed) for seed in range(sets)):
        own = diagnosis(table, asked | {"metrics": NAMES, "n_resamples": 1, "margin": 0.02})
        limits = own.metrics.set_index("metric").loc[NAMES]
        row = dict(((limits.lower <= truth) & (truth <= limits.upper))[limits.lower.notna()])
        row["objection"] = own.objections.reason.isin(["scores", "segment"]).any()
        if has_segments:
            row["scan"] = own.features.holm_p.min() < 0.05
            row["corrected"] = bool(fitted(table, **asked).feature)
        found.append(row)
    return pd.DataFrame(found).astype(float).mean()


if __name__ == "__main__":
    for name in DESIGNS:
        print(f"{name:28}", (100 * rates(name, 300)).round(1).to_dict(), flush=True)
