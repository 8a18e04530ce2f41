"""Each sentence of a diagnosis that states a conclusion, and its opposite."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit

import calibridge as cb


def finding(table, **options):
    options = {"outcome": "y", "score": "p", "n_resamples": 100} | options
    metrics = ["calibration_intercept", "calibration_slope", "ici"]
    return " ".join(str(cb.diagnose(table, metrics=metrics, **options)).split())


@pytest.mark.parametrize(
    ("shift", "slope", "said", "unsaid"),
    [
        (0, 3, "too extreme", "too cautious"),
        (0, 0.3, "too cautious", "too extreme"),
        (1, 1, "too high", "too low"),
        (-1, 1, "too low", "too high"),
    ],
)
def test_the_symptom(table, shift, slope, said, unsaid):
    text = finding(table.assign(p=expit(shift + slope * logit(table.good))))
    assert "p is not calibrated" in text
    assert said in text
    assert unsaid not in text


def test_a_calibrated_model_is_not_accused(table):
    assert "is not calibrated" not in finding(table.assign(p=table.good))


def test_only_the_group_that_is_off_is_named(table):
    table["site"] = np.resize(["NA", "EU"], len(table))
    table["p"] = np.where(table.site == "EU", table.good / 3, table.good)
    assert "miscalibrated in EU." in finding(table, group="site")


def test_advice_follows_the_comparison(table):
    assert "would lower its" in finding(table.assign(p=table.bold), compare_calibrators=True)
    assert "No calibrator" in finding(table.assign(p=table.good), compare_calibrators=True)


def test_a_saving_whose_interval_holds_zero_is_not_claimed(table):
    found = cb.diagnose(table, outcome="y", score="bold", n_resamples=40, compare_calibrators=True)
    unsure = replace(found, calibrators=found.calibrators.assign(upper=0.001))
    assert "No calibrator" in " ".join(str(unsure).split())


def test_the_gap_is_given_in_percentage_points():
    scores = np.linspace(0.6, 0.8, 1000)
    assert "by 20 percentage points" in finding({"y": np.arange(1000) % 2, "p": scores})
