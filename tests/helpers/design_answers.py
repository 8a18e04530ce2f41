from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import calibridge as cb
from tests.reference import FOLDER

COHORT = pd.read_csv(FOLDER / "design_rows.csv")
REGIONS = COHORT.assign(region=COHORT.site % 3)
ANSWERS = pd.read_csv(FOLDER / "design_answers.csv")
DESIGNS = {
    "independent": {},
    "cluster": {"cluster": "site"},
    "sampling_weight": {"sampling_weight": "chance"},
    "both": {"cluster": "site", "sampling_weight": "chance"},
}
COMPETING = {"outcome": "status", "follow_up": "years", "competing": 2}
METRICS = [
    *("brier", "log_loss", "auc", "uncertainty", "scaled_brier", "observed_expected"),
    *("calibration_intercept", "calibration_slope"),
]
#: R's glm takes its variance from the weights of the last step but one.
ERROR_TOLERANCE = 1e-7
each_design = pytest.mark.parametrize("design", DESIGNS)


@cache
def ours(design, horizon=None, censoring=None, group=None):
    """With a kind of `censoring`, the follow-up is the one that has competing events."""
    timing = {"outcome": "event", "follow_up": "time"} if horizon else {"outcome": "y"}
    if censoring:
        timing = COMPETING | {"censoring": censoring}
    options = {"metrics": METRICS, "n_resamples": 1, "horizon": horizon, **DESIGNS[design]}
    found = cb.diagnose(REGIONS, score=["p", "q"], group=group, **timing, **options)
    gaps = found.differences.assign(metric=found.differences.metric + "_difference")
    both = pd.concat([found.metrics.query("score == 'p'"), gaps]).query("group == '(all)'")
    return both.set_index("metric").rename(columns={"value": "estimate"})


def theirs(design, peer):
    found = ANSWERS[(ANSWERS.design == design) & (ANSWERS.peer == peer)].set_index("quantity")
    assert len(found)
    return found


def assert_agree(found, expected, error_tolerance=ERROR_TOLERANCE):
    found = found.loc[expected.index]
    assert_allclose(found.estimate, expected.estimate, rtol=1e-10)
    assert_allclose(found.standard_error, expected.standard_error, rtol=error_tolerance)


def with_surveys_factor(expected, design):
    """survival leaves out the factor units / (units - 1), which survey and we apply."""
    units = COHORT.site.nunique() if "cluster" in DESIGNS[design] else len(COHORT)
    return expected.assign(standard_error=expected.standard_error * np.sqrt(units / (units - 1)))
