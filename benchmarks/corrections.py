"""Corrections by features, and groups that borrow. python -m benchmarks.corrections [PART ...]

The part `mcgrad` needs that Python package, and the R packages that `real_data` names.
"""

import argparse
import logging
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import calibridge as cb
from benchmarks import features as scans
from benchmarks.designs import COMMON, DESIGNS, followed_up
from benchmarks.real_data import data_set
from benchmarks.timing import run_python

REAL = ["AdultUCI", "diamonds", "Fertility", "CPS1988", "flights", "randhie", "LetterRecognition"]
NULL_DESIGNS = (*DESIGNS, "lost_by_feature", "centre_effects")
POCKETS = [("independent", fault) for fault in scans.FAULTS | scans.OTHER_FAULTS]
POCKETS += [(design, "tail") for design in scans.POWER_DESIGNS[1:]]
PROMISES = [(1000, 0), (1000, 1.2), (5000, 0.5), (5000, 1.2)]
_NEW_ROWS, _TRAINING_ROWS = 20_000, 2000
_LARGE = """
import numpy as np, pandas as pd, calibridge as cb
draw, rows = np.random.default_rng(0), 1_000_000
table = pd.DataFrame(draw.normal(size=(rows, 20)), copy=False).add_prefix("x")
names, z = list(table), draw.normal({mean}, 1, rows)
true = z + 0.3 * table.x0 + 0.5 * (table.x1 > 1) * (table.x2 < 0) + 0.1 * table.x3**2
table = table.assign(p=1 / (1 + np.exp(-z)), y=draw.logistic(size=rows) < true)
assert cb.fit_rule(table, outcome="y", score="p", cost_fp=1, cost_fn=4, feature=names).feature
"""


def fitted(table, **options):
    with warnings.catch_warnings(action="ignore", category=cb.CalibrationWarning):
        return cb.fit_rule(table, outcome="y", score="p", **options)


def predicted(rule, table, **options):
    with warnings.catch_warnings(action="ignore", category=cb.CalibrationWarning):
        return rule.predict(table["p"], features=table if rule.feature else None, **options)


def log_loss(truth, p):
    p = p.clip(1e-15, 1 - 1e-15)
    return float(-np.mean(truth * np.log(p) + (1 - truth) * np.log1p(-p)))


def useless(design, seed):
    """A right model and 20 useless features. The loss is that expected at the rows' own scores and
    features, with new outcomes.
    """
    draw = np.random.default_rng([31, seed])
    if design in DESIGNS:
        table, options = DESIGNS[design](draw, lambda p: p)
        columns = scans.features(draw, table)
    else:
        table = {"p": (p := special.expit(draw.normal(*COMMON, 5000)))}
        if design == "centre_effects":
            table["c"], options = draw.integers(40, size=len(p)), {"cluster": "c"}
            luck = 0.45 * draw.normal(size=40)[table["c"]] + 0.893 * draw.normal(size=len(p))
            table["y"] = special.ndtr(luck) < p
        columns = scans.features(draw, table)
        if design == "lost_by_feature":
            loss = 0.5 * np.exp(0.6 * (columns["x0"] + columns["x5"]))
            table, options = followed_up(draw, p, p, loss, competing=0.2)
    table = pd.DataFrame(table | columns)
    plain, rule = (fitted(table, feature=names, **options) for names in ((), [*columns]))
    before, after = (log_loss(table["p"], predicted(of, table)) for of in (plain, rule))
    return {"corrected": bool(rule.feature), "extra loss": after / before - 1}


def pocket(design, fault, seed):
    """Whether a scan flags the faulty feature; and if so, whether one of fresh rows does once the
    rule that it advises has mended them.
    """
    draw, sets = np.random.default_rng([32, seed]), []
    for _ in range(2):
        table, options, x = scans.faulty(design, fault, draw, (-1) ** seed)
        others = {name: draw.normal(size=len(x)) for name in "abcd"}
        sets.append(pd.DataFrame(table | others | {"x": x}))
    names, (old, new) = [*others, "x"], sets

    def flagged(table):
        found = scans.scan(dict(table), dict(table[names]), **options).features
        return list(found["feature"][found["holm_p"] < 0.05])

    if "x" not in (advised := flagged(old)):
        return {"found": False, "found again": np.nan, "with all features": np.nan}
    rules = (fitted(old, feature=of, **options) for of in (advised, names))
    again, with_all = ("x" in flagged(new.assign(p=predicted(rule, new))) for rule in rules)
    return {"found": True, "found again": float(again), "with all features": float(with_all)}


def promise(rows, shift, seed):
    """With a pocket of a tenth: whether the saving's interval holds, and a limit on recall."""
    draw = np.random.default_rng([33, seed])

    def drawn(rows):
        table = pd.DataFrame({name: draw.normal(size=rows) for name in "xabcd"})
        z = draw.normal(*COMMON, rows)
        risk = special.expit(z + shift * (table["x"] > 1.2816))
        return table.assign(p=special.expit(z), risk=risk, y=draw.random(rows) < risk)

    old, new = drawn(rows), drawn(5 * _NEW_ROWS)
    plain, rule = (fitted(old, feature=list(names)) for names in ("", "xabcd"))
    before, after = (log_loss(new["risk"], predicted(of, new)) for of in (plain, rule))
    told, limited = rule._correction.saving, fitted(old, feature=list("xabcd"), min_recall=0.7)
    recall = np.average(limited.decide(new["p"], features=new), weights=new["risk"])
    holds = told is None or told.lower <= 1 - after / before <= told.upper
    return {"corrected": told is not None, "saving holds": holds, "recall holds": recall >= 0.7}


