"""Cut-offs and their costs. A rule acts when ``score >= threshold``."""

from collections.abc import Hashable

from numpy.typing import ArrayLike

from calibridge._decisions.costs import Costs
from calibridge._rows import checks
from calibridge._rows.rows import checked_rows


def bayes_threshold(*, cost_fp: float, cost_fn: float) -> float:
    """The cheapest cut-off for true probabilities: ``cost_fp / (cost_fp + cost_fn)``.

    `cost_fp` is the cost of acting on a non-event, and `cost_fn` that of missing an event.

    Examples
    --------
    >>> cb.bayes_threshold(cost_fp=1, cost_fn=4)
    0.2
    """
    return Costs.checked(cost_fp, cost_fn).bayes_threshold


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
    costs = Costs.checked(cost_fp, cost_fn)
    return costs.best_threshold(checked_rows(y, p, sample_weight, pos_label).sorted())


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
    costs, cut = Costs.checked(cost_fp, cost_fn), checks.as_real(threshold, "threshold")
    return costs.at_threshold(checked_rows(y, p, sample_weight, pos_label).sorted(), cut)
