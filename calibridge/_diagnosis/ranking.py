"""A diagnosis of scores that are no probabilities, which can say only how well they rank."""

from dataclasses import replace

import numpy as np
import pandas as pd

from calibridge._cautions import caution
from calibridge._numerics.arrays import Floats
from calibridge._rows import checks
from calibridge._tables.columns import Columns


def ranked(columns: Columns) -> tuple[Columns, bool]:
    """Columns whose scores lie in [0, 1], and whether some had to become ranks for that."""
    scores = {name: checks.for_ranking(values) for name, values in columns.scores.items()}
    others = [name for name, values in scores.items() if values.min() < 0 or values.max() > 1]
    if others:
        caution(
            "ranks_only",
            f"The scores in {', '.join(map(repr, others))} are not probabilities, so there is no "
            "test of calibration, curve, net benefit or comparison of calibrators.",
        )
    scores |= {name: _ranks(scores[name]) for name in others}
    return replace(columns, scores=scores), bool(others)


def _ranks(scores: Floats) -> Floats:
    distinct, ranks = np.unique(scores, return_inverse=True)
    return (ranks + 0.5) / len(distinct)


def without_calibration(frames: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """The tables that would take ranks for probabilities keep only their headings."""
    return frames | {name: frames[name][:0] for name in ("tests", "curves", "net_benefit")}
