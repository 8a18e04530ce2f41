"""Which calibrator would help, judged on rows that it was not fitted to."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from calibridge._calibrators.fitting import fit_map
from calibridge._calibrators.method_table import make_calibrator
from calibridge._cautions import collect_cautions, texts
from calibridge._errors import InputError
from calibridge._metrics.formulas import logarithmic_loss, mean_loss, squared_loss
from calibridge._numerics.arrays import Floats
from calibridge._rows.rows import Rows

_LINE_UP = ("none", "platt", "isotonic", "beta", "locfit_0", "locfit_1", "locfit_2", "shrinkage")


def compare_calibrators(rows: Rows, random_state: int) -> pd.DataFrame:
    """Cross-validated losses, and each Brier score less that of no calibration."""
    rows, folds = rows.dealt(np.random.default_rng(random_state))
    splits = [(rows.take(folds != fold), folds == fold) for fold in np.unique(folds)]
    table = []
    for method in _LINE_UP:
        calibrator, result = make_calibrator(method), dict[str, Any](method=method)
        scores = np.empty(len(rows))
        try:
            with collect_cautions() as notes:
                for train, held in splits:
                    scores[held] = fit_map(calibrator, train)(rows.scores[held])
            result |= _losses(rows.rescored(scores), rows.scores)
            result["note"] = " ".join(texts(notes))
        except InputError as error:
            result["note"] = f"Failed: {error}"
        table.append(result)
    columns = ["method", "brier", "log_loss", "brier_change", "lower", "upper", "note"]
    return pd.DataFrame(table, columns=columns)


def _losses(rows: Rows, raw_scores: Floats) -> dict[str, float]:
    changes = squared_loss(rows.scores, rows.outcomes) - squared_loss(raw_scores, rows.outcomes)
    change = float(np.average(changes, weights=rows.weights))
    half_width = float(ndtri(0.975) * np.sqrt(rows.design.variance(changes)))
    return {
        "brier": mean_loss(rows, squared_loss),
        "log_loss": mean_loss(rows, logarithmic_loss),
        "brier_change": change,
        "lower": change - half_width,
        "upper": change + half_width,
    }
