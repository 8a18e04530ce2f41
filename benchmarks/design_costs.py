"""What each design adds to a diagnosis of a million rows: python -m benchmarks.design_costs

The works take turns, and each counts its least CPU time.
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import calibridge as cb
from benchmarks.features import features
from benchmarks.reports import SCORES, scored
from benchmarks.timing import cpu_seconds

ROWS, TURNS = 10**6, 4


def works(kind: str, **options: int) -> dict[str, partial]:
    table, draw = scored(kind, ROWS), np.random.default_rng(1)
    columns = features(draw, {"p": table["p"].to_numpy()})
    table = table.assign(w=draw.lognormal(3, 0.8, ROWS), group=draw.integers(20, size=ROWS))
    wide = table.assign(**columns, cluster=draw.integers(50_000, size=ROWS))
    plain = partial(cb.diagnose, outcome="y", score="p", **options)
    return {
        "plain": partial(plain, table[["y", "p"]]),
        "two models": partial(plain, table[["y", "p", "q"]], score=["p", "q"]),
        "100,000 clusters": partial(plain, table, cluster="cluster"),
        "sampling weights": partial(plain, table[["y", "p", "w"]], sampling_weight="w"),
        "20 groups, with a margin": partial(
            plain, table[["y", "p", "group"]], group="group", margin=0.02
        ),
        "20 features, 50,000 clusters": partial(plain, wide, feature=[*columns], cluster="cluster"),
    }


def ratios(kind: str, **options: int) -> pd.Series:
    own = works(kind, **options)
    turns = [{name: cpu_seconds(work, 0) for name, work in own.items()} for _ in range(TURNS)]
    least = pd.DataFrame(turns).min()
    return (
        (least / least["plain"]).rename({"plain": "plain, in seconds"}).replace(1, least["plain"])
    )


def main() -> None:
    warnings.simplefilter("ignore", cb.CalibrationWarning)
    with threadpool_limits(1):
        for resamples in 0, 500:
            print(f"With {resamples} resamples, as multiples of the plain diagnosis")
            table = pd.DataFrame({kind: ratios(kind, n_resamples=resamples) for kind in SCORES})
            print(table.round(2).to_string(), flush=True)


if __name__ == "__main__":
    main()
