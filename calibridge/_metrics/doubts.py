"""When a metric is computed as defined, and yet means little."""

import numpy as np

from calibridge._metrics import formulas
from calibridge._metrics.sample import WINDOW_SHARE, Sample
from calibridge._numerics.bins import quantiles
from calibridge._numerics.loess import local_parabolas

#: A warning's code, and what follows the metric's name in it.
Doubt = tuple[str, str] | None
_NODES = (np.arange(50) + 0.5) / 50


def crowds_one_end(sample: Sample) -> bool:
    """Whether nine scores in ten lie within 0.15 of the same end, as with rare events."""
    low, high = quantiles(sample.view, np.array([0.1, 0.9]))
    return bool(high < 0.15 or low > 0.85)


def of_the_grid(sample: Sample) -> Doubt:
    if crowds_one_end(sample) or abs(formulas.event_rate(sample) - 0.5) > 0.47:
        return "grid_misses", (
            "means little when events are rare: its grid from 0 to 1 misses the scores, so wrong "
            "probabilities can score better than true ones."
        )
    scores = sample.view.scores
    third = max(int(len(scores) * WINDOW_SHARE / 3), 10)
    if (scores[third:] == scores[:-third]).any():
        return "heavy_ties", "depends on the order of the rows here, since so many scores are tied."
    return None


def of_loess(sample: Sample) -> Doubt:
    """R fits at a few vertices and joins them by cubics, which can stray on skewed scores."""
    buckets = sample.buckets
    direct = buckets.scores[buckets.at_shares(_NODES)]
    points = np.unique(np.concatenate([direct, buckets.scores[:4], buckets.scores[-4:]]))
    gaps = local_parabolas(buckets.view, points)[0] @ buckets.rates - points
    exact = float(abs(np.interp(buckets.scores, points, gaps)) @ buckets.shares)
    ratio = max(formulas.ici(sample), 1e-9) / max(exact, 1e-9)
    if not 1 / 1.3 <= ratio <= 1.3:
        return "loess_strays", (
            f"follows R's interpolated loess, which strays on these scores: its mean gap is "
            f"{ratio:.1f} times that of loess fitted at each score."
        )
    return None
