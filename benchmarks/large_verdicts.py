"""Whether intervals hold on a million rows: python -m benchmarks.large_verdicts

The faults are small, so that any bias of buckets or smoothing would show beside the noise.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import calibridge as cb
from benchmarks.designs import COMMON, RARE, normal_scores, population_values

SHAPES = {"common": COMMON, "rare": RARE}
CURVES = {
    "calibrated": lambda p: p,
    "shift": lambda p: expit(logit(p) + 0.03),
    "slope": lambda p: expit(0.97 * logit(p)),
    "wiggle": lambda p: expit(logit(p) + 0.08 * np.sin(3 * logit(p))),
}


def one_data_set(shape, curve, seed, truth):
    draw = np.random.default_rng([4, seed, list(CURVES).index(curve)])
    p = expit(draw.normal(*SHAPES[shape], 10**6))
    table = {"y": draw.random(len(p)) < CURVES[curve](p), "p": p}
    found = cb.diagnose(table, outcome="y", score="p", metrics=list(truth), n_resamples=1)
    test, metrics = found.tests.iloc[0], found.metrics.set_index("metric")
    row = {"scores": shape, "curve": curve, "rejects": test.p_value < 0.05}
    row["margin"] = test.smallest_margin >= truth["ici"]
    for name, (lower, upper) in metrics[["lower", "upper"]].iterrows():
        row[name] = lower - 1e-12 <= truth[name] <= upper + 1e-12
    return row


def data_sets(shape, sets):
    rows = []
    for curve in CURVES:
        truth = population_values(normal_scores(SHAPES[shape]), CURVES[curve])
        rows += [one_data_set(shape, curve, seed, truth) for seed in range(sets)]
    return pd.DataFrame(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=10, help="data sets for each row")
    sets = parser.parse_args().sets
    warnings.simplefilter("ignore", cb.CalibrationWarning)
    print(f"Of {sets} sets, those rejected, and those in which each limit held")
    for shape in SHAPES:
        counts = data_sets(shape, sets).groupby(["scores", "curve"], sort=False).sum()
        print(counts.rename(columns=lambda name: name[-9:]).to_string(), flush=True)


if __name__ == "__main__":
    main()
