"""How often the limits of regret hold, and its gate is right: python -m benchmarks.regret"""

import argparse
from functools import cache

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special

from benchmarks.designs import COMMON, DESIGNS, LOW, followed_up, normal_scores, population
from benchmarks.gate import diagnosis, rate
from calibridge._cautions import collect_cautions
from calibridge._decisions.costs import Costs
from calibridge._decisions.regret import Regret
from calibridge._findings.regret import figures
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._tables.design_columns import DesignColumns
from calibridge._tables.selection import select_columns

#: The true event rate at each score.
TRUTHS = {
    "right": lambda p: p,
    "low": lambda p: special.expit(special.logit(p) + 0.7),
    "high": lambda p: special.expit(special.logit(p) - 1.2),
    "extreme": lambda p: special.expit(0.5 * special.logit(p)),
    "step": lambda p: np.where(p > 0.25, 0.7, 0.03),
}
#: What a miss costs, when a false alarm costs 1.
MISSES = (0.01, 0.1, 1, 10, 100)
#: The sd of the log of each row's cost of a miss; that of a false alarm is half as large.
SPREADS = (0, 1, 2)
#: Where the limits are weakest, or the costs most skewed.
HARD = [("extreme", 100, 0), ("step", 0.1, 0), ("right", 10, 1), ("high", 0.01, 2), ("low", 10, 2)]
LIMITS = ["lower", "upper", "share_lower", "share_upper"]


def _independent(rows, shape):
    def design(draw, curve):
        p = special.expit(draw.normal(*shape, rows))
        return {"y": draw.random(rows) < curve(p), "p": p}, {}

    return design


def stops_short(draw, curve):
    """One hospital in ten follows nobody beyond half of the horizon."""
    p, hospital = special.expit(draw.normal(*COMMON, 5000)), draw.integers(10, size=5000)
    table, options = followed_up(draw, p, curve(p), np.full(5000, 0.3))
    is_cut = (hospital == 0) & (table["t"] > 0.5)
    table |= {"y": table["y"] * ~is_cut, "t": np.where(is_cut, 0.5, table["t"]), "g": hospital}
    return table, options | {"group": "g"}


SIZES = {f"{rows}": _independent(rows, LOW) for rows in (200, 2000, 20_000, 200_000)}
CASES = SIZES | DESIGNS | {"stops_short": stops_short}


def _costs(draw, rows, miss, spread):
    if not spread:
        return 1.0, miss
    return draw.lognormal(0, spread / 2, rows), miss * draw.lognormal(0, spread, rows)


