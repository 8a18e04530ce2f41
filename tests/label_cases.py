"""Group labels in the forms that programs give them, for Python's tests and R's."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd

from tests.rule_cases import part, rule_of

SAME = {
    "2024-01-05": [
        "2024-01-05T00:00:00Z",
        "2024-01-05 00:00",
        date(2024, 1, 5),
        datetime(2024, 1, 5),
        np.datetime64("2024-01-05", "ns"),
    ],
    "2024-01-06": [pd.Timestamp("2024-01-06", tz="Asia/Tokyo"), "2024-01-06 00:00:00-0500"],
    "2024-01-05 09:30:00.25": [
        "2024-01-05T10:30:00.250+01:00",
        datetime(2024, 1, 5, 9, 30, 0, 250_000),
        pd.Timestamp("2024-01-05 10:30:00.25", tz="Europe/Paris"),
    ],
    "10:30:00": [time(10, 30), "10:30:00.000"],
    "30:00:00": [timedelta(hours=30), np.timedelta64(30 * 3600 * 10**9, "ns")],
    "2024-01": [pd.Period("2024-01")],
    "Genève": ["Gene\u0300ve", " Genève"],
    "100000": [100_000, 1e5, "100000.0", "1e+05", Decimal("100000.0")],
    "0.1": [0.1, np.float32(0.1)],
    "1e-05": [1e-5, "0.00001"],
    "TRUE": [True, "true"],
    "9007199254740993": [2**53 + 1],
}
DIFFERENT = [
    *("1", "01", "1.1", "1.10", "1E0", "a", "A", "2024-02-30", "2024-02-30 00:00:00"),
    *("2024-10-27 02:30:00+02:00", "2024-10-27 02:30:00+01:00"),
]
#: What the first release stored, and a label that must find it.
OLDER = [
    ("2024-01-05 00:00:00", "2024-01-05"),
    ("2024-01-05 00:00:00+00:00", "2024-01-05"),
    ("1704412800000000000", "2024-01-05"),
    ("1704412800", "2024-01-05"),
    ("19727", "2024-01-05"),
    ("2024-01-05 15:00:00+00:00", "2024-01-06 00:00:00+09:00"),
    ("2024-01-05 09:30:00.250000", "2024-01-05 09:30:00.25"),
    ("Gene\u0300ve", "Genève"),
    ("1e+05", "100000"),
]


def numbered_rule(path, labels):
    """The first group's probability is 0.01, the second's 0.02, and so on."""
    maps = [{"kind": "linear", "knots": [0.5], "values": [i / 100]} for i in range(1, 100)]
    parts = [part(record, group=label) for record, label in zip(maps, labels, strict=False)]
    return rule_of(path, parts, group="g")
