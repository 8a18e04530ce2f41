"""The CPU time of a diagnosis and of its report, on one thread: python -m benchmarks.reports"""

import argparse
import os
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

import calibridge as cb
from benchmarks.designs import RARE
from benchmarks.timing import cpu_seconds, peak_bytes, run_python

SCORES = {
    "Beta(2, 3)": lambda draw, rows: draw.beta(2, 3, rows),
    "rare events": lambda draw, rows: expit(draw.normal(*RARE, rows)),
}


def scored(kind: str, rows: int) -> pd.DataFrame:
    draw = np.random.default_rng(0)
    p = SCORES[kind](draw, rows)
    return pd.DataFrame({"y": (draw.random(rows) < p).astype(int), "p": p}).assign(
        q=p**1.2, group=draw.integers(8, size=rows), cluster=draw.integers(100_000, size=rows)
    )


def large_tables(kind: str) -> dict[str, float]:
    table = scored(kind, 10**6)
    diagnose = partial(cb.diagnose, outcome="y", score="p", n_resamples=500)
    works = {
        "1e6 rows": partial(diagnose, table),
        "100,000 clusters": partial(diagnose, table, cluster="cluster"),
        "two models": partial(diagnose, table, score=["p", "q"]),
        "compare_calibrators": partial(diagnose, table, compare_calibrators=True),
        "decision_curve": partial(cb.decision_curve, table.y, table.p),
    }
    argsort = cpu_seconds(table.p.to_numpy().argsort, 0.5)
    seconds = {name: cpu_seconds(work) for name, work in works.items()}
    found = {"argsort, ms": 1000 * argsort}
    found |= {f"{name}, argsorts": each / argsort for name, each in seconds.items()}
    found |= {f"{name}, peak MB": peak_bytes(work) / 1e6 for name, work in works.items()}
    larger = scored(kind, 10**7)
    whole = cpu_seconds(partial(diagnose, larger))
    estimates = cpu_seconds(partial(cb.calibration_metrics, larger.y, larger.p))
    return found | {
        "1e7 rows over 1e6": whole / seconds["1e6 rows"],
        "share of 1e7 in the estimates": estimates / whole,
    }


def added_by_costs(kind: str) -> dict[str, float]:
    """The differences are small, so the works take turns, and each counts its least time."""
    table, draw = scored(kind, 10**6), np.random.default_rng(1)
    table = table.assign(fp=draw.lognormal(0, 0.5, 10**6), fn=draw.lognormal(2, 1, 10**6))
    table = table.assign(tp=table.fp, tn=-table.fp)
    diagnose = partial(cb.diagnose, table, outcome="y", score="p")
    gated = partial(diagnose, max_regret=0.05)
    works = {
        "argsort": table.p.to_numpy().argsort,
        "plain": diagnose,
        "numbers": partial(gated, cost_fp=1, cost_fn=10),
        "two columns": partial(gated, cost_fp="fp", cost_fn="fn"),
        "four columns": partial(gated, cost_fp="fp", cost_fn="fn", cost_tp="tp", cost_tn="tn"),
    }
    turns = [{name: cpu_seconds(work, 0) for name, work in works.items()} for _ in range(25)]
    least = pd.DataFrame(turns).min()
    added = (least - least["plain"]) / least["argsort"]
    return added.iloc[2:].add_prefix("argsorts added by costs: ").to_dict()


def whole_report(kind: str) -> dict[str, float]:
    line = "metrics scores.csv --report report.html --outcome y --score p --score q --group group"
    with tempfile.TemporaryDirectory() as folder:
        scored(kind, 6000).to_csv(Path(folder, "scores.csv"), index=False)
        return {"report, s": run_python(Path(folder), "-m", "calibridge", *line.split()).cpu}


def main() -> None:
    parts = {"tables": large_tables, "costs": added_by_costs, "report": whole_report}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", nargs="+", default=list(parts), choices=parts)
    options = parser.parse_args()
    warnings.simplefilter("ignore", cb.CalibrationWarning)
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with threadpool_limits(1):
        for part in options.part:
            table = pd.DataFrame({kind: parts[part](kind) for kind in SCORES})
            print(table.to_string(float_format="{:.2f}".format), flush=True)


if __name__ == "__main__":
    main()
