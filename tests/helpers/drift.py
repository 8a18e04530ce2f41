import numpy as np
import pandas as pd

import calibridge as cb
from benchmarks.drift import months


def watched(table, **options):
    options |= {name: name for name in ("cluster", "sampling_weight") if name in table}
    return cb.diagnose(table, outcome="y", date="day", metrics="brier", **{"score": "p"} | options)


def dated(design, change):
    table = months(np.random.default_rng(0), design, change)
    return table.assign(day=pd.date_range("2024-01-01", periods=24, freq="MS")[table.month])
