"""How often tables are refused for repeated rows, and what looking costs.

python -m benchmarks.repeats [rates|time]
"""

import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import calibridge as cb
from benchmarks.imputation import stacked
from benchmarks.timing import cpu_seconds
from calibridge._tables.design_columns import DesignColumns
from calibridge._tables.selection import select_columns


def people(draw, rows, mean=-1.5, sd=1.0):
    p = expit(draw.normal(mean, sd, rows))
    return pd.DataFrame({"y": (draw.random(rows) < p) * 1, "p": p})


def refitted(draw, rows, repeats, noise, mean=-1.5):
    """As repeated cross-validation saves them, in any order."""
    table = people(draw, rows, mean).assign(key=draw.permutation(rows))
    table = table.loc[table.index.repeat(repeats)].sample(frac=1, random_state=draw)
    scores = expit(logit(table.p) + draw.normal(0, noise, len(table)))
    return table.assign(p=scores).reset_index(drop=True)


def graded(draw, rows, values, scatter):
    """Each value's true log-odds are off by its own amount."""
    scores, grade = expit(draw.normal(-0.5, 1, values)), draw.integers(values, size=rows)
    rates = expit(logit(scores) + draw.normal(0, scatter, values))
    return pd.DataFrame(
        {"y": (draw.random(rows) < rates[grade]) * 1, "p": scores[grade], "g": grade}
    )