def groups(count, rows, spread, seed):
    """The log loss with groups, over that of pooling and of fitting each alone."""
    draw = np.random.default_rng([34, seed])
    shifts = draw.normal(0, spread, count)

    def drawn(rows):
        z, group = draw.normal(*COMMON, rows), np.arange(rows) % count
        risk = special.expit(0.8 * z + shifts[group])
        table = {"p": special.expit(z), "g": group, "risk": risk, "y": draw.random(rows) < risk}
        return pd.DataFrame(table)

    old, new = drawn(rows), drawn(_NEW_ROWS)
    alone = (pooled := fitted(old).predict(new["p"])).copy()
    for group, own in old.groupby("g"):
        if own["y"].nunique() > 1:
            alone[new["g"] == group] = (
                cb.ShrinkageCalibrator()
                .fit(own["p"], own["y"])
                .predict(new["p"][new["g"] == group])
            )
    loss = log_loss(new["risk"], predicted(fitted(old, group="g"), new, group=new["g"]))
    rivals = {"over pooled": pooled, "over alone": alone}
    return {name: loss / log_loss(new["risk"], p) - 1 for name, p in rivals.items()}


def scored(name):
    """By kind of model, the table's rows that it was not trained on, with its scores."""
    table = data_set(name).drop(columns=["tailnum", "time_hour", "year"], errors="ignore")
    table = table.rename(columns={"y": "width"}).sample(frac=1, random_state=1)[
        : _TRAINING_ROWS + 2 * _NEW_ROWS
    ]
    y, columns = table.pop("event").to_numpy(), pd.get_dummies(table, dtype=float, prefix_sep="@")
    strongest = columns.corrwith(pd.Series(y, table.index)).abs().idxmax().split("@")[0]
    lacking = columns.loc[:, [own.split("@")[0] != strongest for own in columns]]
    trees = HistGradientBoostingClassifier(max_iter=60, max_leaf_nodes=15)
    for model, x in (LogisticRegression(max_iter=999), columns), (trees, columns), (trees, lacking):
        x = StandardScaler().fit_transform(x.fillna(0))
        p = model.fit(x[:_TRAINING_ROWS], y[:_TRAINING_ROWS]).predict_proba(x)[:, 1]
        yield table.assign(p=p, y=y.astype(int))[_TRAINING_ROWS:].reset_index(drop=True)


def against_mcgrad():
    from mcgrad.methods import MCGrad

    logging.disable(logging.WARNING)
    found = []
    for name, table in ((of, own) for of in REAL for own in scored(of)):
        names = list(table.columns[:-2])
        labels = [own for own in names if table[own].dtype.kind not in "if"]
        kinds = {"categorical_feature_column_names": labels}
        kinds["numerical_feature_column_names"] = [own for own in names if own not in labels]
        for rows in (rows for rows in (1000, 5000, 20_000) if len(table) >= rows + 5000):
            old, new, times = table[:rows], table[rows:], [time.perf_counter()]
            rule = fitted(old, feature=names, cluster=False)
            times.append(time.perf_counter())
            rival = MCGrad().fit(old, "p", "y", **kinds)
            ours, theirs = np.diff([*times, time.perf_counter()])
            loss = log_loss(new["y"], predicted(rule, new))
            plain = log_loss(new["y"], predicted(fitted(old, cluster=False), new))
            against = log_loss(new["y"], rival.predict(new, "p", **kinds))
            found.append((name, rows, loss / against, loss / plain, ours / theirs))
    table = pd.DataFrame(found, columns=["data", "rows", "over MCGrad", "over plain", "time"])
    ratios = np.log(table.set_index(["data", "rows"]))
    for by in ["data", "rows"], "rows":
        print(np.exp(ratios.groupby(by).mean()).round(3).to_string())


def main():
    warnings.simplefilter("ignore")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=200)
    parser.add_argument("parts", nargs="*", default=["useless", "pocket", "promise", "groups"])
    asked = parser.parse_args()
    cases = {
        useless: [(design,) for design in NULL_DESIGNS],
        pocket: POCKETS,
        promise: PROMISES,
        groups: [(20, 2000, 0), (5, 300, 0), (100, 2000, 0), (20, 2000, 0.5), (3, 3000, 2)],
    }
    for measure, own in cases.items():
        for case in own * (measure.__name__ in asked.parts):
            rates = scans.rate(measure, asked.sets, *case)
            print(*case, *(f"| {name} {rate:.2%}" for name, rate in rates.items()), flush=True)
    for mean in (-1.5, -6) * ("large" in asked.parts):
        used = run_python(Path.cwd(), "-c", _LARGE.format(mean=mean))
        print(f"Mean log-odds {mean}: {used.cpu:.0f} s, {used.megabytes:.0f} MB")
    if "mcgrad" in asked.parts:
        against_mcgrad()


if __name__ == "__main__":
    main()
