"""Whether the default calibrator is too sure of its safest rows. python -m benchmarks.tails

It needs the R packages that `real_data` names.
"""

import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier

import calibridge as cb
from benchmarks import shrinkage
from benchmarks.real_data import data_set
from benchmarks.shrinkage_peers import scored_splits

REAL = [*shrinkage.NAMES, "spam", "lending_club", "Satellite", "AdultUCI", "diamonds", "CPS1988"]
LEARNERS = shrinkage.LEARNERS | {
    "forest": RandomForestClassifier(),
    "network": MLPClassifier(32, max_iter=60, learning_rate_init=0.01),
}
ROWS = 1000


def log_loss(truth, p):
    return -np.mean(special.xlogy(truth, p) + special.xlog1py(1 - truth, -p.clip(max=1 - 1e-16)))


def real_fits(name):
    warnings.simplefilter("ignore")
    table, found = data_set(name).sample(frac=1, random_state=0)[:20_000], []
    table = table.fillna(dict.fromkeys(table.select_dtypes("number"), 0))
    for _, learner, (p, y), (new, truth) in scored_splits(table, LEARNERS, 3):
        fitted = cb.ShrinkageCalibrator().fit(p[:ROWS], y[:ROWS]).predict(new)
        safest = new.argsort()[: len(new) // 10]
        costs = [
            cb.expected_cost(truth, fitted, threshold=r / (r + 1), cost_fp=r, cost_fn=1)
            for r in (0.01, 0.1, 1)
        ]
        is_too_sure = truth[safest].sum() > 100 * fitted[safest].sum()
        found.append((learner, is_too_sure, log_loss(truth, fitted), *costs))
    return found


def rare_excess(mean, sd, rows, seed):
    """A right model's log loss after calibration, over its own, less 1."""
    draw = np.random.default_rng([35, seed])
    p, new = (special.expit(draw.normal(mean, sd, size)) for size in (rows, 20_000))
    if not (y := draw.random(rows) < p).any():
        return np.nan
    return log_loss(new, cb.ShrinkageCalibrator().fit(p, y).predict(new)) / log_loss(new, new) - 1


def main():
    fits = [fit for own in Parallel(-1)(map(delayed(real_fits), REAL)) for fit in own]
    table = pd.DataFrame(fits, columns=["learner", "too sure", "log loss", "0.01", "0.1", "1"])
    print(
        f"Too sure in {table['too sure'].sum()} of {len(table)} fits. Means, with costs by ratio:"
    )
    print(table.groupby("learner").mean().round(5), table.mean(numeric_only=True), sep="\n")
    for case in (-7, 1.5, 5000), (-9, 1.5, 20_000), (-12, 3, 100_000):
        excess = np.nanmean([rare_excess(*case, seed) for seed in range(100)])
        print("Log-odds of mean {} and sd {}, {:,} rows:".format(*case), f"{excess:.2%} more loss")


if __name__ == "__main__":
    main()
