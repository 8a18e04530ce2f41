import numpy as np

import calibridge as cb


def run(table, **options):
    return cb.run_contest(
        table, **{"outcome": "y", "seeds": 3, "cost_ratio": 4, "n_jobs": 1} | options
    )


def run_small(table, **options):
    defaults = {"outcome": "y", "seeds": 3, "cost_ratio": 1, "size": 100, "n_jobs": 1}
    return cb.run_contest(table, **defaults | options)


def words(result):
    return " ".join(str(result).split())


def as_taken(table, score):
    """In the order that a contest splits, if no scores are tied."""
    return table.sort_values(score).iloc[np.random.default_rng(0).permutation(len(table))]
