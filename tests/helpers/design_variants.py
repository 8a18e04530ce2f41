import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from tests.reference import FOLDER

ROWS = pd.read_csv(FOLDER / "design_rows.csv").assign(
    row=np.arange(240), cases=1 + np.arange(240) % 3, one=1
)
SMOOTH = ["brier", "log_loss", "auc", "scaled_brier", "observed_expected"]
COEFFICIENTS = ["calibration_intercept", "calibration_slope"]
ALL = [*SMOOTH, *COEFFICIENTS, "spiegelhalter_z", "ece", "ici", "miscalibration"]
CENSORED = {"outcome": "event", "follow_up": "time", "horizon": 5}
DESIGNS = {
    "plain": {},
    "cluster": {"cluster": "site"},
    "censored": CENSORED,
    "censored cluster": CENSORED | {"cluster": "site"},
}
each_design = pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)


def diagnose(rows, **options):
    defaults = {"outcome": "y", "score": "p", "metrics": ALL, "n_resamples": 20}
    return cb.diagnose(rows, **defaults | options)


def fitted(rows, **options):
    costs = {"outcome": "y", "score": "p", "cost_fp": 1, "cost_fn": 3, "cutoff": "empirical"}
    rules = [
        cb.fit_rule(rows, method=method, **costs | options)
        for method in ("shrinkage", "platt", "intercept", "beta", "isotonic")
    ]
    return [[*rule.predict(ROWS.q), rule.threshold] for rule in rules]


def assert_same(a, b, tables=("metrics", "tests", "curves")):
    for name in tables:
        first, second = (getattr(found, name) for found in (a, b))
        pd.testing.assert_frame_equal(first, second, rtol=1e-7, atol=1e-10)
