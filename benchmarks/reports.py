"""The CPU time of a diagnosis and of its report, on one thread: python -m benchmarks.reports"""

import argparse
import os
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from threadpoolctl import threadpool_limits

import calibridge as cb
from benchmarks.designs import RARE, followed_up
from benchmarks.timing import CHECKOUT, cpu_seconds, peak_bytes, release_folder, run_python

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


def whole_report(kind: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, release_folder() as release:
        table, page = Path(folder, "scores.csv"), Path(folder, "report.html")
        scored(kind, 6000).to_csv(table, index=False)
        command = ["-m", "calibridge", "metrics", table, "--report", page, "--outcome", "y"]
        command += ["--score", "p", "--score", "q", "--group", "group"]
        now, then = (run_python(source, *command).cpu for source in (CHECKOUT, release))
    return {"report, s": now, "the release's report over ours": then / now}


def censored(kind: str) -> dict[str, float]:
    """Whole commands on a million rows, over those of the release that had Kaplan-Meier alone."""
    found, p = {}, scored(kind, 10**6).p.to_numpy()
    commands = {"metrics": ["--format", "csv"], "fit": ["--cost-fp", 1, "--cost-fn", 3, "--out"]}
    with tempfile.TemporaryDirectory() as folder, release_folder("05872f5") as release:
        table = Path(folder, "scores.parquet")
        commands["fit"].append(Path(folder, "rule.json"))
        for loss, steepness in [("unrelated", 0), ("rising", 0.7)]:
            hazard = 0.5 * np.exp(steepness * (logit(p) - logit(p).mean()))
            pd.DataFrame(followed_up(np.random.default_rng(1), p, p, hazard)[0]).to_parquet(table)
            for name, flags in commands.items():
                command = ["-m", "calibridge", name, table, "--outcome", "y", "--score", "p"]
                command += ["--follow-up", "t", "--horizon", 1, *flags]
                now, then = (run_python(source, *command).cpu for source in (CHECKOUT, release))
                found[f"{name}, {loss} loss"] = now / then
    return found


def main() -> None:
    parts = {"tables": large_tables, "report": whole_report, "censored": censored}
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
