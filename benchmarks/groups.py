"""How often what is said of groups is right: python -m benchmarks.groups"""

import itertools
import warnings

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

import calibridge as cb
from benchmarks.designs import CURVES, DESIGNS
from benchmarks.follow_up import hospital_data
from calibridge._inference.calibration_test import calibration_p_value
from calibridge._inference.pooled_metrics import Estimate, pool_metric
from calibridge._metrics.formulas import auc
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._numerics.buckets import bucket_scores
from calibridge._rows.labels import members_of
from calibridge._rows.rows import checked_rows
from calibridge._rows.sampling_options import sampled_rows

#: Centres, the rows in each, and the sd of their log observed/expected. A sixth are events.
SPREADS = [(5, 400, 0.2), (12, 400, 0), (12, 400, 0.12), (30, 400, 0.2), (60, 60, 0), (60, 60, 0.2)]
#: The rows in each of 60 centres, and the mean log-odds of their scores.
SMALL = {
    "ten events": (np.full(60, 60), -1.9),
    "two events": (np.full(60, 60), -3.8),
    "three events in six rows": (np.full(60, 6), 0),
    "unequal sizes": (np.geomspace(5, 500, 60).astype(int), -3.8),
}
#: The hazards of censoring at 18 of 60 centres, and at the others.
LOSSES = [(2.5, 0.1), (2, 2), (1, 1)]
#: The metrics' true means over those centres.
MEANS = {"observed_expected": 1, "calibration_intercept": 0, "calibration_slope": 1, "auc": 0.75}


def grouped(draw, rows, factors, shift=0):
    """Each group's true risk is its factor times the score, plus the shift."""
    group = np.arange(len(factors)).repeat(rows)
    p = 0.5 * expit(draw.normal(-0.8, 0.9, len(group)))
    return {"y": draw.random(len(p)) < p * factors[group] + shift, "p": p, "g": group}


def diagnosis(table, **options):
    return cb.diagnose(table, outcome="y", score="p", group="g", **options)


def pooled(table, metric):
    """A diagnosis's row of `heterogeneity`, without the cost of its other tables."""
    estimates = []
    for own in members_of(table["g"]):
        sample = Sample(checked_rows(table["y"][own], table["p"][own]), MetricOptions())
        has_area = metric == "auc" and sample.rows.has_both_classes
        estimates.append(Estimate(sample, auc(sample) if has_area else np.nan, np.nan))
    return pool_metric(metric, estimates)[0]


def one_bad_group(groups, seed):
    """Group 0 has triple the risk: 12% where about 4% is predicted."""
    draw = np.random.default_rng([8, seed])
    table = grouped(draw, 400, np.append(3, np.ones(groups - 1)) / 4)
    found = diagnosis(table | {"p": table["p"] / 4}, margin=0.02, metrics="observed_expected")
    flagged = set(found.tests.query("group != '(all)' and verdict == 'miscalibrated'").group)
    return {"flagged": "0" in flagged, "others flagged": bool(flagged - {"0"})}


def bad_group_alone(risk, seed):
    """Its p-value, which the other groups cannot change, with a mean score of about `risk`."""
    table = grouped(np.random.default_rng([8, seed]), 400, np.full(1, 18 * risk))
    table["p"] = 6 * risk * table["p"]
    return cb.diagnose(table, outcome="y", score="p", metrics="brier").tests.p_value[0]


def groups_at_the_margin(seed):
    """Each of 20 groups of 100 rows is off by exactly the margin, so none is beyond it."""
    table = grouped(np.random.default_rng([9, seed]), 100, np.ones(20), shift=0.05)
    tests = diagnosis(table, metrics="observed_expected").tests
    return (tests.gap_lower[1:] > 0.05).any()


