import pandas as pd
from scipy.stats import binom

from benchmarks.designs import true_values
from benchmarks.verdicts import one_data_set


def at_most(rate, sets):
    """The share that a true rate would exceed once in a thousand runs."""
    return binom.ppf(0.999, sets, rate) / sets


def at_least(rate, sets):
    """The share that a true rate would fall short of once in a thousand runs."""
    return binom.ppf(0.001, sets, rate) / sets


def simulated(cases, sets):
    truths = {case: true_values(*case) for case in cases}
    rows = [one_data_set(*case, seed, truths[case]) for case in cases for seed in range(sets)]
    return pd.DataFrame(rows).drop(columns=["design", "curve"]).astype(float).mean()
