"""How often rows are taken for a model's training rows: python -m benchmarks.training_rows"""

import warnings

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict, train_test_split

import calibridge as cb
from benchmarks.designs import CURVES, DESIGNS
from calibridge._findings.training_rows import _is_fitted
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._rows.sampling_options import sampled_rows

KINDS = ("own rows", "new rows", "a stratified split", "cross-validated")


def scored(kind, rows, features, seed):
    """By scikit-learn's default logistic regression."""
    draw = np.random.default_rng([45, seed])
    x = draw.normal(size=(2 * rows, features))
    y = draw.random(2 * rows) < expit(x @ draw.normal(0, 0.5, features) - 1.5)
    strata = y if kind == "a stratified split" else None
    x, new_x, y, new_y = train_test_split(x, y, test_size=rows, stratify=strata, random_state=seed)
    if kind == "cross-validated":
        return y, cross_val_predict(LogisticRegression(), x, y, method="predict_proba")[:, 1]
    model = LogisticRegression().fit(x, y)
    x, y = (x, y) if kind == "own rows" else (new_x, new_y)
    return y, model.predict_proba(x)[:, 1]


def is_flagged(*case):
    y, p = scored(*case)
    with warnings.catch_warnings(action="ignore", category=cb.CalibrationWarning):
        found = cb.diagnose({"y": y, "p": p}, outcome="y", score="p", metrics="brier", margin=0.1)
    return "training_rows" in set(found.objections.reason)


def _seems_fitted(y, p, *design, **timing):
    """As `diagnose` judges it, after much else."""
    with warnings.catch_warnings(action="ignore", category=cb.CalibrationWarning):
        return _is_fitted(
            Sample(sampled_rows(y, p, None, None, *design, **timing), MetricOptions())
        )


def honest_rate(design, sets):
    flagged = 0
    for seed in range(sets):
        table, options = DESIGNS[design](np.random.default_rng([46, seed]), CURVES["calibrated"])
        columns = *map(table.get, "wct"), options.get("horizon")
        flagged += _seems_fitted(
            table["y"], table["p"], *columns, competing=options.get("competing")
        )
    return flagged / sets


def main():
    print("Per cent of 2,000 sets of true probabilities")
    print({design: 100 * honest_rate(design, 2000) for design in DESIGNS}, flush=True)
    print("Per cent of 500 fits, by rows and features")
    for size in [(500, 5), (5000, 5), (5000, 30), (50_000, 5), (50_000, 30)]:
        rates = (
            np.mean([_seems_fitted(*scored(kind, *size, seed), *[None] * 4) for seed in range(500)])
            for kind in KINDS
        )
        print(
            size,
            {kind: round(100 * float(rate), 1) for kind, rate in zip(KINDS, rates, strict=True)},
        )


if __name__ == "__main__":
    main()
