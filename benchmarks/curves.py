"""The smooth curve beside mgcv's, on the same seeded data: python -m benchmarks.curves"""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import calibridge as cb
from benchmarks.designs import COMMON, CURVES

MGCV = Path(__file__).parents[1] / "tests/reference/mgcv_answers.csv"
#: All rise throughout, but for the wiggle.
TRUTHS = CURVES | {"power": lambda p: p**1.5, "floor": lambda p: 0.1 + 0.75 * p}
SCORES = {
    "logit-normal": lambda draw, rows: expit(draw.normal(*COMMON, rows)),
    "skewed": lambda draw, rows: draw.beta(2, 9, rows),
}
KEYS, SETS = ["rows", "truth", "scores"], 40


def data_sets():
    for i, (rows, truth, scores) in enumerate(product([300, 1000, 3000], TRUTHS, SCORES)):
        for seed in range(SETS):
            draw = np.random.default_rng([7, i, seed])
            p = np.sort(SCORES[scores](draw, rows))
            yield (rows, truth, scores), p, draw.random(rows) < TRUTHS[truth](p)


def judged(truth, p, fitted, lower, upper):
    rates, turns = TRUTHS[truth](p), np.count_nonzero(np.diff(np.diff(fitted) >= 0))
    return {
        "distance": abs(fitted - rates).mean(),
        "wavy": np.nan if truth == "wiggle" else float(turns >= 2),
        "band": np.mean((lower <= rates) & (rates <= upper)),
    }


def means(fit):
    """`fit` gives a curve and its limits at the scores."""
    rows = [
        dict(zip(KEYS, key, strict=True)) | judged(key[1], p, *fit(p, y))
        for key, p, y in data_sets()
    ]
    return pd.DataFrame(rows).groupby(KEYS).mean()


def ours(p, y):
    curve = cb.calibration_curve(y, p, method="smooth")
    return [np.interp(p, curve.score, curve[name]) for name in ("observed", "lower", "upper")]


def compared(by):
    both = means(ours).join(pd.read_csv(MGCV, index_col=KEYS).add_suffix(" of mgcv"))
    return [both.groupby(key).mean().sort_index(axis=1) for key in by]


if __name__ == "__main__":
    for table in compared(["rows", "truth"]):
        print(table.round(4).to_string())
