"""The contest's advice on rows that it never saw: python -m benchmarks.advice

Reads the data sets of `benchmarks.shrinkage`, and so needs the same R packages.
"""

import itertools
import warnings

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.preprocessing import StandardScaler

import calibridge as cb
from benchmarks.real_data import data_set
from benchmarks.shrinkage import LEARNERS, NAMES

#: Each data set and learner gets a contest of each: its rows, and its cost ratio.
CONTESTS = [(500, 0.2), (1000, 1), (2000, 0.1), (2000, 3)]


def scored(table: pd.DataFrame, learner: object) -> pd.DataFrame:
    """The shuffled rows that the learner was not trained on."""
    table = table.sample(frac=1, random_state=0)
    features = pd.get_dummies(table.drop(columns="event"), dtype=float).fillna(0)
    x, y = StandardScaler().fit_transform(features), table.event.to_numpy()
    trained = min(len(y) // 4, 3000)
    model = clone(learner)
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    model.fit(x[:trained], y[:trained])
    return pd.DataFrame({"y": y[trained:], "p": model.predict_proba(x[trained:])[:, 1]})


def one_contest(rows: pd.DataFrame, size: int, ratio: float) -> dict[str, object]:
    rows = rows.sample(frac=1, random_state=size + int(10 * ratio))
    seen, unseen = rows[:size], rows[size:]
    named = {"outcome": "y", "score": "p"}
    result = cb.run_contest(seen, **named, cost_ratio=ratio, size=size // 2, n_jobs=1)
    default = cb.fit_rule(seen, **named, cost_fp=ratio, cost_fn=1)
    (cost, brier), (default_cost, default_brier) = (
        (
            np.where(rule.decide(unseen.p), ratio * ~unseen.y, unseen.y).mean(),
            np.mean((rule.predict(unseen.p) - unseen.y) ** 2),
        )
        for rule in (result.rule, default)
    )
    return {
        "advised": result.recommendation.rule,
        "cheapest": result.recommendation.cheapest,
        "cost": 1.0 if cost == default_cost else cost / default_cost,
        "brier": brier / default_brier,
    }


def main() -> None:
    warnings.simplefilter("ignore")
    found = []
    sets = {name: data_set(name) for name in NAMES}
    for (data, table), (name, learner) in itertools.product(sets.items(), LEARNERS.items()):
        rows = scored(table, learner)
        found += [
            {"data": data, "learner": name, "rows": size, "ratio": ratio}
            | one_contest(rows, size, ratio)
            for size, ratio in CONTESTS
        ]
    contests = pd.DataFrame(found)
    print(contests[contests.advised != "shrinkage_tstar"].round(4).to_string(index=False))
    print(f"\n{len(contests)} contests; {contests.cheapest.nunique()} rules were ever cheapest.")
    print("The advised rule over the default, on unseen rows:")
    print(contests[["cost", "brier"]].agg(["mean", "max"]).round(4).to_string())


if __name__ == "__main__":
    main()