def with_results(draw, rows, sd):
    """Columns that all but tell the outcome: a time, a loss, and a reason."""
    table = people(draw, rows, -0.5, sd)
    days = np.ceil(rows / 4 * draw.exponential((1 - table.p) / table.p)).clip(max=rows // 4)
    loss = np.ceil(table.p * draw.uniform(0.8, 1.2, rows) * rows / 8)
    y = (days < rows // 4) * 1
    return table.assign(
        y=y, days=days, loss=y * loss, reason_id=draw.integers(50, size=rows) * 2 + y
    )


def by_site(draw, rows):
    """Each site numbers its people from 1, cases first."""
    sites = [people(draw, rows // 5).sort_values("y", ignore_index=True) for _ in range(5)]
    return pd.concat(sites).assign(id=lambda table: table.index)


def visits(draw, persons, each, sd, slope=1):
    """Each visit has its own score and outcome. A person's own risk is not in the scores."""
    person = draw.integers(persons, size=persons * each)
    z = draw.normal(-1, 0.7, persons)[person] + draw.normal(0, 0.7, len(person))
    risks = expit(slope * z + draw.normal(0, sd, persons)[person])
    return pd.DataFrame({"y": (draw.random(len(z)) < risks) * 1, "p": expit(z), "patient": person})


def _seed(draw):
    return int(draw.integers(2**31))


STACKED = {
    "10 imputations, no ID": lambda d: stacked(_seed(d))[["y", "p"]],
    "2 imputations of 300": lambda d: stacked(_seed(d), 300, 2)[[".id", "y", "p"]],
    "70% imputed, no ID": lambda d: stacked(_seed(d), 500, 5, 0.7)[["y", "p"]],
    "outcomes imputed": lambda d: stacked(_seed(d), 500, 5, 0.3, of_outcome=True)[["y", "p"]],
    "rounded, with an ID": lambda d: stacked(_seed(d), 300, 5)[[".id", "y", "p"]].round(2),
    "5 repeats of 100": lambda d: refitted(d, 100, 5, 0.2),
    "10 repeats of 60": lambda d: refitted(d, 60, 10, 0.2),
    "2 noisy repeats of 500": lambda d: refitted(d, 500, 2, 0.6),
    "3 repeats, 1% events": lambda d: refitted(d, 3000, 3, 0.2, -5),
    "2 repeats of 50,000": lambda d: refitted(d, 50_000, 2, 0.2),
    "5 visits of 1,000": lambda d: visits(d, 1000, 5, 1.5),
    "30 visits of 300": lambda d: visits(d, 300, 30, 0.7),
}
HONEST = {
    "two decimals": lambda d: people(d, 300, 0).round(2),
    "three decimals": lambda d: people(d, 1500, 0, 2).round(3),
    "rare events": lambda d: people(d, 5000, -5).round(4),
    "20 grades, all off": lambda d: graded(d, 2000, 20, 1),
    "20 values in 50 rows": lambda d: graded(d, 50, 20, 0),
    "40 values in 100 rows": lambda d: graded(d, 100, 40, 0.3),
    "300 values, all off": lambda d: graded(d, 1000, 300, 1),
    "times and losses": lambda d: with_results(d, 400, 1),
    "those of a strong model": lambda d: with_results(d, 3000, 3),
    "IDs within sites": lambda d: by_site(d, 1000),
    "unrelated visits, a wrong slope": lambda d: visits(d, 200, 10, 0, slope=0.2),
}


def tallied(draw, rows, by):
    table = people(draw, rows).round(2).assign(region=draw.integers(8, size=rows))
    return table.value_counts(["y", "p", *by]).reset_index(name="w")


def limits(draw, rows, table):
    return table.assign(w=10_000 * np.ceil(draw.lognormal(2.5, 0.8, rows)))


#: Tables with a whole weight `w`. Only the first few are counts.
WEIGHTED = {
    "counts of 300": lambda d: tallied(d, 300, []),
    "counts by region": lambda d: tallied(d, 20_000, ["region"]),
    "credit limits": lambda d: limits(d, 300, people(d, 300)),
    "limits, 6 events": lambda d: limits(d, 300, people(d, 300, -4.3)),
    "limits, 10 grades": lambda d: limits(d, 300, graded(d, 300, 10, 0)),
    "one non-event in 10 kept": lambda d: people(d, 500).assign(w=lambda t: 10 - 9 * t.y),
}


def is_doubted(table):
    """Whether it is refused, or its weights are not taken as counts."""
    design = DesignColumns(weight="w" if "w" in table else None)
    try:
        with warnings.catch_warnings(action="ignore", category=cb.CalibrationWarning):
            found = select_columns(table, outcome="y", scores="p", design=design)
    except cb.InputError as error:
        return "several times" in str(error)
    return not found.sampling.may_be_counts


def rate(make, sets):
    return np.mean([is_doubted(make(np.random.default_rng([51, seed]))) for seed in range(sets)])


def added_time(data):
    """As a share of a diagnosis that does not look. They take turns, since speeds drift."""
    run = partial(cb.diagnose, data, outcome="y", score="p")
    pairs = [(cpu_seconds(run, 0), cpu_seconds(partial(run, cluster=False), 0)) for _ in range(9)]
    return np.median(np.divide(*np.transpose(pairs))) - 1


def times():
    draw = np.random.default_rng(0)
    for rows, columns in [(1000, 3), (1000, 2000), (30_000, 300), (1_000_000, 12)]:
        others = {f"x{i}": draw.integers(10 ** (1 + i % 6), size=rows) for i in range(columns)}
        table = people(draw, rows).assign(id=[f"case {i}" for i in range(rows)])
        table = pd.concat([table, pd.DataFrame(others)], axis=1)
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(text := Path(folder) / "t.csv", index=False)
            table.to_parquet(typed := Path(folder) / "t.parquet")
            kinds = {"frame": table, "CSV": text, "Parquet": typed}
            print(rows, columns, {kind: f"{added_time(data):.0%}" for kind, data in kinds.items()})


if __name__ == "__main__":
    if sys.argv[1:] == ["time"]:
        times()
    else:
        for kinds, sets in [(STACKED, 200), (HONEST, 3000), (WEIGHTED, 1000)]:
            for name, make in kinds.items():
                print(f"{name}: {rate(make, sets):.2%} of {sets:,}", flush=True)
