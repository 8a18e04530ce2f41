"""How often the gate is right about the parts of a model: python -m benchmarks.gate"""

import argparse
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special
from sklearn.linear_model import LogisticRegression
from statsmodels.api import Logit, add_constant

import calibridge as cb
from benchmarks.designs import CURVES, DESIGNS

#: The objections that are to all the rows, and so to no part.
_TO_THE_WHOLE = ["inconclusive", "miscalibrated", "training_rows"]


def _table(draw, truth, p, **columns):
    return {"y": draw.random(len(truth)) < truth, "p": p} | columns


def _risks(draw, rows, centre, spread=1.0):
    return special.expit(draw.normal(centre, spread, rows))


def _months(rows):
    month = np.arange(24).repeat(rows)
    return month, np.datetime64("2024-01") + month.astype("timedelta64[M]")


def a_fifth(draw):
    truth = _risks(draw, 10_000, -5.1)
    return _table(draw, truth, truth / 5), {"margin": 0.02}


def constant(draw):
    return _table(draw, _risks(draw, 10_000, -5.1), np.full(10_000, 1e-4)), {"margin": 0.02}


def bad_grade(draw):
    p, n = np.array([0.001, 0.004, 0.015, 0.04, 0.1]), np.array([2, 3, 8, 8, 4]) * 2000
    table = {"y": draw.binomial(n, p * [5, 1, 1, 1, 1]), "p": p, "n": n, "grade": list("ABCDE")}
    return table, {"trials": "n", "group": "grade", "relative_margin": 0.25}


def the_young(draw):
    young = draw.random(20_000) < 0.2
    p = np.where(young, _risks(draw, 20_000, -5.5, 0.5), _risks(draw, 20_000, -1.8))
    table = _table(draw, p * np.where(young, 4.4, 1), p, young=young)
    return table, {"group": "young", "margin": 0.03}


def capped(draw):
    truth = _risks(draw, 10_000, -2.8, 1.4)
    truth[truth > 0.4] = 0.62
    return _table(draw, truth, truth.clip(max=0.4)), {"margin": 0.03}


def low_risks_cut(draw):
    truth = _risks(draw, 20_000, -3.2, 1.2)
    return _table(draw, truth, np.where(truth < 0.04, truth / 3, truth)), {"margin": 0.02}


def last_month(draw):
    month, dates = _months(2000)
    p = _risks(draw, len(month), -1.5).clip(max=0.9)
    return _table(draw, p + 0.06 * (month == 23), p, d=dates), {"date": "d", "margin": 0.02}


def last_quarter(draw):
    month, dates = _months(2000)
    p = _risks(draw, len(month), -3.9)
    table = _table(draw, p * np.where(month > 20, 1.6, 1), p, d=dates)
    return table, {"date": "d", "relative_margin": 0.2}


def opposite_drifts(draw):
    month, dates = _months(2000)
    p, side = draw.uniform(0.1, 0.5, len(month)), draw.choice([-1, 1], len(month))
    table = _table(draw, p + 0.05 * side * (month >= 18), p, d=dates, side=side)
    return table, {"date": "d", "group": "side", "margin": 0.02}


def missed_class(draw):
    truth = special.softmax(draw.normal([0, 0, -4.3], 1, (10_000, 3)), axis=1)
    said = truth * [1, 1, 1e-3]
    table = dict(zip("abc", (said / said.sum(axis=1, keepdims=True)).T, strict=True))
    y = (draw.random((10_000, 1)) > truth.cumsum(axis=1)).sum(axis=1)
    return table | {"y": y}, {"score": list("abc"), "classes": [0, 1, 2], "margin": 0.03}


def _features_and_outcomes(draw):
    features = draw.normal(size=(5000, 6))
    return features, draw.random(5000) < special.expit(features @ draw.normal(0, 0.5, 6) - 1.5)


def training_rows(draw):
    features, y = _features_and_outcomes(draw)
    return {"y": y, "p": Logit(y, add_constant(features)).fit(disp=0).predict()}, {"margin": 0.05}


def penalised_training_rows(draw):
    features, y = _features_and_outcomes(draw)
    p = LogisticRegression().fit(features, y).predict_proba(features)[:, 1]
    return {"y": y, "p": p}, {"margin": 0.05}


