"""Rule files with every kind of map and policy, and rows that probe their edges."""

import json

import numpy as np

import calibridge as cb
from calibridge._numerics.maps import map_from_record

KNOTS, RATES = [0.1, 0.3, 0.55, 0.7, 0.9], [0.05, 0.3, 0.3, 0.2, 0.95]
LINEAR = {"kind": "linear", "knots": KNOTS, "values": RATES}
BETA = {"kind": "beta", "a": 1.7, "b": 0.6, "c": -0.2, "clip": 1e-6}
HERMITE = LINEAR | {"kind": "hermite", "slopes": [-3, 0.1, 1, -7, 2], "curvature": -1.5}
MAPS = {
    "identity": {"kind": "identity"},
    "logistic": {"kind": "logistic", "intercept": -1.3, "slope": 3.1},
    "steep": {"kind": "logistic", "intercept": 4000, "slope": -9000},
    "beta": BETA,
    "platt": BETA | {"b": 1.7, "clip": 1e-16},
    "steep_beta": BETA | {"a": 900, "b": 700},
    "linear": LINEAR,
    "one_knot": {"kind": "extended_linear", "knots": [0.5], "values": [0.3]},
    "step": LINEAR | {"kind": "step"},
    "log_odds": {"kind": "log_odds", "knots": [-3, -0.5, 2], "values": [-4, 0.3, 1]},
    "steep_log_odds": {"kind": "log_odds", "knots": [-3, 2], "values": [-900, 900]},
    "extended_linear": LINEAR | {"kind": "extended_linear"},
    "hermite": HERMITE,
    "average": {"kind": "average", "maps": [LINEAR, BETA, HERMITE]},
    "odds_ratio": {"kind": "odds_ratio", "ratio": 0.07, "map": HERMITE},
}
COSTS = {"cost_fp": 3, "cost_fn": 7, "cost_tp": 0, "cost_tn": 0}
BY_ROW = {"cost_fp": "fee", "cost_fn": "amount", "cost_tp": 0.5, "cost_tn": -0.25}
POLICIES = ["probability", "score", "gain", "markup", "never", "always", "actions", "none"]
#: In the comparisons with R and SQL, an action's place here stands for it.
NAMES = ["it's fine", "NA", "=1); DROP TABLE t; -- é"]
ENTRIES = {
    "gain": BY_ROW,
    "markup": BY_ROW | {"version": 4},
    "none": dict.fromkeys(COSTS) | {"version": 3},
    "actions": dict.fromkeys(COSTS)
    | {"version": 3, "costs": {name: {"0": i, "1": -(i**0.5)} for i, name in enumerate(NAMES)}},
}


def part(record, policy="probability", group=None):
    """Its threshold is met exactly by some rows, unless the map takes logarithms."""
    is_exact = not any(kind in json.dumps(record) for kind in ("logistic", "beta", "log_odds"))
    p = float(map_from_record(record)(np.array([0.55]))[0]) if is_exact else 0.4321
    thresholds = {"probability": p, "score": 0.55, "gain": p * (8 - 0.5) - (1 - p) * (2 + 0.25)}
    kind = policy if policy in thresholds else "probability"
    rule = {"kind": kind, "threshold": thresholds.get(policy, policy)}
    if policy == "markup":
        rule = {"kind": "gain", "threshold": 0, "markup": 2.7}
    if policy in ("actions", "none"):
        rule = {"kind": policy, "actions": NAMES, "cuts": [p / 2.1 if p else 0, p]}
    return {"group": group, "policy": rule, "map": record}


def rule_of(path, parts, **entries):
    content = {"format": "calibridge-rule", "version": 2, "method": "isotonic", "score": "p"}
    content |= {"group": None, "event": 1, **COSTS, "parts": parts, **entries}
    path.write_text(json.dumps(content))
    return cb.load_rule(path)


def write_every_rule(folder):
    """Each map under each policy: alone, and as one group of a rule with a pooled part."""
    for policy in POLICIES:
        costs = ENTRIES.get(policy, COSTS)
        for name, record in MAPS.items():
            rule_of(folder / f"{name}-{policy}.json", [part(record, policy)], **costs)
        parts = [part(record, policy, name) for name, record in MAPS.items()]
        parts.append(part(LINEAR, policy))
        rule_of(folder / f"grouped-{policy}.json", parts, group="kind", **costs)
    rule_of(folder / "constant-gain.json", [part(LINEAR, "gain")])
    rule_of(folder / "no-costs.json", [part(LINEAR, "score")], **dict.fromkeys(COSTS))


def probing_rows(labels, more=()):
    """For each label: the ends, each knot, their nearest neighbours, and random scores."""
    draw = np.random.default_rng(0)
    edges = np.array([0, 1e-300, 1e-16, 1e-6, 0.25, 0.5, 0.75, 1 - 1e-6, 1, *KNOTS, *more])
    scores = np.r_[edges, np.nextafter(edges, 0), np.nextafter(edges, 1), draw.random(60)]
    scores, kind = np.repeat(scores, len(labels)), np.tile(labels, len(scores))
    amount = np.where(scores == 0.55, 8, draw.uniform(1, 20, len(scores)))
    fee = np.where(scores == 0.55, 2, draw.integers(1, 5, len(scores)))
    return {"p": scores, "kind": kind, "amount": amount, "fee": fee}


def in_python(rule, rows, **options):
    """Probabilities and any decisions, as numbers."""
    if rule.group:
        options["group"] = rows[rule.group]
    costs = {name: rows[of] for name in COSTS if isinstance(of := getattr(rule, name), str)}
    scores = rows[rule.score]
    if rule.frames()["parts"].policy[0] == "none":
        return (rule.predict(scores, **options),)
    decisions = rule.decide(scores, **options, **costs)
    return rule.predict(scores, **options), [
        *map(NAMES.index, decisions)
    ] if rule.costs else decisions
