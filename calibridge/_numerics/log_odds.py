"""From probabilities to log-odds and back."""

import numpy as np

from calibridge._numerics.arrays import Floats, by_blocks

#: Log-odds are cut here, where `exp` is still finite and the probability is below 1e-304.
LOG_ODDS_LIMIT = 700.0
#: The log-odds of 1 - 1e-6.
END_LOG_ODDS = float(np.log((1 - 1e-6) / 1e-6))


def sigmoid(log_odds: Floats) -> Floats:
    """The logistic function ``1 / (1 + exp(-x))``: SciPy's `expit`, by NumPy's vectorised `exp`."""
    result = np.maximum(log_odds, -LOG_ODDS_LIMIT)
    np.negative(result, out=result)
    np.exp(result, out=result)
    result += 1
    return np.reciprocal(result, out=result)


def log_odds(probabilities: Floats, clip: float = 0.0) -> Floats:
    """The logit ``ln(p / (1 - p))`` of p clipped to [clip, 1 - clip]; infinite at 0 and 1."""
    clipped = probabilities.clip(clip, 1 - clip)
    with np.errstate(divide="ignore"):
        return np.log(clipped / (1 - clipped))


def finite_log_odds(probabilities: Floats) -> Floats:
    """Log-odds, with 0 and 1 put at 1e-6 from their end, or at any score that is nearer."""
    logits = by_blocks(log_odds, probabilities)
    finite = np.isfinite(logits)
    if finite.all():
        return logits
    lowest = logits.min(where=finite, initial=-END_LOG_ODDS)
    return logits.clip(lowest, logits.max(where=finite, initial=END_LOG_ODDS), out=logits)
