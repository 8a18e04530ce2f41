"""A billion rows on two Dask workers, with and without a killed one: python -m benchmarks.billion

Each part is generated when it is needed. It has sampling weights, 20 groups, two years of dates and
five features, of which one has a fault.
"""

import argparse
import os
import signal
import threading
import time
import warnings
from functools import partial

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from distributed import Client, LocalCluster, get_task_stream
from scipy.special import expit

import calibridge as cb
from benchmarks.timing import cpu_seconds

_PART_ROWS = 1_000_000
#: The mean log-odds, and the share of the non-events that is kept.
KINDS = {"rare, downsampled": (-6.0, 0.05), "common, uneven weights": (-1.5, None)}
_ASKED = {"outcome": "y", "score": "p", "sampling_weight": "w", "group": "region", "date": "day"}
_FEATURES = ["amount", "age", "hour", "device", "x"]


def part(seed: int, kind: str) -> pd.DataFrame:
    draw, (mean, kept), rows = np.random.default_rng(seed), KINDS[kind], _PART_ROWS
    z, age = draw.normal(mean, 1.2, rows), draw.integers(18, 90, rows, np.int8)
    y = draw.random(rows) < expit(z + 0.02 * (age > 80) - np.log(kept or 1))
    region, device = (
        pd.Categorical.from_codes(
            draw.integers(count, size=rows), [f"{i:02}" for i in range(count)]
        )
        for count in (20, 12)
    )
    table = {"y": y, "p": expit(z), "age": age, "region": region, "device": device}
    table["w"] = np.where(y, 1, 1 / kept) if kept else draw.uniform(1, 10, rows)
    table["day"] = np.datetime64("2024-01-01", "s") + draw.integers(730, size=rows).astype("m8[D]")
    table |= {"amount": draw.lognormal(3, 1, rows), "hour": draw.integers(24, size=rows)}
    return pd.DataFrame(table | {"x": draw.standard_normal(rows, np.float32)}, copy=False)


def run(kind: str, parts: int, kill_after: float | None) -> tuple[cb.Diagnosis, float]:
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, memory_limit=None, **local) as cluster, Client(cluster):
        frame = dd.from_map(partial(part, kind=kind), range(parts), meta=part(0, kind)[:0])
        sizes, is_done, start = [], threading.Event(), time.perf_counter()

        def watch() -> None:
            victim = cluster.workers[0].pid if kill_after else None
            while not is_done.wait(0.2):
                if victim and time.perf_counter() - start > kill_after:
                    victim = os.kill(victim, signal.SIGKILL)
                    print("Killed a worker.")
                    time.sleep(1)
                pids = [own.pid for own in cluster.workers.values() if own.pid]
                sizes.append(max(psutil.Process(pid).memory_info().rss for pid in pids) / 1e6)

        (watcher := threading.Thread(target=watch)).start()
        own = time.thread_time()
        with get_task_stream() as tasks:
            found = cb.diagnose(frame, **_ASKED, feature=_FEATURES, margin=0.01)
        own, wall = time.thread_time() - own, time.perf_counter() - start
        is_done.set()
        watcher.join()
    spent = pd.Series(
        [sum(s["stop"] - s["start"] for s in task["startstops"]) for task in tasks.data],
        [dask.utils.key_split(task["key"]) for task in tasks.data],
    )
    print(f"{wall:.0f} s on the clock, with {own:.1f} s of the caller's own work.")
    print("Seconds in tasks:", spent.groupby(level=0).sum().round(1).to_dict())
    print("A worker's most MB, by quarter:", [round(q.max()) for q in np.array_split(sizes, 4)])
    return found, wall


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=float, default=1e9)
    parser.add_argument("--kind", choices=KINDS, nargs="+", default=list(KINDS))
    asked = parser.parse_args()
    warnings.simplefilter("ignore", cb.CalibrationWarning)
    dask.config.set({"dataframe.convert-string": False})
    for kind in asked.kind:
        print(f"{kind}: a part takes {cpu_seconds(partial(part, 0, kind)):.2f} s to generate.")
        whole, wall = run(kind, parts := int(asked.rows) // _PART_ROWS, None)
        print(whole.features[["segment", "holm_p", "rows"]].to_string(), flush=True)
        killed, _ = run(kind, parts, wall / 3)
        for name, table in whole.frames().items():
            pd.testing.assert_frame_equal(killed.frames()[name], table, check_exact=True)
        print("Every table is the same to the last bit.", flush=True)


if __name__ == "__main__":
    main()
