"""How often constraints and a rule's intervals hold, and what costs by row save.

python -m benchmarks.constraints [--fits 200] [DESIGN ...]
"""

import argparse
import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import calibridge as cb

#: The mean log-odds, the rows drawn, and what `fit_rule` is told.
DESIGNS = {
    "independent": (-2.0, 1500, {}),
    "rare": (-5.7, 6000, {}),
    "clusters": (-2.0, 2000, {"cluster": "cluster"}),
    "weights": (-2.0, 6000, {"sampling_weight": "weight"}),
    "censored": (-2.0, 2000, {"follow_up": "time", "horizon": 1}),
    "prevalence": (-4.0, 20_000, {}),
    "groups": (-2.0, 3000, {"group": "site"}),
    "lost_by_group": (-2.5, 3000, {"group": "site", "follow_up": "time", "horizon": 1}),
    "shared": (-2.5, 3000, {"group": "site", "follow_up": "time", "horizon": 1}),
    "gain": (-2.0, 3000, {"cost_fp": 5, "cost_fn": "amount"}),
}
#: In these, one group has the higher risk.
UNEVEN = ("lost_by_group", "shared")
UNGROUPED = ("independent", "rare", "clusters", "weights", "censored")


def draw(design: str, size: int, generator: np.random.Generator) -> pd.DataFrame:
    """Overconfident scores. A cluster's 20 rows share part of their score and of their risk."""
    cluster = np.arange(size) // 20
    shared = generator.normal(size=(2, size // 20))[:, cluster] * (design == "clusters")
    signal = DESIGNS[design][0] + 1.6 * generator.normal(size=size) + shared[0]
    signal += 1.5 * (cluster % 2) * (design in UNEVEN)
    risk = expit(signal + shared[1])
    table = {"p": expit(1.3 * signal + 0.5), "risk": risk, "y": generator.random(size) < risk}
    amount = generator.lognormal(3, 1.2, size)
    return pd.DataFrame(table | {"cluster": cluster, "site": cluster % 2, "amount": amount})


def sample(design: str, generator: np.random.Generator) -> pd.DataFrame:
    rows = draw(design, DESIGNS[design][1], generator)
    chance = generator.random(len(rows))
    if design == "weights":
        rows["weight"] = np.where(rows.p > 0.15, 1.5, 8)
        return rows[chance < 1 / rows.weight]
    if "follow_up" in DESIGNS[design][2]:
        # The group at higher risk is lost five times as fast.
        mean_time = np.where(rows.site, 0.8, 4) if design in UNEVEN else 2
        event, loss = np.where(rows.y, chance, 2), generator.exponential(mean_time, len(rows))
        return rows.assign(time=np.minimum(event, loss), y=rows.y & (event <= loss))
    return rows[rows.y | (chance < 0.05)] if design == "prevalence" else rows


def truth(rule: cb.Rule, rows: pd.DataFrame) -> dict[str, float]:
    """From the true risks of new rows."""
    costs = {"cost_fn": rows.amount} if rule.cost_fn == "amount" else {}
    acts = rule.decide(rows.p, group=rows.site if rule.group else None, **costs)
    risk = rows.risk.to_numpy()
    found = {"recall": risk @ acts / risk.sum(), "rate": acts.mean()}
    found["precision"] = risk @ acts / max(acts.sum(), 1)
    if rule.cost_fp:
        missed = risk * np.asarray(costs.get("cost_fn", rule.cost_fn))
        found["cost"] = np.where(acts, rule.cost_fp * (1 - risk), missed).mean()
    return found


def holds(limits: dict[str, float], found: dict[str, float]) -> bool:
    return (
        found["recall"] >= limits.get("min_recall", 0)
        and found["precision"] >= limits.get("min_precision", 0)
        and found["rate"] <= limits.get("max_rate", 1)
    )


def constraints(design: str) -> list[dict[str, float]]:
    """Those that are tried under a design. The last is a rule with costs alone."""
    return [
        {"min_recall": 0.8},
        {"min_precision": {"rare": 0.04, "prevalence": 0.15}.get(design, 0.4)},
        {"max_rate": 0.1},
        {"min_recall": 0.5, "max_rate": 0.35},
        {},
    ]


def measure(design: str, limits: dict[str, float], fits: int, /, **given: Any) -> dict[str, float]:
    """Of the fits that gave a rule, the share that held and each interval's coverage."""
    generator = np.random.default_rng(1)
    new = draw(design, 200_000, generator)
    options = (limits or {"cost_fp": 1, "cost_fn": 9}) | DESIGNS[design][2] | given
    if design == "shared" and limits:
        options["limits"] = "shared"
    if design == "prevalence":
        options["prevalence"] = new.risk.mean()
    results = []
    for _ in range(fits):
        try:
            rule = cb.fit_rule(sample(design, generator), outcome="y", score="p", **options)
        except cb.InputError:
            continue
        found = truth(rule, new)
        parts = [found]
        if rule.group and options.get("limits") != "shared":
            parts = [truth(rule, rows) for _, rows in new.groupby("site")]
        stated = rule.frames().get("performance", pd.DataFrame())
        results.append(
            {"held": all(holds(limits, part) for part in parts)}
            | {
                row.measure: row.lower <= found[row.measure] <= row.upper
                for row in stated.itertuples()
                if row.measure in found
            }
        )
    return {"rules": len(results), **pd.DataFrame(results, dtype=float).mean()}


def fraud_saving() -> float:
    """The loss of the best constant cut-off, chosen with hindsight, over that of costs by row."""
    generator = np.random.default_rng(1)
    rows, new = (draw("rare", size, generator) for size in (50_000, 1_000_000))
    rule = cb.fit_rule(rows, outcome="y", score="p", cost_fp=5, cost_fn="amount")
    ranked = new.sort_values("p", ascending=False)
    missed = ranked.risk * ranked.amount
    constant = missed.mean() - (missed - 5 * (1 - ranked.risk)).cumsum().max() / len(new)
    return constant / truth(rule, new)["cost"]


def other_intervals(design: str, fits: int) -> dict[str, float]:
    """How often those of a map alone, and of a rule with three actions, hold the truth."""
    generator, results = np.random.default_rng(1), []
    new = draw(design, 200_000, generator)
    costs = {"approve": {0: 0, 1: 10}, "review": {0: 1, 1: 1}, "decline": {0: 4, 1: 0}}
    options = {"outcome": "y", "score": "p", "method": "platt"} | DESIGNS[design][2]
    for _ in range(fits):
        rows = sample(design, generator)
        alone, rule = cb.fit_rule(rows, **options), cb.fit_rule(rows, **options, costs=costs)
        p, decisions = alone.predict(new.p), rule.decide(new.p)
        brier, raw = (np.mean(new.risk * (1 - 2 * of) + of**2) for of in (p, new.p))
        true = {"brier": brier, "brier_change": brier - raw, "cost": 0}
        for action, cost in costs.items():
            true[f"share {action}"] = np.mean(taken := decisions == action)
            true["cost"] += np.mean(taken * (cost[0] + new.risk * (cost[1] - cost[0])))
        stated = pd.concat(of.frames()["performance"] for of in (alone, rule)).itertuples()
        own = [row for row in stated if row.measure in true]
        results.append({row.measure: row.lower <= true[row.measure] <= row.upper for row in own})
    return pd.DataFrame(results, dtype=float).mean().to_dict()


def sharing_costs() -> dict[str, float]:
    """The cost per row when 10% can be reviewed, and one site's scores miss its higher risk."""
    generator = np.random.default_rng(1)
    rows, new = (draw("shared", size, generator) for size in (20_000, 1_000_000))
    for table in (rows, new):
        table["p"] = expit(logit(table.p) - table.site)
    options = {"outcome": "y", "score": "p", "cost_fp": 1, "cost_fn": 9, "max_rate": 0.1}
    ways = {"no groups": {}} | {way: {"group": "site", "limits": way} for way in ("each", "shared")}
    return {
        way: truth(cb.fit_rule(rows, **options, **own), new)["cost"] for way, own in ways.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=list(DESIGNS))
    parser.add_argument("--fits", type=int, default=200)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", cb.CalibrationWarning)
    print(f"Fraud: the best constant cut-off loses {fraud_saving():.3f} times as much.")
    print("Cost per row under one capacity:", sharing_costs())
    for design in arguments.designs:
        if design in UNGROUPED:
            print(design, other_intervals(design, arguments.fits))
        for limits in constraints(design):
            found = measure(design, limits, arguments.fits)
            print(design, limits, *(f"{k} {v:.3g}" for k, v in found.items()), flush=True)


if __name__ == "__main__":
    main()