def expected_costs(case, truth, miss, spread, rows):
    """Its scores, each row's prices, and what acting on it is expected to gain."""
    p = normal_scores(LOW) if case in SIZES else population(case)
    p = np.resize(p, len(p) * (rows // len(p))) if spread else p
    alarm, missed = _costs(np.random.default_rng(1), len(p), miss, spread)
    risk = TRUTHS[truth](p)
    return p, alarm, missed, risk, risk * missed - (1 - risk) * alarm


def _edge(p, alarm, missed):
    return p * missed / ((1 - p) * alarm + 1e-300) * (1 + 1e-12)


@cache
def true_regret(*setting):
    """And the cost at face value, by trying every cut-off on a population's expected costs."""
    p, alarm, missed, risk, gain = expected_costs(*setting, 2_000_000)
    edge = _edge(p, alarm, missed)
    by_value = np.bincount(np.unique(-edge, return_inverse=True)[1], gain)
    at_face_value = gain[edge >= 1].sum()
    regret = max(max(by_value.cumsum().max(), 0) - at_face_value, 0)
    return regret / len(p), (np.sum(risk * missed) - at_face_value) / len(p)


def priced(case, truth, miss, spread, seed):
    draw = np.random.default_rng([51, seed])
    table, options = CASES[case](draw, TRUTHS[truth])
    alarm, missed = _costs(draw, len(table["p"]), miss, spread)
    if not spread:
        return table, options | {"cost_fp": alarm, "cost_fn": missed}
    return table | {"fp": alarm, "fn": missed}, options | {"cost_fp": "fp", "cost_fn": "fn"}


def measured(case, truth, miss, spread, seed):
    """The first row of a diagnosis's `regret`, without the time that its other tables take; and
    the smooth curve.
    """
    table, options = priced(case, truth, miss, spread, seed)
    costs = Costs(*(table.get(cost, cost) for cost in map(options.pop, ("cost_fp", "cost_fn"))))
    group = options.pop("group", None)
    with collect_cautions():
        design = DesignColumns.checked(**options)
        rows = select_columns(
            table, outcome="y", scores=["p"], design=design, group=[group] if group else []
        ).rows("p")
        sample = Sample(rows, MetricOptions())
        return figures(Regret(sample, costs)), sample.smooth


def recalibrating_holds(*setting, sets, first=0):
    """How often each limit holds for what that set's own curve would save in the population.

    A low rate is measured afresh, as in `settled_coverage`.
    """
    p, *prices, _, gain = expected_costs(*setting, 200_000)
    held, at_face_value = [], np.mean(gain * (_edge(p, *prices) >= 1))
    for found, curve in (measured(*setting, seed) for seed in range(first, first + sets)):
        saved = max(np.mean(gain * (_edge(curve.at(p), *prices) >= 1)) - at_face_value, 0)
        held.append([found["recalibrating_lower"] <= saved, saved <= found["recalibrating_upper"]])
    is_low = not first and np.mean(held, axis=0).min() < 0.92
    return recalibrating_holds(*setting, sets=6 * sets, first=sets) if is_low else np.mean(held, 0)


def _figures(*setting):
    return measured(*setting)[0]


def coverage(case, truth, miss, spread, sets, jobs=1, first=0):
    """How often each limit holds; and the mean estimate and the truth, as shares of the cost."""
    regret, cost = true_regret(case, truth, miss, spread)
    work = (delayed(_figures)(case, truth, miss, spread, first + i) for i in range(sets))
    found, slack = pd.DataFrame(Parallel(jobs)(work)), 1e-9 * cost
    return {
        "lower": np.mean(found["lower"] <= regret + slack),
        "upper": np.mean(found["upper"] >= regret - slack),
        "share_lower": np.mean(found["share_lower"] <= regret / cost + 1e-9),
        "share_upper": np.mean(found["share_upper"] >= regret / cost - 1e-9),
        "estimate": found["regret"].mean() / cost,
        "truth": regret / cost,
    }


def settled_coverage(*setting, sets, jobs):
    """The least of many noisy rates is low by luck, so a low one is measured afresh, and finely."""
    found = coverage(*setting, sets, jobs)
    is_low = min(found[name] for name in LIMITS) < 0.935
    return coverage(*setting, 6 * sets, jobs, sets) if is_low else found


def right_model_passes(rows, miss, spread, seed):
    """With 10% events."""
    draw = np.random.default_rng([52, seed])
    table, _ = _independent(rows, (-2.7, 1.2))(draw, TRUTHS["right"])
    table |= dict(zip(["fp", "fn"], _costs(draw, rows, miss, spread), strict=True))
    costs = {"cost_fp": "fp", "cost_fn": "fn"} if spread else {"cost_fp": 1, "cost_fn": miss}
    return diagnosis(pd.DataFrame(table), costs | {"max_regret": 0.05}).passed


def objects_to_a_part(case, seed):
    """To a model whose regret is just what is allowed, in three groups and twelve months."""
    table, options = priced(case, "low", 4, 0, seed)
    draw, rows = np.random.default_rng([53, seed]), len(table["p"])
    table["g"] = draw.integers(3, size=rows)
    table["d"] = np.datetime64("2024-01") + draw.integers(12, size=rows).astype("timedelta64[M]")
    regret, cost = true_regret(case, "low", 4, 0)
    options |= {"group": "g", "date": None if "t" in table else "d"}
    found = diagnosis(table, options | {"max_regret": max(regret / cost, 1e-6)})
    return (found.objections["part"] != "(all)").any()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=100, help="data sets for each figure")
    parser.add_argument("--case", nargs="*", default=list(CASES), choices=CASES)
    parser.add_argument("--jobs", type=int, default=-1)
    given = vars(parser.parse_args())
    cases = given.pop("case")
    for rows in (5000, 10_000, 20_000) * (len(cases) == len(CASES)):
        for miss, spread in [(1, 0), (10, 0), (10, 1)]:
            passes = rate(right_model_passes, rows, miss, spread, **given)
            print(
                f"{rows:,} rows, a miss of {miss} (sd {spread}): a right model passes {passes:.1%}"
            )
    print("Per cent: each limit's least coverage over truths, ratios and costs by row")
    for case in cases:
        settings = [(t, miss, spread) for t in TRUTHS for miss in MISSES for spread in SPREADS]
        found = pd.DataFrame([settled_coverage(case, *setting, **given) for setting in settings])
        least = (100 * found[LIMITS].min()).round(1).to_dict()
        of_curves = np.min([recalibrating_holds(case, *hard, sets=100) for hard in HARD], axis=0)
        objected = rate(objects_to_a_part, case, **given)
        print(f"{case:14} {least} and of recalibrating {100 * of_curves}")
        print(f"{'':14} false objections to a part: {objected:.1%}", flush=True)


if __name__ == "__main__":
    main()
