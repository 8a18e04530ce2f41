"""A port, and its records in each version of the format. Never record these files again."""

from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parent
ROW = np.arange(40)
TABLE = pd.DataFrame(
    {
        "y": (ROW % 3 == 0).astype(int),
        "p": (ROW * 7 % 40 + 1) / 41,
        "x": (ROW * 11 % 23) / 7 + 0.123456789,
        "n": ROW * 5 % 9,
        "arm": pd.Categorical.from_codes(ROW % 2, ["placebo", "drug"]),
        "site": np.where(ROW < 9, "Zürich", "Graz"),
        "day": pd.to_datetime(19_000 + ROW, unit="D"),
    }
)


def by_arm(data):
    complete = data.dropna(subset=["x", "n", "arm"])
    return complete.groupby("arm", observed=True, as_index=False)[["x", "n"]].mean()


PAIRS = {
    "by_arm(data)": by_arm,
    "table(data$site)": lambda data: data.site.value_counts(),
    "list(max(data$day, na.rm = TRUE), c(NA, -Inf), diag(2))": lambda data: [
        data.day.max(),
        [None, -np.inf],
        np.eye(2),
    ],
    "sum(scores - mean(scores))": lambda obs, scores: np.sum(scores - scores.mean()),
    "mean((obs - scores)^2)": "brier",
}
GIVEN = {"data": TABLE, "outcome": "y", "score": "p", "r_source": FOLDER / "analysis.R"}
