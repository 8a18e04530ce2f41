"""A streamed diagnosis against reading its two columns: python -m benchmarks.streaming [ROWS]"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from benchmarks.timing import run_python

_GROUP_ROWS = 1_000_000
_SHAPES = {"Beta(2, 3)": (2, 3), "rare events": (0.5, 50)}
_READ = "import pyarrow.parquet as pq; pq.read_table('rows.parquet', columns=['y', 'p'])"
_DIAGNOSE = "-m calibridge metrics rows.parquet --outcome y --score p --stream"


def write(path: Path, rows: int, shape: tuple[float, float]) -> None:
    generator = np.random.default_rng(0)
    with ParquetWriter(path, pa.schema({"y": pa.int8(), "p": pa.float64()})) as file:
        for _ in range(rows // _GROUP_ROWS):
            p = generator.beta(*shape, _GROUP_ROWS)
            file.write(pa.table({"y": (generator.random(len(p)) < p).astype(np.int8), "p": p}))


def main(rows: int = 10**8) -> None:
    with tempfile.TemporaryDirectory() as name:
        for kind, shape in _SHAPES.items():
            write((folder := Path(name)) / "rows.parquet", rows, shape)
            read, streamed = run_python(folder, "-c", _READ), run_python(folder, *_DIAGNOSE.split())
            print(
                f"{rows:,} rows, {kind}: {streamed.megabytes:.0f} MB (target 600); "
                f"{streamed.cpu / read.cpu:.1f} times the CPU time of reading (target 5), "
                f"{streamed.cpu:.1f} s against {read.cpu:.1f} s; "
                f"{streamed.wall / read.wall:.1f} times on the clock"
            )


if __name__ == "__main__":
    main(*(int(float(rows)) for rows in sys.argv[1:]))
