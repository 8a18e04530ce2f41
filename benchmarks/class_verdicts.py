"""Diagnoses and rules of several classes, on seeded data: python -m benchmarks.class_verdicts"""

import argparse
import warnings

import numpy as np
import pandas as pd
from scipy.special import ndtr, softmax

import calibridge as cb
from benchmarks.features import rate

#: Rows, classes, clusters, and the correlation of their rows' luck. The last class is rare.
DESIGNS = {
    "independent": (1000, 5, 0, 0),
    "hundred rows": (100, 3, 0, 0),
    "survey": (1000, 5, 0, 0),
    "200 clusters": (2000, 5, 200, 0.3),
    "30 clusters": (1500, 5, 30, 0.1),
    "repeated": (2000, 5, 100, 1),
    "20 classes": (3000, 20, 300, 0.3),
    "100 classes": (1000, 100, 200, 0.3),
}
#: From true logits to the model's.
FAULTS = {
    "calibrated": lambda z: z,
    "over-confident": lambda z: 1.25 * z,
    "one class": lambda z: z + 0.5 * (np.arange(z.shape[1]) == 0),
    "the rare class": lambda z: z + 1.0 * (np.arange(z.shape[1]) == z.shape[1] - 1),
}
ASKING = 0.25


def drawn(design, fault, seed, times=1):
    """A table, the options for it, and its true probabilities."""
    draw, (rows, classes, clusters, share) = np.random.default_rng(seed), DESIGNS[design]
    rows *= times
    cluster = draw.integers(clusters * times or 1, size=rows)

    def normals(share):
        common = draw.normal(size=(cluster.max() + 1, classes))[cluster]
        return np.sqrt(share) * common + np.sqrt(1 - share) * draw.normal(size=(rows, classes))

    logits = 1.5 * normals(share) - 4 * (np.arange(classes) == classes - 1)
    # The largest of the logits plus Gumbel noise is a draw from their softmax.
    outcomes = (logits - np.log(-np.log(ndtr(normals(share))))).argmax(axis=1)
    table = pd.DataFrame(softmax(FAULTS[fault](logits), axis=1)).add_prefix("p")
    options = {"outcome": "y", "score": [*table], "classes": range(classes)}
    options |= {"cluster": "c"} if clusters else {}
    options |= {"sampling_weight": "w"} if design == "survey" else {}
    table = table.assign(y=outcomes, c=cluster, w=draw.lognormal(0, 0.8, rows))
    return table, options, softmax(logits, axis=1)


def diagnosed(table, **options):
    with warnings.catch_warnings(action="ignore", category=cb.CalibrationWarning):
        return cb.diagnose(table, metrics="ece", **options)


def flagged(design, fault, seed):
    table, options, _ = drawn(design, fault, seed)
    return diagnosed(table, **options).tests["p_value"][0] < 0.05


def truths(design, fault):
    """The whole model's metrics, and its widest mean gap, in very many rows."""
    table, options, true = drawn(design, fault, 2**31, 400_000 // DESIGNS[design][0])
    p = table[options["score"]].to_numpy()
    right, stated = true[np.arange(len(p)), p.argmax(axis=1)], p.max(axis=1)

    def gap(scores, rates):
        bins = np.array_split(scores.argsort(), 100)
        return np.mean([abs((scores - rates)[rows].mean()) for rows in bins])

    return {
        "brier": (p**2 - 2 * p * true + true).sum(axis=1).mean(),
        "log_loss": -(true * np.log(p)).sum(axis=1).mean(),
        "accuracy": right.mean(),
        "overconfidence": (stated - right).mean(),
        "gap": max(gap(stated, right), *map(gap, p.T, true.T)),
    }


def held(design, fault, truth, seed):
    """Whether each interval holds its truth. With the margin at the true gap, to be equivalent or
    beyond it is to be wrong.
    """
    table, options, _ = drawn(design, fault, seed)
    found = diagnosed(table, **options, margin=truth["gap"])
    whole = (
        found.metrics[found.metrics["label"] == "(all)"].set_index("metric").dropna(subset="lower")
    )
    return {
        name: whole["lower"][name] <= value <= whole["upper"][name]
        for name, value in truth.items()
        if name in whole.index
    } | {"not passed": not found.passed, "not beyond": found.tests["gap_lower"][0] <= truth["gap"]}


def rule_held(design, seed):
    """Whether a rule's intervals hold its true cost, and its true share of asking."""
    table, options, _ = drawn(design, "over-confident", seed)
    classes = options["classes"]
    costs = {f"{a}": {b: float(a != b) for b in classes} for a in classes}
    with warnings.catch_warnings(action="ignore", category=cb.CalibrationWarning):
        rule = cb.fit_rule(table, **options, costs=costs | {"ask": dict.fromkeys(classes, ASKING)})
    new, _, true = drawn(design, "over-confident", 2**31, 100_000 // len(table))
    asks = (decisions := rule.decide(new)) == "ask"
    wrong = 1 - true[np.arange(len(new)), np.where(asks, 0, decisions).astype(int)]
    limits = rule.frames()["performance"].set_index("measure")
    found = {"cost": np.where(asks, ASKING, wrong).mean(), "share ask": asks.mean()}
    return {n: limits["lower"][n] <= value <= limits["upper"][n] for n, value in found.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=400)
    parser.add_argument("designs", nargs="*", default=[*DESIGNS])
    sets, designs = (asked := parser.parse_args()).sets, asked.designs
    for design in designs:
        sizes = dict.fromkeys(FAULTS, sets // 4) | {"calibrated": sets}
        rates = {fault: rate(flagged, size, design, fault)[0] for fault, size in sizes.items()}
        print(f"{design}, flagged:", *(f"{f} {r:.1%};" for f, r in rates.items()), flush=True)
    for design in (design for design in designs if DESIGNS[design][1] < 10):
        rates = rate(held, sets // 2, design, "over-confident", truths(design, "over-confident"))
        rates = pd.concat([rates, rate(rule_held, sets // 2, design)])
        print(f"{design}, held:", *(f"{n} {r:.1%};" for n, r in rates.items()), flush=True)


if __name__ == "__main__":
    main()
