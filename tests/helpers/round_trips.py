import csv

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet as pq
from pyarrow import feather

import calibridge as cb
from tests.reference import FOLDER

ODD = FOLDER / "odd_tables.rda"


def cells_of(path):
    """Read without calibridge."""
    if path.suffix in (".parquet", ".feather"):
        return (pq if path.suffix == ".parquet" else feather).read_table(path).to_pydict()
    if path.suffix == ".xlsx":
        names, *rows = openpyxl.load_workbook(path).active.values
    else:
        with path.open(newline="", encoding="utf_8") as file:
            names, *rows = csv.reader(file, delimiter="," if path.suffix == ".csv" else "\t")
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


def fitted_labels(data, **options):
    options |= {"outcome": "y", "score": "p", "group": "g", "method": "none"}
    return list(cb.fit_rule(data, cost_fp=1, cost_fn=1, **options).threshold)


def rows_for(labels):
    rows = 60 * len(labels)
    y = np.arange(rows) // len(labels) % 2
    return pd.DataFrame(
        {"y": y, "p": 0.3 + 0.4 * y, "g": pd.concat([pd.Series(labels)] * 60).array}
    )
