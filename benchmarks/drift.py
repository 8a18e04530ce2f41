"""False alarms and power of the drift alarm over 24 months: python -m benchmarks.drift"""

import argparse
import math

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from calibridge._inference.drift import log_evidence
from calibridge._numerics.margin import Margin
from calibridge._rows.sampling import Sampling

MONTHS, ROWS = 24, 1000
DESIGNS = ("independent", "rare", "repeated", "centres", "survey", "downsampled")
#: What happens to the true log-odds in the last six months.
CHANGES = {"none": lambda z: z, "shift": lambda z: z + 0.4, "slope": lambda z: 0.7 * z - 0.6}


def months(draw, design, change):
    """1,000 rows a month with 10% events, or 1% if rare; and the columns of their design."""
    month, size = np.arange(MONTHS).repeat(ROWS), MONTHS * ROWS
    z, luck, extra = (
        draw.normal(-5.1 if design == "rare" else -2.56, 1, size),
        draw.random(size),
        {},
    )
    if design == "repeated":
        extra["cluster"] = np.arange(size) // 4
        z, luck = z[extra["cluster"]], luck[extra["cluster"]]
    if design == "centres":  # the same 40 in every month, each with its own level
        extra["cluster"] = draw.integers(40, size=size)
        luck = ndtr(
            0.2 * draw.normal(size=40)[extra["cluster"]] + 0.96**0.5 * draw.normal(size=size)
        )
    y = luck < expit(np.where(month >= MONTHS - 6, CHANGES[change](z), z))
    if design == "survey":
        extra["sampling_weight"] = draw.lognormal(0, 0.8, size)
    if design == "downsampled":
        extra["sampling_weight"] = np.where(y, 1.0, 10 * (draw.random(size) < 0.1))
    return pd.DataFrame({"y": y, "p": expit(z), "month": month} | extra)


def first_alarm(seed, design, change):
    """Its month, or infinity. `diagnose` does the same, after much else."""
    table = months(np.random.default_rng([7, seed]), design, change)
    columns = {name: values.to_numpy() for name, values in table.items()}
    sampling = Sampling(
        columns["y"].astype(np.int8), None, columns.get("sampling_weight"), columns.get("cluster")
    )
    periods = columns["month"][sampling.counted()]
    evidence = log_evidence(sampling.rows(columns["p"]), periods, Margin(0, math.inf))
    return np.append(np.flatnonzero(evidence >= np.log(20)), np.inf)[0]


def alarm_rates(design, sets):
    """For each change, the share of histories with a first alarm after it began."""
    firsts = np.array([[first_alarm(s, design, change) for s in range(sets)] for change in CHANGES])
    rang = np.isfinite(firsts) & (firsts >= [[0], [MONTHS - 6], [MONTHS - 6]])
    return pd.Series(rang.mean(axis=1), list(CHANGES))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=300)
    sets = parser.parse_args().sets
    print("Per cent of runs with any alarm; and with a first alarm after each change began")
    for design in DESIGNS:
        print(f"{design:12}", (100 * alarm_rates(design, sets)).round(1).to_dict(), flush=True)


if __name__ == "__main__":
    main()
