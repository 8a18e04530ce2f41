"""Rows with planted pockets, and a correction that is small enough to work out by hand."""

import numpy as np
import pandas as pd
from scipy.special import expit

import calibridge as cb
from tests.rule_cases import ENTRIES, MAPS, part, rule_of

FEATURES = ["age", "insured", "shop", "income", "day", "noise"]


def planted(seed, rows=6000):
    draw = np.random.default_rng(seed)
    table = pd.DataFrame({"age": draw.integers(18, 85, rows), "insured": draw.random(rows) < 0.6})
    table["shop"] = draw.choice(["north", "south", "west", "O'Hare"], rows)
    table["income"] = draw.lognormal(10, 1, rows).round(2) * draw.choice([1] * 7 + [np.nan], rows)
    table["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(draw.integers(366, size=rows), "D")
    table["noise"], z = draw.normal(size=rows), draw.normal(-1.5, 0.8, rows)
    shift = 2 * ((table.age > 71) & ~table.insured) - 1.2 * (table.shop == "west")
    risk = expit(z + shift + 1.2 * table.income.isna() + (table.day > "2024-11-01"))
    return table.assign(p=expit(z), risk=risk, y=draw.random(rows) < risk)


def fork(feature, above, up_to, yes, no):
    return {"feature": feature, "above": above, "up_to": up_to, "yes": yes, "no": no}


def feature(kind, labels=(), missing=()):
    places = {label: place for place, label in enumerate(labels)}
    usual = {"unit": "", "unusual": 0, "lowest": 0, "highest": 30_000}
    return {"kind": kind, "labels": places, "missing": missing} | usual


BY_HAND = {
    "features": {
        "age": feature("number", missing=["Unknown"]),
        "shop": feature("label", ["west", "x'); --", "NA"]),
        "day": feature("date"),
    },
    "trees": [
        fork("age", 71, None, fork("shop", -1, 0, 1, 2), fork("age", None, None, -1, 0)),
        fork("shop", 0, 2, -0.5, fork("shop", None, None, 3, 0.25)),
        # 19813 is 31 March 2024.
        fork("day", 19813, None, 0.5, fork(None, None, 0.2, -2, 0)),
    ],
    "unused": [],
    "largest": [],
    "saving": None,
}
ROWS = {
    "p": [0.5, 0.5, 0.2, 0.5, 0.5, 0.75],
    "age": ["72", "71", "Unknown", None, " 9e1 ", "NA"],
    "shop": ["west", "x'); --", "new", None, "NA", ""],
    "day": ["2024-04-01", "2024-03-31 23:59:00", None, "2025-01-01", "", "1969-12-31"],
}
ODDS = np.array([1, 1, 0.25, 1, 1, 3]) * np.exp(
    [1 + 0.25 + 0.5, -0.5, -1 + 0.25 - 2, -1 + 3 + 0.5, 2 - 0.5, -1 + 3]
)


def corrected_rule(path, policy="probability", correction=BY_HAND):
    entries = ENTRIES.get(policy, {}) | {"version": 4, "correction": correction}
    return rule_of(path, [part(MAPS["identity"], policy)], **entries)


def fitted_rules(rows):
    """With each kind of policy, and with a cut-off for each group."""
    actions = {"a": {0: 0, 1: 9}, "b": {0: 1, 1: 3}, "c": {0: 4, 1: 0}}
    for options in [
        {},
        {"costs": actions},
        {"cost_fp": 20, "cost_fn": "age", "cutoff": "empirical", "group": "insured"},
        {"min_recall": 0.7, "group": "insured", "method": "isotonic", "prevalence": 0.2},
    ]:
        yield cb.fit_rule(
            rows.astype({"y": int}), outcome="y", score="p", feature=FEATURES, **options
        )


def answers(rule, rows):
    """Probabilities and any decisions."""
    given = {"features": rows, "group": rows.insured if rule.group else None}
    if rule.frames()["parts"].policy[0] == "none":
        return [rule.predict(rows.p, **given)]
    costs = {"cost_fn": rows.age} if rule.cost_fn == "age" else {}
    return [rule.predict(rows.p, **given), rule.decide(rows.p, **given, **costs)]
