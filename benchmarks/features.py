"""The scan of features: its false alarms, power and time. python -m benchmarks.features"""

import argparse
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special

import calibridge as cb
from benchmarks.designs import COMMON, DESIGNS, GRADED, TRUTHS, followed_up
from benchmarks.timing import cpu_seconds

FEATURES = 20
#: By how much each fault moves the log-odds, given a normal variable x.
FAULTS = {
    "tail": lambda x: 0.5 * (x > 1.2816),
    "U": lambda x: 0.13 * (x**2 - 1),
    "one level": lambda x: 0.55 * (special.ndtr(x) > 11 / 12),
    "missing": lambda x: 0.5 * (x > 1.2816),
}
#: These are left out of the average.
OTHER_FAULTS = {
    "tail of 3%": lambda x: 0.9 * (x > 1.8808),
    "tail of 25%": lambda x: 0.35 * (x > 0.6745),
}
LEVEL_DESIGNS = (*DESIGNS, "lost_by_feature", "counts")
MARGIN_DESIGNS = ("independent", "repeated", "centres", "survey", "censored")
POWER_DESIGNS = ("independent", "rare", "survey", "censored", "rare, censored", "centres")


def features(draw, table):
    """Numbers, whole numbers, skewed ones with gaps, and labels. They follow the score not at all,
    by 0.5 or by 0.9. Every other one also follows any cluster, or any weight that was drawn.
    """
    z, columns = special.logit(table["p"]), {}
    for i in range(FEATURES):
        x, rho = draw.normal(size=len(z)), (0, 0.5, 0.9)[i % 3]
        if i % 2 and "c" in table:
            x = draw.normal(size=table["c"].max() + 1)[table["c"]]
        if i % 2 and "w" in table and len(set(table["w"])) > 2:
            x += np.log(table["w"] / table["w"].mean())
        x = rho * (z - z.mean()) / z.std() + np.sqrt(1 - rho**2) * x
        kinds = [
            x,
            np.round(45 + 12 * x),
            np.where(draw.random(len(x)) < 0.1, np.nan, np.exp(x)),
            pd.Categorical((special.ndtr(x) * 29.99).astype(int)),
            pd.Categorical((special.ndtr(x) * 3.99).astype(int)),
        ]
        columns[f"x{i}"] = kinds[i % len(kinds)]
    return columns


def scan(table, columns, **options):
    with warnings.catch_warnings(action="ignore", category=cb.CalibrationWarning):
        return cb.diagnose(
            table | columns, outcome="y", score="p", feature=[*columns], metrics="brier", **options
        )


def false_alarm(design, seed):
    """In turn, the whole model is calibrated or has one of its own faults."""
    draw, curves = np.random.default_rng([24, seed]), list(TRUTHS.values())
    curve = curves[seed % (len(curves) - (design not in GRADED))]
    if design == "lost_by_feature":
        table = {"p": special.expit(draw.normal(*COMMON, 10_000))}
        columns, p = features(draw, table), table["p"]
        loss = 0.5 * np.exp(0.6 * (columns["x0"] + columns["x5"]))
        table, options = followed_up(draw, p, curve(p), loss, competing=0.2)
    elif design == "counts":
        p = special.expit(draw.normal(*COMMON, 300))
        table = {"p": p, "n": np.full(300, 10_000), "y": draw.binomial(10_000, curve(p))}
        columns, options = features(draw, table), {"trials": "n"}
    else:
        table, options = DESIGNS[design](draw, curve)
        columns = features(draw, table)
    return bool((scan(table, columns, **options).features["holm_p"] < 0.05).any())


def faulty(design, fault, draw, sign):
    """Rows, their options, and the feature."""
    rows = {"rare": 20_000, "survey": 8000, "censored": 6000, "rare, censored": 30_000}.get(
        design, 4000
    )
    p, x = (
        special.expit(draw.normal(*((-4, 1) if "rare" in design else COMMON), rows)),
        draw.normal(size=rows),
    )
    risk = special.expit(special.logit(p) + sign * (FAULTS | OTHER_FAULTS)[fault](x))
    table, options, luck = {"p": p}, {}, draw.normal(size=rows)
    if design == "survey":
        table["w"], options = draw.lognormal(3, 0.8, rows), {"sampling_weight": "w"}
    if design == "centres":
        table["c"], options = draw.integers(30, size=rows), {"cluster": "c"}
        luck = np.sqrt(0.1) * draw.normal(size=30)[table["c"]] + np.sqrt(0.9) * luck
    table["y"] = special.ndtr(luck) < risk
    if "censored" in design:
        table, options = followed_up(draw, p, risk, np.full(rows, 0.55))
    if fault == "one level":
        x = pd.Categorical((special.ndtr(x) * 12).astype(int))
    if fault == "missing":
        x = np.where(x > 1.2816, np.nan, draw.normal(size=rows))
    return table, options, x


