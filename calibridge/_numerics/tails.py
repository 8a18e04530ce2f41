"""What the default calibrator may claim in its tails. See ``docs/derivations.md``."""

import numpy as np

from calibridge._numerics.arrays import Counts, Floats, by_blocks
from calibridge._numerics.knot_maps import LogOddsMap
from calibridge._numerics.log_odds import END_LOG_ODDS, log_odds, sigmoid

#: With no rows to go by, no row is held to be safer than this share of the mean risk.
_SAFEST = 0.002
#: Scores of 0 start from at most this share of the event rate, or half their share of the rows.
_ZERO = 0.05


def placed_log_odds(
    scores: Floats, events: Counts, weights: Floats | None
) -> tuple[Floats, float, float]:
    """The log-odds, and the lowest and highest that a map must cover.

    A score of 0 says only that the risk is below what the model can write, as when none of a
    forest's trees votes for the event. So its own rows say where it lies, and likewise for 1.
    """
    logits, ends = by_blocks(log_odds, scores), []
    for sign in 1, -1:
        if np.isfinite(end := logits.min() if sign > 0 else -logits.max()):
            ends.append(sign * min(end, -END_LOG_ODDS))
        else:
            rows = np.ones(len(scores)) if weights is None else weights
            ends.append(
                sign * _of_zeros(sign * logits, events if sign > 0 else rows - events, rows)
            )
    low, high = ends
    return logits.clip(low, high, out=logits), low, high


def _of_zeros(logits: Floats, events: Counts, rows: Floats) -> float:
    """Their log-odds, after a prior of half an event; and a little below any other score."""
    is_zero, nearest = logits == -np.inf, logits.min(where=np.isfinite(logits), initial=0)
    share = max(_ZERO, rows @ is_zero / rows.sum() / 2)
    prior = min(np.exp(nearest) / 2, share * events.sum() / rows.sum()) + 1e-300
    rate = (events @ is_zero.astype(float) + 0.5) / (rows @ is_zero + 0.5 / prior)
    return float(min(np.log(rate), nearest - 0.1))


def with_supported_tails(
    knots: Floats, curves: list[Floats], logits: Floats, rows: Floats
) -> list[LogOddsMap]:
    """Maps of these values at the knots, by which so many `rows` have these calibrated `logits`.

    Beyond the last risk that the rows support, a distance d in log-odds becomes ``d / (1 + d)``.
    That keeps the scores' order.
    """
    low, high = _lowest_supported(logits, rows), -_lowest_supported(-logits, rows)
    maps = []
    for values in curves:
        own = np.union1d(knots, np.interp([low, high], values, knots))
        values = np.interp(own, knots, values)
        beyond = values - (kept := values.clip(low, high))
        maps.append(LogOddsMap(own, np.maximum.accumulate(kept + beyond / (1 + abs(beyond)))))
    return maps


def _lowest_supported(logits: Floats, rows: Floats) -> float:
    """The log-odds of the risk f at which the rows below f expect half an event between them, once
    ``0.5 / (_SAFEST * mean risk)`` more rows have joined them.
    """
    order = logits.argsort()
    risks = sigmoid(logits[order])
    below = np.append(0, rows[order].cumsum())
    supported = 0.5 / (below + 0.5 / (_SAFEST * np.average(risks, weights=rows[order])))
    return float(np.log(np.minimum(np.append(risks, 1), supported).max()))
