"""Verdicts when loss follows the score or the group: python -m benchmarks.follow_up"""

import argparse
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special
from scipy.stats import norm

import calibridge as cb
from benchmarks.designs import followed_up, normal_scores

SHAPE, THRESHOLD = (-1.0, 1.3), 0.3
#: The hazard of loss at each log-odds.
LOSSES = {
    "none": lambda z: np.full(len(z), 0.6),
    "weakly": lambda z: 0.7 * np.exp(0.1 * z),
    "rising": lambda z: np.exp(0.7 * z),
    "falling": lambda z: 0.3 * np.exp(-0.7 * z),
    "both ends": lambda z: 0.3 * np.exp(0.7 * abs(z + 1)),
    "steeply": lambda z: np.exp(-0.7 * z),
    "step": lambda z: np.where(z > 0, 3, 0.5),
    "step down": lambda z: np.where(z < -1.7, 2.5, 0.3),
    "band": lambda z: np.where(abs(z + 0.3) < 0.3, 2.5, 0.4),
}
#: Each has a loss, and what else differs from 2,000 independent rows with exact times.
CASES = {
    "unrelated": ("none", {}),
    "unrelated, competing": ("none", {"competing": 0.3}),
    "rising": ("rising", {}),
    "rising, competing": ("rising", {"competing": 0.3}),
    "falling": ("falling", {}),
    "falling, competing": ("falling", {"competing": 0.3}),
    "rising, four visits": ("rising", {"visits": 4}),
    "rising, 300 rows": ("rising", {"rows": 300}),
    "rising, five values": ("rising", {"values": 5}),
    "rising, centres and weights": ("rising", {"competing": 0.3, "centres": 30}),
    "rising weakly": ("weakly", {}),
    "high at both ends": ("both ends", {}),
    "a step": ("step", {}),
    "a step, 20,000 rows": ("step", {"rows": 20_000}),
    "falling, three quarters lost": ("steeply", {}),
    "a step down, 20,000 rows": ("step down", {"rows": 20_000}),
    "a band, 20,000 rows": ("band", {"rows": 20_000}),
    "referred at once, 20,000 rows": ("none", {"rows": 20_000, "referred": 0.7}),
}
#: Three patients in ten are at newer hospitals. Each case has the hazards of loss there and
#: elsewhere, and what else differs from one hospital of each kind, with 4,000 patients in all.
HOSPITALS = {
    "a newer hospital": (2.5, 0.1, {}),
    "and loss that rises with the score": (1.2, 0.2, {"rise": 0.6}),
    "one that stops at half the horizon": (0.1, 0.1, {"longest": 0.5}),
    "60 hospitals of 60": (2.5, 0.1, {"hospitals": 60, "rows": 3600}),
}
#: The true risk at the newer hospitals, over the predicted one.
EXCESS = 1.6
CURVES = {
    "right": lambda p: p,
    # Wrong only at the two ends, where the most are lost.
    "wrong": lambda p: p + 0.4 * (p < 0.07) - 0.4 * (p > 0.65),
}


def data_set(case, curve, seed):
    draw, (loss, given) = np.random.default_rng([23, seed]), CASES[case]
    given = dict(given)
    rows, values, centres = given.pop("rows", 2000), given.pop("values", 0), given.pop("centres", 0)
    referred = given.pop("referred", 0)
    noise, centre = draw.normal(size=rows), draw.integers(centres or 1, size=rows)
    if centres:  # they differ in their patients' risks, and in how many they lose
        noise = np.sqrt(0.8) * noise + np.sqrt(0.2) * draw.normal(size=centres)[centre]
    p = _rounded(special.expit(SHAPE[0] + SHAPE[1] * noise), values)
    hazard = LOSSES[loss](special.logit(p)) * (
        draw.lognormal(0, 0.3, centres)[centre] if centres else 1
    )
    if referred:  # this share of those above a cut-off
        hazard = np.where((p > 0.5) & (draw.random(rows) < referred), 30, hazard)
    table, options = followed_up(draw, p, CURVES[curve](p), hazard, **given)
    if centres:
        table |= {"c": centre, "w": draw.lognormal(0, 0.5, rows)}
        options |= {"cluster": "c", "sampling_weight": "w"}
    return table, options, _rounded(normal_scores(SHAPE), values)


def _rounded(p, values):
    if not values:
        return p
    ranks = np.floor(values * norm.cdf((special.logit(p) - SHAPE[0]) / SHAPE[1]))
    return special.expit(SHAPE[0] + SHAPE[1] * norm.ppf((ranks + 0.5) / values))