def eight_bins(table, x):
    """Bonferroni's p-value from a z test in each quantile bin or level, and in the missing rows."""
    bins = x.codes if isinstance(x, pd.Categorical) else pd.qcut(x, 8).codes % 9
    p, weights = table["p"], table.get("w", 1)
    excess = np.bincount(bins, weights * (table["y"] - p))
    z = excess / np.sqrt(np.bincount(bins, weights**2 * p * (1 - p)))
    return len(z) * 2 * special.ndtr(-abs(z).max())


def detected(design, fault, seed):
    """One feature's test, at the level that 20 leave it. The bins know no clusters or censoring."""
    table, options, x = faulty(design, fault, np.random.default_rng([25, seed]), (-1) ** seed)
    found = {"scan": scan(table, {"x": x}, **options).features["p_value"][0] < 0.05 / FEATURES}
    if design in POWER_DESIGNS[:3]:
        found["bins"] = eight_bins(table, x) < 0.05 / FEATURES
    return found


def beyond_the_margin(design, seed):
    """Every row is off by exactly the margin, so no segment is beyond it."""
    draw = np.random.default_rng([26, seed])
    table, options = DESIGNS[design](draw, lambda p: p - 0.02 * np.sign(p - 0.97))
    return bool((scan(table, features(draw, table), **options).features["gap_lower"] > 0.02).any())


def sorts(rows=1_000_000):
    """What 20 features add to a diagnosis, in argsorts of its scores."""
    draw = np.random.default_rng(0)
    p = special.expit(draw.normal(*COMMON, rows))
    table, sort = {"y": draw.random(rows) < p, "p": p}, cpu_seconds(p.argsort)
    mixed = features(draw, table)
    table |= {"w": draw.lognormal(3, 0.8, rows), "c": draw.integers(rows // 20, size=rows)}
    cases = {
        "normal": ({name: draw.normal(size=rows) for name in mixed}, {}),
        "mixed": (mixed, {}),
        "text": (
            {name: draw.choice(list("abcdefghijkl"), rows).astype(object) for name in mixed},
            {},
        ),
        "mixed, weighted": (mixed, {"sampling_weight": "w"}),
        "mixed, clustered": (mixed, {"cluster": "c"}),
    }
    for name, (columns, options) in cases.items():
        frame = pd.DataFrame(table | columns)
        bare, whole = (
            cpu_seconds(lambda: cb.diagnose(frame, outcome="y", score="p", feature=of, **options))  # noqa: B023
            for of in (None, [*columns])
        )
        print(f"{name}: {bare / sort:.0f} sorts with no features, {whole / sort:.0f} with them")


def rate(measure, sets, *case):
    return pd.DataFrame(Parallel(-1)(delayed(measure)(*case, seed) for seed in range(sets))).mean()


def main():
    warnings.simplefilter("ignore", cb.CalibrationWarning)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=400)
    parser.add_argument("parts", nargs="*", default=["level", "power", "time"])
    asked = parser.parse_args()
    if "level" in asked.parts:
        for design in LEVEL_DESIGNS:
            print(
                f"{design}: false alarms {rate(false_alarm, asked.sets, design)[0]:.1%}", flush=True
            )
        for design in MARGIN_DESIGNS:
            wrongly = rate(beyond_the_margin, asked.sets, design)[0]
            print(f"{design}: wrongly beyond the margin {wrongly:.1%}", flush=True)
    for design in POWER_DESIGNS * ("power" in asked.parts):
        faults = FAULTS | OTHER_FAULTS
        table = pd.DataFrame({name: rate(detected, asked.sets, design, name) for name in faults})
        table.insert(len(FAULTS), "mean", table[[*FAULTS]].mean(axis=1))
        print(design, table.round(2).to_string(), sep="\n", flush=True)
    if "time" in asked.parts:
        sorts()


if __name__ == "__main__":
    main()
