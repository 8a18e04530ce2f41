"""Which calibrator would help, judged on rows that it was not fitted to."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from calibridge._numerics.arrays import Floats
from calibridge._stats.fitting import FOLDS, fit_map, stratified_folds
from calibridge._stats.formulas import logarithmic_loss, mean_loss, squared_loss
from calibridge._stats.methods import METHODS, make_calibrator
from calibridge._stats.outcomes import Rows
from calibridge._support.cautions import collect_cautions


def compare_calibrators(rows: Rows, random_state: int) -> pd.DataFrame:
    """Cross-validated losses, and each Brier score less that of no calibration."""
    folds = _folds(rows, np.random.default_rng(random_state))
    held = [test for _, test in folds]
    weights = None if rows.weights is None else np.concatenate([t.weights for t in held])  # type: ignore[misc]
    raw = Rows(
        np.concatenate([t.scores for t in held]), np.concatenate([t.events for t in held]), weights
    )
    table = []
    for method in (name for name in METHODS if not name.endswith("_chapter")):
        calibrator, result = make_calibrator(method), dict[str, Any](method=method)
        with collect_cautions() as notes:
            try:
                scores = [fit_map(calibrator, train)(test.scores) for train, test in folds]
                result |= _losses(Rows(np.concatenate(scores), raw.events, raw.weights), raw.scores)
            except ValueError as error:
                notes[:] = [f"Failed: {error}"]
        table.append(result | {"note": " ".join(notes)})
    columns = ["method", "brier", "log_loss", "brier_change", "lower", "upper", "note"]
    return pd.DataFrame(table, columns=columns)


def _folds(rows: Rows, generator: np.random.Generator) -> list[tuple[Rows, Rows]]:
    """Training and test rows. A row of weight w stands for w rows, dealt over the folds."""
    fold_of = stratified_folds(rows, generator)
    if rows.weights is None:
        return [(rows.take(fold_of != k), rows.take(fold_of == k)) for k in range(FOLDS)]
    fraction, whole = np.modf(rows.weights)
    dealt = generator.multinomial(whole.astype(np.int64), [1 / FOLDS] * FOLDS).T
    shares = dealt + fraction * (fold_of == np.arange(FOLDS)[:, None])
    outcomes = (rows.events > 0).view(np.int8)
    return [
        (
            Rows.of(rows.scores, outcomes, rows.weights - share),
            Rows.of(rows.scores, outcomes, share),
        )
        for share in shares
    ]


def _losses(rows: Rows, raw_scores: Floats) -> dict[str, float]:
    outcomes = rows.events > 0
    changes = squared_loss(rows.scores, outcomes) - squared_loss(raw_scores, outcomes)
    change = float(np.average(changes, weights=rows.weights))
    variance = np.average((changes - change) ** 2, weights=rows.weights) / max(rows.total - 1, 1)
    half_width = float(ndtri(0.975) * np.sqrt(variance))
    return {
        "brier": mean_loss(rows, squared_loss),
        "log_loss": mean_loss(rows, logarithmic_loss),
        "brier_change": change,
        "lower": change - half_width,
        "upper": change + half_width,
    }
