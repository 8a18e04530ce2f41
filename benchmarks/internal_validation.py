"""Corrected metrics against a model's true ones: python -m benchmarks.internal_validation"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import calibridge as cb

METRICS = ["observed_expected", "calibration_slope", "auc", "brier"]
LOGISTIC = LogisticRegression(solver="newton-cholesky")
#: The learner, the rows, the features, and how many rows each person has.
CASES = {
    "logistic": (LOGISTIC, 1000, 5, 1),
    "logistic, 6 events a term": (LOGISTIC, 400, 15, 1),
    "logistic, 2 events a term": (LOGISTIC, 200, 20, 1),
    "logistic, 15 events": (LOGISTIC, 70, 10, 1),
    "logistic, clustered": (LOGISTIC, 300, 10, 3),
    "tree": (DecisionTreeClassifier(min_samples_leaf=25, random_state=0), 600, 8, 1),
    "neighbours": (KNeighborsClassifier(15), 500, 5, 1),
    "forest": (RandomForestClassifier(20, random_state=0), 400, 8, 1),
}


def drawn(draw, rows, features):
    x = draw.normal(size=(rows, features))
    return x, draw.random(rows) < expit(-1.5 + x[:, :3] @ [0.8, 0.5, 0.3])


def trial(case, seed, n_resamples=50, **options):
    model, rows, features, visits = CASES[case]
    draw = np.random.default_rng([50, seed])
    (x, y), (new_x, new_y) = drawn(draw, rows, features), drawn(draw, 20_000, features)
    if visits > 1:
        x, y, options["cluster"] = (of.repeat(visits, axis=0) for of in (x, y, np.arange(rows)))
    with warnings.catch_warnings(action="ignore"):
        found = cb.internal_validation(model, x, y, n_resamples=n_resamples, **options)
        risks = clone(model).fit(x, y).predict_proba(new_x)[:, 1]
        true = pd.Series(cb.calibration_metrics(new_y, risks, metrics=METRICS))
    table = found.metrics.set_index("metric").loc[METRICS]
    return {
        "cross-validated": found.settings.method != "bootstrap",
        **{f"error in {name}": (table["value"] - true)[name] for name in METRICS[1:3]},
        **{name: table["lower"][name] <= true[name] <= table["upper"][name] for name in METRICS},
    }


def rates(case, sets, **options):
    return pd.DataFrame([trial(case, seed, **options) for seed in range(sets)]).mean()


if __name__ == "__main__":
    sets = int([*sys.argv, 200][1])
    for case in CASES:
        print(case, rates(case, sets).round(3).to_dict(), flush=True)
    for case in ("tree", "forest"):
        print(case, "by the bootstrap", rates(case, 20, method="bootstrap").round(3).to_dict())
