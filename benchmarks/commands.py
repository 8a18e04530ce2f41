"""Whole commands, each against a yardstick from the same run: python -m benchmarks.commands"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import calibridge as cb
from benchmarks.speed import draw
from benchmarks.timing import Usage, cpu_seconds, run_python

READ = {
    "csv": "read_csv('big.csv', engine='pyarrow', usecols=",
    "parquet": "read_parquet('big.parquet', columns=",
}
# Runs the command with one worker, and adds up the CPU time spent inside models' fit and predict.
FITTING_SHARE = """
import pathlib, time
from calibridge._cli import main
from calibridge._findings.contest import training
fit, spent = training._fit, []
def timed(*task):
    start = time.process_time()
    scores = fit(*task)
    spent.append(time.process_time() - start)
    return scores
training._fit = timed
main("contest --jobs 1 --out one".split(), standalone_mode=False)
pathlib.Path("fitting").write_text(str(sum(spent)))
"""
ON_ONE_THREAD = """
import os, runpy
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
runpy.run_module("calibridge", run_name="__main__")
"""
# Stops where the fitting or the costing of rules would begin.
PREPARATION = """
import sys, calibridge
calibridge.run_contest(
    "seeds.parquet", outcome="y", seeds=int(sys.argv[1]), score=sys.argv[2] or (), cost_ratio=2,
    progress=lambda items, total, desc: items if desc == "Splits" else sys.exit(),
)
"""


def command(folder: Path, line: str) -> Usage:
    return run_python(folder, "-m", "calibridge", *line.split())


def files(folder: Path) -> None:
    y, s, _ = draw(10**7)
    table = pd.DataFrame({"id": np.arange(len(y)), "y": y, "p": s})
    table.to_parquet(folder / "big.parquet")
    for name, rows in [("big", 10**7), ("small", 2 * 10**6)]:
        csv.write_csv(pa.table(table[:rows]), folder / f"{name}.csv")
    suite = []
    for _ in range(3):
        start = time.perf_counter()
        cb.calibration_metrics(y, s)
        suite.append(time.perf_counter() - start)
    for kind, call in READ.items():
        script = f"import pandas; pandas.{call}['y', 'p'])"
        reading = min(run_python(folder, "-c", script).wall for _ in range(3))
        spent = min(
            command(folder, f"metrics big.{kind} --outcome y --score p").wall for _ in range(3)
        )
        print(
            f"metrics, 1e7 rows of {kind}: {spent:.2f} s; the suite {min(suite):.2f} s; a process "
            f"that reads with pandas {reading:.2f} s; (ours - suite) / pandas "
            f"{(spent - min(suite)) / reading:.2f}"
        )
    rule = cb.fit_rule(table[:5000], outcome="y", score="p", cost_fp=1, cost_fn=1)
    cb.save_rule(rule, folder / "rule.json")
    small, big = (
        command(folder, f"apply rule.json {n}.csv --out out.csv") for n in ("small", "big")
    )
    print(
        f"apply: {small.megabytes:.0f} MB at 2e6 rows; "
        f"{big.megabytes:.0f} MB and {big.wall:.1f} s at 1e7"
    )


def simulation(folder: Path) -> None:
    scores, runs, sorts = np.random.default_rng(0).random(10**6), [], []
    for replications in (20, 200) * 2:
        runs.append(command(folder, f"simulate --jobs 1 --replications {replications}"))
        sorts += [cpu_seconds(scores.argsort, budget=0) for _ in range(20)]
    few, all_ = (min(runs[i::2], key=lambda run: run.cpu) for i in (0, 1))
    sort = float(np.median(sorts))
    each = (all_.cpu - few.cpu) / (10 * (200 - 20))
    print(
        f"simulate: {1000 * each:.1f} ms a further replication, {each / sort:.2f} argsorts of "
        f"{1000 * sort:.0f} ms; "
        f"in all {all_.wall:.0f} s on one core, and {all_.megabytes:.0f} MB"
    )


def contest(folder: Path) -> None:
    one = run_python(folder, "-c", FITTING_SHARE)
    two = command(folder, "contest --jobs 2 --out two")
    again = command(folder, "contest --jobs 2 --out two --cost-ratio 3 --cost-ratio 0.5")
    fitting = float((folder / "fitting").read_text())
    print(
        f"contest: {one.wall:.0f} s on one core, {1 - fitting / one.cpu:.1%} of it not fitting; "
        f"{one.wall / two.wall:.2f} times faster on two; new ratios take {again.wall:.1f} s, "
        f"{again.wall / two.wall:.3f} of that"
    )


def scored_contest(folder: Path) -> None:
    line = "contest scored.csv --out scored --outcome y --score p --jobs 1"
    line += "".join(f" --cost-ratio {ratio}" for ratio in (10, 1, 2, 5, 20))
    for kind in ("continuous", "rare events", "tied"):
        y, s, _ = draw(250_000, kind)
        pd.DataFrame({"y": y, "p": s}).to_csv(folder / "scored.csv", index=False)
        spent = run_python(folder, "-c", ON_ONE_THREAD, *line.split()).cpu
        print(f"contest --score, 250,000 rows, {kind}: {spent:.1f} s", flush=True)


def many_groups(folder: Path) -> None:
    y, s, _ = draw(50_000)
    uniform = np.random.default_rng(0).random(len(y))
    table = pd.DataFrame({"y": y, "p": s, "even": uniform, "skewed": uniform**4})
    table[["even", "skewed"]] = (1000 * table[["even", "skewed"]]).astype(int)
    table.to_csv(folder / "groups.csv", index=False)
    line = "metrics groups.csv --outcome y --score p --metric brier"
    bare, even, skewed = (
        min(command(folder, line + more).cpu for _ in range(2))
        for more in ("", " --group even", " --group skewed")
    )
    print(
        f"metrics, 50,000 rows: {bare:.1f} s; in 1,000 groups {even / bare:.2f} times that, "
        f"or {skewed / bare:.2f} if their sizes are skewed"
    )


def many_seeds(folder: Path) -> None:
    y, s, _ = draw(200_000)
    pd.DataFrame({"y": y, "p": s}).to_parquet(folder / "seeds.parquet")
    for kind, score, seeds in [("existing scores", "p", 1000), ("training", "", 100)]:
        few, many = (run_python(folder, "-c", PREPARATION, n, score) for n in (15, seeds))
        print(
            f"contest, 200,000 rows, {kind}: {many.megabytes:.0f} MB and {many.cpu:.1f} s to "
            f"prepare {seeds:,} seeds, {many.megabytes / few.megabytes:.2f} times the "
            "memory of 15"
        )


def main() -> None:
    parts = {
        "files": files,
        "simulation": simulation,
        "contest": contest,
        "scores": scored_contest,
        "groups": many_groups,
        "seeds": many_seeds,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as folder:
        for name in [only] if only else parts:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
