"""The time for ten times the columns: python -m benchmarks.wide_tables"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import calibridge as cb
from benchmarks.timing import cpu_seconds


def main() -> None:
    table = pd.DataFrame(np.random.default_rng(0).random((200, 10_000)).round(4)).add_prefix("x")
    rows = {"y": [0, 1] * 100, "x0": np.linspace(0, 1, 200)}
    rule = cb.fit_rule(rows, outcome="y", score="x0", cost_fp=1, cost_fn=1, method="isotonic")
    with tempfile.TemporaryDirectory() as folder:
        for kind in ("csv", "parquet"):
            paths = {n: Path(folder, f"{n}.{kind}") for n in (1000, 10_000)}
            for n, path in paths.items():
                getattr(table.iloc[:, :n], f"to_{kind}")(path, index=False)
            apply = partial(cb.apply_rule, rule, out=Path(folder, f"out.{kind}"))
            for name, call in [("read_table", cb.read_table), ("apply", apply)]:
                few, many = (cpu_seconds(partial(call, path), budget=0) for path in paths.values())
                print(
                    f"{name}, {kind}: 10,000 columns take {many / few:.1f} times as long as 1,000"
                )


if __name__ == "__main__":
    main()
