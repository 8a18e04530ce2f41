"""Inference on buckets beside that on single rows: python -m benchmarks.buckets"""

import warnings

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import calibridge as cb
from benchmarks.designs import COMMON
from calibridge._inference.calibration_test import calibration_p_value
from calibridge._inference.metric_intervals import MetricIntervals
from calibridge._metrics.metric_table import METRICS
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._numerics.buckets import bucket_scores
from calibridge._rows.rows import checked_rows

SHAPES = {"common": COMMON, "2% events": (-4.4, 1.0)}
ERRORS = [name for name, metric in METRICS.items() if metric.on_buckets]
ROWS, DRAWS, SETS = 10_000, 500, 4


def p_values(y, p, draw):
    """A diagnosis's, and those from redrawing each row and computing each metric afresh."""
    found = cb.diagnose({"y": y, "p": p}, outcome="y", score="p", metrics=ERRORS, n_resamples=DRAWS)
    errors = found.metrics.set_index("metric").dropna(subset="p_value")
    names, rows = list(errors.index), checked_rows(y, p)
    redrawn = [
        cb.calibration_metrics(draw.random(ROWS) < p, p, metrics=names) for _ in range(DRAWS)
    ]
    by_row = (1 + (pd.DataFrame(redrawn) >= errors.value).sum()) / (1 + DRAWS)
    bootstrap = rows.variance.bootstrap(bucket_scores(rows.view, ROWS))
    headline = calibration_p_value(bootstrap, 1999, draw, by_bucket=False)
    for name, buckets, single, draws in [
        ("headline", found.tests.p_value[0], headline, 1999),
        *((name, errors.p_value[name], by_row[name], DRAWS) for name in names),
    ]:
        mean = (buckets + single) / 2
        yield f"p of {name}", buckets - single, np.sqrt(2 * mean * (1 - mean) / draws)


def limits(y, p):
    """Upper limits over the buckets' own interval width. They have no Monte Carlo error."""

    def ends(by_row):
        sample = Sample(checked_rows(y, p), MetricOptions())
        if by_row:
            sample.buckets = bucket_scores(sample.view, ROWS)
        intervals = MetricIntervals(sample)
        return np.array(
            [intervals.of_error(name, METRICS[name].compute(sample))[:2] for name in names]
        )

    names = ["ece", "ici", "miscalibration", "qmse"]
    buckets = ends(by_row=False)
    gaps = (buckets - ends(by_row=True))[:, 1] / np.diff(buckets)[:, 0]
    return [(f"upper limit of {name}", gap, 0) for name, gap in zip(names, gaps, strict=True)]


def main():
    warnings.simplefilter("ignore", cb.CalibrationWarning)
    rows = []
    for shape, normal in SHAPES.items():
        for seed in range(SETS):
            draw = np.random.default_rng([5, seed])
            p = expit(draw.normal(*normal, ROWS))
            y = draw.random(ROWS) < expit(logit(p) + 0.02 * seed)
            # A clear fault, since with none a limit may be the estimate itself.
            shifted = np.random.default_rng([6, seed]).random(ROWS) < expit(logit(p) + 0.6)
            rows += [(shape, *row) for row in [*p_values(y, p, draw), *limits(shifted, p)]]
    table = pd.DataFrame(rows, columns=["scores", "of", "buckets less rows", "Monte Carlo error"])
    print(f"Root mean squares over {SETS} sets of {ROWS:,} rows")
    squares = table.set_index(["of", "scores"]) ** 2
    print((squares.groupby(["scores", "of"], sort=False).mean() ** 0.5).round(3).to_string())


if __name__ == "__main__":
    main()