def small_p_values(design, sets):
    """Of calibrated scores. With 199 redraws, all below 0.005 come from the tail's formula."""
    found = []
    for seed in range(sets):
        draw = np.random.default_rng([10, seed])
        if design == "few events":
            table = grouped(draw, 100, np.full(1, 0.1))
            table["p"] = table["p"] / 10
        else:
            table = DESIGNS[design](draw, CURVES["calibrated"])[0]
        columns = None, None, table.get("w"), table.get("c"), None, None
        rows = sampled_rows(table["y"], table["p"], *columns)
        bootstrap = rows.variance.bootstrap(bucket_scores(rows.view, 80))
        found.append(calibration_p_value(bootstrap, 199, draw, by_bucket=design == "ratings"))
    return np.mean(np.array(found) < 0.002)


def spread(centres, rows, tau, seed):
    draw = np.random.default_rng([11, seed])
    *factors, new = np.exp(draw.normal(0, tau, centres + 1))
    table = grouped(draw, rows, np.array(factors))
    found = pooled(table, "observed_expected")
    return {
        "differ": found.p_value < 0.05,
        "mean held": found.lower <= 1 <= found.upper,
        "new centre held": found.prediction_lower <= new <= found.prediction_upper,
    }


def small_centres(metric, shape, tau, seed):
    """On the scale of pooling, the centres' true values of the metric have the sd `tau`."""
    draw, (sizes, mean) = np.random.default_rng([12, seed]), SMALL[shape]
    group = np.arange(len(sizes)).repeat(sizes)
    z, effect = draw.normal(mean, 1, len(group)), draw.normal(0, tau, len(sizes))[group]
    if metric == "observed_expected":
        z = z.clip(max=0)  # leaves room for twice the risk
    risks = {
        "observed_expected": expit(z) * np.exp(effect),
        "calibration_intercept": expit(z + effect),
        "calibration_slope": expit(z + effect * (z - mean)),
        "auc": expit(mean + 0.4),
    }
    y = draw.random(len(z)) < risks[metric]
    if metric == "auc":  # normal classes that are d sds apart have an AUC of Φ(d / √2)
        z += y * 2**0.5 * ndtri(expit(logit(MEANS[metric]) + effect))
    found = pooled({"y": y, "p": expit(z), "g": group}, metric)
    return {"differ": found.p_value < 0.05, "held": found.lower <= MEANS[metric] <= found.upper}


def alike_but_for_loss(newer, older, seed):
    """Whether 60 hospitals of 60, with these hazards of censoring, are said to differ."""
    draw = np.random.default_rng([13, seed])
    table, options = hospital_data(draw, newer, older, rows=3600, hospitals=60, excess=1)
    found = diagnosis(table | {"g": table["hospital"]}, metrics=[*MEANS], **options)
    return found.heterogeneity.set_index("metric").p_value < 0.05


def main():
    warnings.simplefilter("ignore", cb.CalibrationWarning)
    print("One of 1,000 groups has triple the risk:", one_bad_group(1000, 0))
    for risk in (0.04, 0.08):
        p_values = np.array([bad_group_alone(risk, seed) for seed in range(200)])
        rates = [float(np.mean(p_values < 0.05 / groups)) for groups in (120, 1000)]
        print(f"Triple a risk of {risk} is flagged among 120 and 1,000 groups:", rates)
    print(
        "A group is wrongly beyond the margin:", np.mean([*map(groups_at_the_margin, range(200))])
    )
    for design in ("few events", "ratings", "survey", "centres"):
        print(f"p < 0.002 in 10,000 sets, {design}:", small_p_values(design, 10_000))
    for case in SPREADS:
        rates = pd.DataFrame(spread(*case, seed) for seed in range(1000)).mean()
        print("{} centres of {} rows, tau {}:".format(*case), rates.to_dict(), flush=True)
    for hazards in LOSSES:
        rates = pd.DataFrame(alike_but_for_loss(*hazards, seed) for seed in range(200)).mean()
        print(f"Said to differ, with hazards of loss {hazards}:", rates.to_dict(), flush=True)
    for case in itertools.product(MEANS, SMALL, (0, 0.2)):
        rates = pd.DataFrame(small_centres(*case, seed) for seed in range(200)).mean()
        print("{}, {}, tau {}:".format(*case), rates.to_dict(), flush=True)


if __name__ == "__main__":
    main()
