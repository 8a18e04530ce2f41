"""Shrinkage against the study's rules and other packages: python -m benchmarks.shrinkage

Needs R with the packages modeldata, mlbench and kernlab, from which it reads most of the data.
The optional peers are the Python packages probmetrics, splinecalib and venn-abers.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import calibridge as cb
from benchmarks import shrinkage_peers
from benchmarks.real_data import data_set

#: None of these was used in choosing the prior.
NAMES = ["mlc_churn", "stackoverflow", "ticdata", "LetterRecognition", "Shuttle", "randhie"]
STUDY_RULES = [
    *("fixed_half", "raw_tstar", "isotonic_tstar"),
    *("platt_tstar", "empirical_raw", "isotonic_empirical"),
]
RATIOS, SIZES = [0.1, 0.2, 0.5, 1, 2, 5, 10], [100, 250, 920]
LEARNERS = {
    "logistic": LogisticRegression(solver="newton-cholesky"),
    "class-weighted": LogisticRegression(solver="newton-cholesky", class_weight="balanced"),
    "naive Bayes": GaussianNB(),
    "forest": RandomForestClassifier(60, min_samples_leaf=2),
    "boosting": HistGradientBoostingClassifier(max_iter=60),
}


def geometric_means(cells: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    return np.exp(
        np.log(cells.cost / cells.oracle).groupby([cells[k] for k in ["rule", *by]]).mean()
    ).unstack(0)


def against_the_study(sets: dict[str, pd.DataFrame]) -> None:
    summaries = []
    for name, table in sets.items():
        print(f"{name}: {len(table):,} rows, {table.event.mean():.1%} events", flush=True)
        options = {"estimators": LEARNERS, "cost_ratio": RATIOS, "size": SIZES, "seeds": 10}
        summaries.append(
            cb.run_contest(table, outcome="event", **options).summary.assign(data=name)
        )
    cells = pd.concat(summaries, ignore_index=True).query("family != '(pooled)'")
    assert cells.cost.notna().all()
    # A ratio to a cost of zero is undefined.
    print(f"Left out, as the oracle costs nothing: {(cells.oracle == 0).sum()} cells")
    cells = cells[cells.oracle > 0]
    print(geometric_means(cells, ["size"]).T.round(3).to_string())
    for by in ("family", "data", "cost_ratio"):
        means = geometric_means(cells, [by, "size"])
        rivals = means[STUDY_RULES]
        table = pd.DataFrame(
            {
                "shrinkage": means.shrinkage_tstar,
                "best": rivals.min(axis=1),
                "by": rivals.idxmin(axis=1),
            }
        )
        print(f"\nWhere shrinkage loses, by {by}")
        print(table[table.shrinkage > table.best].round(3).to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["study", "peers"], help="run one of the two parts")
    parser.add_argument("--splits", type=int, default=4, help="for the peers (default: 4)")
    args = parser.parse_args()
    if args.splits < 2:
        parser.error("a standard error needs --splits of at least 2")
    warnings.simplefilter("ignore")
    sets = {name: data_set(name) for name in NAMES}
    if args.only != "peers":
        against_the_study(sets)
    if args.only != "study":
        shrinkage_peers.compare(sets, LEARNERS, ratios=RATIOS, sizes=SIZES, splits=args.splits)


if __name__ == "__main__":
    main()
