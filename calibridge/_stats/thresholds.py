"""Cut-offs and their costs. A rule acts when ``score >= threshold``."""

from collections.abc import Hashable

import numpy as np
from numpy.typing import ArrayLike

from calibridge._numerics.confusion import Cutoffs, cost_per_row
from calibridge._stats import checks
from calibridge._stats.outcomes import checked_rows


def as_costs(cost_fp: float, cost_fn: float) -> tuple[float, float]:
    costs = checks.as_positive(cost_fp, "cost_fp"), checks.as_positive(cost_fn, "cost_fn")
    checks.as_real(costs[0] / costs[1], "The cost ratio", 1e-12, 1e12)
    return costs


def bayes_threshold(*, cost_fp: float, cost_fn: float) -> float:
    """The cheapest cut-off for true probabilities: ``cost_fp / (cost_fp + cost_fn)``.

    `cost_fp` is the cost of acting on a non-event, and `cost_fn` that of missing an event.

    Examples
    --------
    >>> cb.bayes_threshold(cost_fp=1, cost_fn=4)
    0.2
    """
    cost_fp, cost_fn = as_costs(cost_fp, cost_fn)
    return cost_fp / (cost_fp + cost_fn)


def best_threshold(
    y: ArrayLike,
    p: ArrayLike,
    *,
    cost_fp: float,
    cost_fn: float,
    sample_weight: ArrayLike | None = None,
    pos_label: Hashable | None = None,
) -> float:
    """The cut-off with the least `expected_cost` on these rows.

    Candidates are the midpoints of consecutive distinct scores, ``-inf`` for always acting and
    ``inf`` for never acting. Of several equally cheap ones, the middle one is returned (the
    higher of two). Arguments are those of `bayes_threshold` and `calibration_metrics`.

    Examples
    --------
    >>> cb.best_threshold([0, 0, 1], [0.1, 0.25, 0.75], cost_fp=10, cost_fn=1)
    0.5
    >>> cb.best_threshold([0, 0, 1], [1, 1, 0.4], cost_fp=10, cost_fn=1)
    inf
    """
    costs = as_costs(cost_fp, cost_fn)
    return Cutoffs(checked_rows(y, p, sample_weight, pos_label).sorted()).best(*costs)


def expected_cost(
    y: ArrayLike,
    p: ArrayLike,
    *,
    threshold: float,
    cost_fp: float,
    cost_fn: float,
    sample_weight: ArrayLike | None = None,
    pos_label: Hashable | None = None,
) -> float:
    """``(cost_fp * FP + cost_fn * FN) / n`` when acting on ``p >= threshold``.

    Arguments are those of `bayes_threshold` and `calibration_metrics`.

    Examples
    --------
    >>> cb.expected_cost([0, 0, 1, 1], [0.2, 0.9, 0.5, 0.95], threshold=0.9, cost_fp=10, cost_fn=1)
    2.75
    """
    costs = as_costs(cost_fp, cost_fn)
    cut = np.array([checks.as_real(threshold, "threshold")])
    return float(
        cost_per_row(checked_rows(y, p, sample_weight, pos_label).sorted(), cut, *costs)[0]
    )