def one_data_set(case, curve, censoring, seed):
    table, options, population = data_set(case, curve, seed)
    options |= {"censoring": censoring, "thresholds": THRESHOLD, "random_state": seed}
    names = ["observed_expected", "calibration_slope"]
    with warnings.catch_warnings(record=True, action="always") as caught:
        found = cb.diagnose(table, outcome="y", score="p", metrics=names, **options)
    test, followed = found.tests.iloc[0], found.follow_up.iloc[0]
    if curve == "wrong":
        gap = abs(CURVES[curve](population) - population).mean()
        return {"wrongly equivalent": test.smallest_margin < gap}
    gains = (population - THRESHOLD).clip(0) / (1 - THRESHOLD)
    held = {
        "O/E": (found.metrics.iloc[0], 1),
        "slope": (found.metrics.iloc[1], 1),
        "risk": (followed, population.mean()),
        "net benefit": (found.net_benefit.iloc[0], gains.mean()),
    }
    return {
        "lost": followed.lost / followed.rows,
        "modelled": followed.censoring == "score",
        "warned": any(note.message.code == "heavy_weights" for note in caught),
        "false alarms": test.p_value < 0.05,
    } | {name: row.lower <= truth <= row.upper for name, (row, truth) in held.items()}


def rates(case, curve, censoring, sets, jobs=1):
    found = Parallel(jobs)(delayed(one_data_set)(case, curve, censoring, s) for s in range(sets))
    return pd.DataFrame(found).mean()


def hospital_data(
    draw, newer, older, *, rows=4000, hospitals=0, rise=0, longest=np.inf, excess=EXCESS
):
    z, place = draw.normal(size=rows), np.arange(rows) / rows
    p, is_new = special.expit(-1.5 + 0.8 * z), place < 0.3
    risks = np.where(is_new, (excess * p).clip(0, 0.99), p)
    table, options = followed_up(
        draw, p, risks, np.where(is_new, newer, older) * np.exp(rise * 0.8 * z)
    )
    is_cut = is_new & (table["t"] > longest)
    table |= {"y": table["y"] * ~is_cut, "t": np.where(is_cut, longest, table["t"])}
    return table | {
        "hospital": np.arange(rows) * hospitals // rows if hospitals else is_new
    }, options


def hospital_truth(excess=EXCESS):
    """The risk of all patients, and its gap from the mean score."""
    p = normal_scores((-1.5, 0.8))
    gap = 0.3 * ((excess * p).clip(0, 0.99) - p).mean()
    return p.mean() + gap, gap


def one_set_of_hospitals(case, group, seed, excess):
    (*hazards, given), (risk, gap) = HOSPITALS[case], hospital_truth(excess)
    draw = np.random.default_rng([24, seed])
    table, options = hospital_data(draw, *hazards, excess=excess, **given)
    options |= {"group": group, "metrics": "brier", "n_resamples": 0, "random_state": seed}
    with warnings.catch_warnings(action="ignore"):
        found = cb.diagnose(table, outcome="y", score="p", **options)
    followed = found.follow_up.iloc[0]
    return {
        "risk": followed.lower <= risk <= followed.upper,
        "wrongly equivalent": found.tests.smallest_margin[0] < gap,
        "unreached": followed.unreached,
        "stratified": bool(group or found.settings.censored_within),
    }


def hospital_rates(case, group, sets, jobs=1, excess=EXCESS):
    found = Parallel(jobs)(
        delayed(one_set_of_hospitals)(case, group, s, excess) for s in range(sets)
    )
    return pd.DataFrame(found).mean()


def main():
    cases = [*CASES, *HOSPITALS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=300, help="data sets for each row")
    parser.add_argument("--case", nargs="+", default=cases, choices=cases)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    table, by_hospital, size = {}, {}, (options.sets, options.jobs)
    for case in options.case:
        if case in HOSPITALS:
            pooled = hospital_rates(case, None, *size).add_prefix("no group: ")
            by_hospital[case] = pd.concat([pooled, hospital_rates(case, "hospital", *size)])
            for excess in (1, 1.2, 1.4):
                pooled = hospital_rates(case, None, *size, excess).add_prefix("no group: ")
                by_hospital[f"{case}, {excess} times the risk"] = pooled
            continue
        plain = rates(case, "right", "independent", *size)[["false alarms", "O/E"]]
        auto = (rates(case, curve, "auto", *size) for curve in CURVES)
        table[case] = pd.concat([plain.add_prefix("Kaplan-Meier: "), *auto])
    print("Per cent of the sets; from O/E to net benefit, those whose interval holds the truth")
    for found in filter(None, (table, by_hospital)):
        print((100 * pd.DataFrame(found).T).round(1).to_string())


if __name__ == "__main__":
    main()
