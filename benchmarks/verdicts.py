"""How often a diagnosis is right, under each design: python -m benchmarks.verdicts"""

import argparse
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import calibridge as cb
from benchmarks.designs import CASES, CURVES, DESIGNS, TRUTHS, true_values


def one_data_set(design, curve, seed, truth):
    table, options = DESIGNS[design](np.random.default_rng([3, seed]), TRUTHS[curve])
    with warnings.catch_warnings(action="ignore", category=cb.CalibrationWarning):
        found = cb.diagnose(
            table, outcome="y", score="p", **options, n_resamples=99, random_state=seed
        )
    test, metrics = found.tests.iloc[0], found.metrics.set_index("metric")
    row = {"design": design, "curve": curve, "rejects": test.p_value < 0.05}
    # With a margin just under the true gap, each verdict of equivalent is wrong.
    row["equivalent"] = test.smallest_margin < truth["ici"]
    row["gap_lower"] = test.gap_lower <= truth["ici"] + 1e-12
    if curve in CURVES:
        band = found.curves[found.curves.curve == "smooth"]
        rates = CURVES[curve](band["at"])
        holds = (band.lower <= rates) & (rates <= band.upper)
        row["band"] = np.interp(table["p"], band["at"], holds).mean()
    if found.grades is not None:
        grades, rates = found.grades, TRUTHS[curve](found.grades.value.to_numpy())
        row["grades"] = np.mean((grades.lower <= rates) & (rates <= grades.upper))
    for name, (lower, upper) in metrics[["lower", "upper"]].dropna().iterrows():
        row[name] = lower - 1e-12 <= truth[name] <= upper + 1e-12
        row[f"width {name}"] = upper - lower
    return row | {f"p {name}": p <= 0.05 for name, p in metrics.p_value.dropna().items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=300, help="data sets for each row")
    parser.add_argument("--design", nargs="+", default=list(DESIGNS), choices=DESIGNS)
    parser.add_argument("--curve", nargs="+", default=list(TRUTHS), choices=TRUTHS)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    warnings.simplefilter("ignore", cb.CalibrationWarning)
    cases = {
        (d, c): true_values(d, c) for d, c in CASES if d in options.design and c in options.curve
    }
    rows = Parallel(options.jobs)(
        delayed(one_data_set)(*case, seed, truth)
        for case, truth in cases.items()
        for seed in range(options.sets)
    )
    means = pd.DataFrame(rows).set_index(["design", "curve"]).astype(float)
    means = means.groupby(["design", "curve"], sort=False).mean()
    widths, tests = means.filter(like="width "), means.filter(regex="^p ")
    rates = means.drop(columns=[*widths, *tests])
    print("Per cent rejected, wrongly equivalent, and covered")
    print((100 * rates).rename(columns=lambda name: name[-9:]).round(1).to_string())
    print("\nPer cent rejected by each error's own p-value")
    print((100 * tests).round(1).to_string())
    print("\nMean widths")
    print(widths.filter(regex=" (ece|ici|miscalibration)").round(4).to_string())


if __name__ == "__main__":
    main()