FAULTS = {
    fault.__name__: fault
    for fault in (
        *(a_fifth, constant, bad_grade, the_young, capped, low_risks_cut, last_month, last_quarter),
        *(opposite_drifts, missed_class, training_rows, penalised_training_rows),
    )
}
#: Right; and as far above or below its score as a margin of 0.05 allows, in every row.
EDGES = {
    "right": CURVES["calibrated"],
    "low": lambda p: np.minimum.reduce([p + 0.05, 2 * p, 1 - (1 - p) / 1.5]),
    "high": lambda p: np.maximum.reduce([p - 0.05, p / 1.5, 1 - 2 * (1 - p)]),
}


def diagnosis(table, options):
    with warnings.catch_warnings(action="ignore", category=cb.CalibrationWarning):
        return cb.diagnose(table, outcome="y", **{"score": "p", "metrics": "brier"} | options)


def fails(fault, seed):
    return not diagnosis(*FAULTS[fault](np.random.default_rng([41, seed]))).passed


def objects_to_a_part(design, edge, seed):
    """With three groups, a feature and, where follow-up allows, twelve months."""
    draw = np.random.default_rng([42, seed])
    table, options = DESIGNS[design](draw, EDGES[edge])
    rows = len(table["y"])
    table |= {"g": draw.integers(3, size=rows), "x": draw.normal(size=rows)}
    table["d"] = np.datetime64("2024-01") + draw.integers(12, size=rows).astype("timedelta64[M]")
    options |= {"group": "g", "feature": "x", "date": None if "t" in table else "d"}
    return (
        ~diagnosis(table, options | {"margin": 0.05}).objections.reason.isin(_TO_THE_WHOLE)
    ).any()


def objects_to_the_scores(design, edge, seed):
    """With no other kind of part, the stretches or grades have the whole level."""
    table, options = DESIGNS[design](np.random.default_rng([43, seed]), EDGES[edge])
    return (
        ~diagnosis(table, options | {"margin": 0.05}).objections.reason.isin(_TO_THE_WHOLE)
    ).any()


def years(draw, count, spread):
    """Five grades whose log-odds move together from year to year, about right mean rates."""
    p, shocks = np.array([0.002, 0.01, 0.03, 0.08, 0.2]), spread * draw.normal(size=(count, 1))
    odds = special.logit(p)
    every = special.ndtri(np.linspace(0.0005, 0.9995, 1000))[:, None]
    table = pd.DataFrame({"year": np.arange(2025 - count, 2025).repeat(len(p)), "n": 5000})
    table["p"] = np.tile(special.expit(odds + spread * every).mean(axis=0), count)
    return table.assign(y=draw.binomial(table.n, special.expit(odds + shocks).ravel()))


#: How many years there are, and the sd of their log-odds.
YEARS = [(6, 0.3), (10, 0.5), (30, 0.2), (30, 0.5)]


def objects_to_a_year(count, spread, seed):
    options = {"trials": "n", "cluster": "year", "date": "year", "relative_margin": 0.1}
    found = diagnosis(years(np.random.default_rng([47, seed]), count, spread), options)
    return "latest" in set(found.objections.reason)


def passes_at_the_margin(factor, seed):
    """Just beyond the default share. One score value leaves the limits at their narrowest."""
    draw = np.random.default_rng([44, seed])
    p = np.full(20_000, 0.0071)
    return diagnosis(_table(draw, factor * p, p), {"margin": 0.02}).passed


def rate(work, *case, sets, jobs=1):
    return np.mean(Parallel(jobs)(delayed(work)(*case, seed) for seed in range(sets)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=200, help="data sets for each figure")
    parser.add_argument("--design", nargs="*", default=list(DESIGNS), choices=DESIGNS)
    parser.add_argument("--fault", nargs="*", default=list(FAULTS), choices=FAULTS)
    parser.add_argument("--jobs", type=int, default=-1)
    given = vars(parser.parse_args())
    designs, faults = given.pop("design"), given.pop("fault")
    for fault in faults:
        print(f"{fault:24} fails in {rate(fails, fault, **given):.1%}", flush=True)
    for factor in (2.001, 0.666) * bool(faults):
        passed = rate(passes_at_the_margin, factor, **given)
        print(f"A rate of {factor} times the score passes in {passed:.1%}", flush=True)
    for case in YEARS * bool(faults):
        objected = rate(objects_to_a_year, *case, **given)
        print(f"Years as clusters, {case}: the latest are objected to in {objected:.1%}")
    print("Per cent with an objection to a part: with every kind of part; with the scores alone")
    for design in designs:
        for work in (objects_to_a_part, objects_to_the_scores):
            rates = {edge: 100 * rate(work, design, edge, **given) for edge in EDGES}
            print(f"{design:14}", pd.Series(rates).round(1).to_dict(), flush=True)


if __name__ == "__main__":
    main()
