"""Cut-offs and their costs. A rule acts when ``score >= threshold``."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from calibridge._decisions.costs import Costs
from calibridge._errors import InputError
from calibridge._rows import checks
from calibridge._rows.rows import ranked_rows


def bayes_threshold(
    *, cost_fp: ArrayLike, cost_fn: ArrayLike, cost_tp: ArrayLike = 0, cost_tn: ArrayLike = 0
) -> Any:
    """The cheapest cut-off for true probabilities: ``cost_fp / (cost_fp + cost_fn)``.

    `cost_fp` is the cost of acting on a non-event, and `cost_fn` that of missing an event. Any
    cost of sparing a non-event, `cost_tn`, is taken off the first, and any cost of acting on an
    event, `cost_tp`, off the second. If a cost is an array, each row gets its own cut-off, which
    is ``inf`` where acting cannot pay.

    Examples
    --------
    >>> cb.bayes_threshold(cost_fp=1, cost_fn=4)
    0.2
    >>> cb.bayes_threshold(cost_fp=5, cost_fn=[0, 10, 100], cost_tp=5)
    array([ inf, 0.5 , 0.05])
    """
    return Costs.by_row(cost_fp, cost_fn, cost_tp, cost_tn).bayes_threshold


def best_threshold(
    y: ArrayLike,
    p: ArrayLike,
    *,
    cost_fp: float,
    cost_fn: float,
    cost_tp: float = 0,
    cost_tn: float = 0,
    sample_weight: ArrayLike | None = None,
    pos_label: Hashable | None = None,
) -> float:
    """The cut-off with the least `expected_cost` on these rows.

    Candidates are the midpoints of consecutive distinct scores, ``-inf`` for always acting and
    ``inf`` for never acting. Of several equally cheap ones, the middle one is returned (the
    higher of two). The scores may have any scale.
    Arguments are those of `bayes_threshold` and `calibration_metrics`.

    Examples
    --------
    >>> cb.best_threshold([0, 0, 1], [0.1, 0.25, 0.75], cost_fp=10, cost_fn=1)
    0.5
    >>> cb.best_threshold([0, 0, 1], [1, 1, 0.4], cost_fp=10, cost_fn=1)
    inf
    """
    costs = Costs.checked(cost_fp, cost_fn, cost_tp, cost_tn)
    return costs.best_threshold(ranked_rows(y, p, sample_weight, pos_label).view)


def expected_cost(
    y: ArrayLike,
    p: ArrayLike,
    *,
    threshold: ArrayLike,
    cost_fp: ArrayLike,
    cost_fn: ArrayLike,
    cost_tp: ArrayLike = 0,
    cost_tn: ArrayLike = 0,
    sample_weight: ArrayLike | None = None,
    pos_label: Hashable | None = None,
) -> float:
    """The mean cost of a row when acting on ``p >= threshold``.

    With two costs it is ``(cost_fp * FP + cost_fn * FN) / n``. The threshold and each cost may be
    an array, with a value for each row. The scores may have any scale.
    Arguments are those of `bayes_threshold` and `calibration_metrics`.

    Examples
    --------
    >>> cb.expected_cost([0, 0, 1, 1], [0.2, 0.9, 0.5, 0.95], threshold=0.9, cost_fp=10, cost_fn=1)
    2.75
    """
    costs, cut = Costs.by_row(cost_fp, cost_fn, cost_tp, cost_tn), _as_thresholds(threshold)
    if not costs.varying and not np.ndim(cut):
        return costs.at_threshold(ranked_rows(y, p, sample_weight, pos_label).view, cut)
    rows, by_row = ranked_rows(y, p, None, pos_label), costs.varying
    if np.ndim(cut):
        by_row["threshold"] = cut
    if sample_weight is not None:
        by_row["sample_weight"] = checks.as_weights(sample_weight, "sample_weight")
    checks.check_same_length({"p": rows.scores} | by_row)
    incurred = costs.incurred(rows.outcomes, rows.scores >= cut)
    return float(np.average(incurred, weights=by_row.get("sample_weight")))


def _as_thresholds(threshold: Any) -> Any:
    """Unlike other numbers, they may be infinite."""
    if not np.ndim(threshold):
        return checks.as_real(threshold, "threshold")
    cuts = checks.as_column(threshold, "threshold")
    if cuts.dtype.kind not in "iuf" or np.isnan(cuts).any():
        raise InputError("threshold must hold numbers, with none missing.")
    return cuts
