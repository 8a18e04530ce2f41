"""How often intervals hold under very unequal weights: python -m benchmarks.heavy_weights"""

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.designs import LOW, normal_scores, population_values
from benchmarks.gate import diagnosis

ROWS = 4000
NAMES = ["observed_expected", "brier", "log_loss", "auc", "calibration_intercept"]
WEIGHTS = {
    "12 rows weigh 100": lambda draw: np.where(np.arange(ROWS) < 12, 100.0, 1),
    "30 rows weigh 100": lambda draw: np.where(np.arange(ROWS) < 30, 100.0, 1),
    "lognormal, sd 1": lambda draw: draw.lognormal(0, 1, ROWS),
    "lognormal, sd 2.5": lambda draw: draw.lognormal(0, 2.5, ROWS),
}


def coverage(weights: str, sets: int) -> pd.Series:
    """Of a right model, among the intervals that are given."""
    truth, held = pd.Series(population_values(normal_scores(LOW), lambda p: p))[NAMES], []
    for seed in range(sets):
        draw = np.random.default_rng([71, seed])
        p = expit(draw.normal(*LOW, ROWS))
        table = {"y": draw.random(ROWS) < p, "p": p, "w": WEIGHTS[weights](draw)}
        found = diagnosis(table, {"sampling_weight": "w", "metrics": NAMES, "n_resamples": 1})
        limits = found.metrics.set_index("metric").loc[NAMES]
        held.append(((limits.lower <= truth) & (truth <= limits.upper))[limits.lower.notna()])
    return pd.DataFrame(held).astype(float).mean()


if __name__ == "__main__":
    rates = pd.DataFrame({name: coverage(name, 400) for name in WEIGHTS})
    print((100 * rates).round(1).to_string())
