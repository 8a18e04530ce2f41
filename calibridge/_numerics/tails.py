"""What the default calibrator may claim in its tails. See ``docs/derivations.md``."""

import numpy as np

from calibridge._numerics.arrays import Floats, by_blocks
from calibridge._numerics.knot_maps import LogOddsMap
from calibridge._numerics.log_odds import END_LOG_ODDS, log_odds, sigmoid

#: With no rows to go by, no row is held to be safer than this share of the mean risk.
_SAFEST = 0.002
#: A score of 0 starts from at most this share of the event rate.
_ZERO = 0.05


def placed_log_odds(scores: Floats, rate: float) -> tuple[Floats, float, float]:
    """The log-odds, and the lowest and highest that a map must cover.

    A score of 0 says only that the risk is below what the model can write, as when none of a
    forest's trees votes for the event. So it is put at half the lowest other score, and 1 likewise.
    """
    logits, ends = by_blocks(log_odds, scores), []
    for sign, share in (1, rate), (-1, 1 - rate):
        if np.isfinite(end := logits.min() if sign > 0 else -logits.max()):
            ends.append(sign * min(end, -END_LOG_ODDS))
        else:
            nearest = np.min(sign * logits, where=np.isfinite(logits), initial=np.inf)
            ends.append(sign * min(nearest - np.log(2), np.log(_ZERO * max(share, 1e-300))))
    low, high = ends
    return logits.clip(low, high, out=logits), low, high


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
