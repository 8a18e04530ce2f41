"""Rewrites benefit_answers.csv. Run it as a script, with PyPI's dcurves installed."""

from pathlib import Path

import pandas as pd

HERE = Path(__file__).parent


def main():
    from dcurves import dca

    rows = pd.read_csv(HERE / "design_rows.csv")
    timed = {"outcome": "event", "time": 6, "time_to_outcome_col": "time"}
    curves = pd.concat(
        dca(rows, modelnames=["p"], **options).assign(censored="time" in options)
        for options in ({"outcome": "y"}, timed)
    )
    table = curves.pivot(index=["censored", "threshold"], columns="model", values="net_benefit")
    table[["p", "all"]].to_csv(HERE / "benefit_answers.csv")


if __name__ == "__main__":
    main()
