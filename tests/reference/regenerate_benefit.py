"""Rewrites benefit_answers.csv. Run it as a script, with PyPI's dcurves installed."""

from pathlib import Path

import pandas as pd
from dcurves import dca

HERE = Path(__file__).parent
rows = pd.read_csv(HERE / "design_rows.csv")
timed = {"outcome": "event", "time": 6, "time_to_outcome_col": "time"}
curves = [
    dca(rows, modelnames=["p"], **options).assign(censored="time" in options)
    for options in ({"outcome": "y"}, timed)
]
table = pd.concat(curves).pivot(
    index=["censored", "threshold"], columns="model", values="net_benefit"
)
table[["p", "all"]].to_csv(HERE / "benefit_answers.csv")
