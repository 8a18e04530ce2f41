"""Which calibrator would help, judged on rows that it was not fitted to."""

from typing import Any

import numpy as np
import pandas as pd

from calibridge._calibrators.method_table import DEFAULT_METHOD, make_calibrator
from calibridge._cautions import collect_cautions, texts
from calibridge._errors import InputError
from calibridge._findings.analysis import Analysis
from calibridge._findings.findings import Findings
from calibridge._findings.study import Study
from calibridge._inference.paired import ALPHA
from calibridge._metrics.formulas import logarithmic_loss, mean_loss, squared_loss
from calibridge._metrics.influence import logistic_coefficients
from calibridge._numerics.arrays import Floats
from calibridge._numerics.log_odds import log_odds
from calibridge._rows.rows import Rows
from calibridge._rows.units import product

_LINE_UP = (
    *("none", "platt", "isotonic", "beta", "locfit_0", "locfit_1", "locfit_2", "shrinkage"),
    "intercept",
)
_COLUMNS = [
    *("score", "method", "brier", "log_loss", "brier_change", "lower", "upper", "note"),
    *("log_loss_change", "log_loss_lower", "log_loss_upper", "advised"),
]
_TERMS = ["score", "method", "term", "estimate", "standard_error", "lower", "upper"]


def _measure(study: Study, found: Findings) -> Findings:
    compared, terms, seed = [], [], study.settings.random_state
    for score, sample in study.overall.items():
        compared += [{"score": score} | row for row in _compare(sample.rows, seed)]
        terms += [(score, *row) for row in _coefficients(sample.cohort)]
    calibrators = pd.DataFrame(compared, columns=_COLUMNS)
    return found._with(calibrators=calibrators, coefficients=pd.DataFrame(terms, columns=_TERMS))


def _compare(rows: Rows, random_state: int) -> list[dict[str, Any]]:
    """Cross-validated losses, each less that of no calibration, and the method to advise."""
    from calibridge._calibrators.fitting import fit_map  # bare metrics need no scikit-learn

    rows, folds, _ = rows.take(rows.order_by_content()).in_folds(
        np.random.default_rng(random_state)
    )
    if not np.ptp(folds):
        raise InputError("compare_calibrators (or --report) needs two rows or clusters at least.")
    splits = [(rows.take(folds != fold), folds == fold) for fold in np.unique(folds)]
    table: dict[str, dict[str, Any]] = {method: {"method": method} for method in _LINE_UP}
    predicted = {}
    for method, row in table.items():
        calibrator, scores = make_calibrator(method), np.empty(len(rows))
        try:
            with collect_cautions() as notes:
                for train, held in splits:
                    scores[held] = fit_map(calibrator, train)(rows.scores[held])
        except InputError as error:
            row["note"] = f"Failed: {error}"
            continue
        predicted[method] = scores
        row |= _losses(rows, scores) | {"note": " ".join(texts(notes))}
    advised = _advise(rows, predicted, table)
    return [row | {"advised": method == advised} for method, row in table.items()]


def _change(rows: Rows, loss: Any, new: Floats, old: Floats, level: float = 0.95) -> list[float]:
    """The mean change in a loss, and its limits."""
    mean, spread = rows.mean(loss(new, rows.outcomes) - loss(old, rows.outcomes))
    half_width = spread.half_width(level) if rows.has_enough_of_each_class else np.nan
    worst = float(loss(np.zeros(1), 1)[0])
    return [mean, max(mean - half_width, -worst), min(mean + half_width, worst)]


def _losses(rows: Rows, scores: Floats) -> dict[str, float]:
    names = "brier_change", "lower", "upper", "log_loss_change", "log_loss_lower", "log_loss_upper"
    losses = {"brier": squared_loss, "log_loss": logarithmic_loss}
    changes = [x for loss in losses.values() for x in _change(rows, loss, scores, rows.scores)]
    means = {name: mean_loss(rows.rescored(scores), loss) for name, loss in losses.items()}  # type: ignore[arg-type]
    return means | dict(zip(names, changes, strict=True))


def _advise(
    rows: Rows, predicted: dict[str, Floats], table: dict[str, dict[str, Any]]
) -> str | None:
    """The default, unless a rival is shown better on one loss and is no worse on the other."""
    if DEFAULT_METHOD not in predicted:
        return None
    rivals = [method for method in predicted if method not in (DEFAULT_METHOD, "none")]
    level, better = 1 - ALPHA / max(2 * len(rivals), 1), []
    for method in rivals:
        means, _, uppers = np.transpose(
            [
                _change(rows, loss, predicted[method], predicted[DEFAULT_METHOD], level)
                for loss in (squared_loss, logarithmic_loss)
            ]
        )
        if (uppers < 0).any() and (means <= 0).all():
            better.append(method)
    return min(better, key=lambda method: table[method]["log_loss"], default=DEFAULT_METHOD)


def _coefficients(rows: Rows) -> list[tuple[Any, ...]]:
    """Of the two logistic calibrators fitted to all rows, with the design's standard errors."""
    from calibridge._calibrators.fitting import fitted_clone
    from calibridge._calibrators.platt import CLIP

    found: list[tuple[Any, ...]] = []
    z = log_odds(rows.scores, CLIP)
    if not rows.has_both_classes or not np.ptp(log_odds(rows.counted.scores, CLIP)):
        return found
    for method, feature in [("intercept", None), ("platt", z)]:
        with collect_cautions():  # the comparison has noted them
            fitted = fitted_clone(make_calibrator(method), rows)
        predicted = fitted.predict(rows.scores)
        if not product(predicted * (1 - predicted), rows.weights).any():
            continue  # the fit ran off to 0 and 1
        influences = logistic_coefficients(rows, predicted, feature)
        for term, influence in zip(("intercept", "slope"), influences, strict=False):
            spread = influence.spread(rows)
            value = getattr(fitted, f"{term}_")
            found.append((method, term, value, spread.error, *spread.limits(value)))
    return found


ANALYSIS = Analysis(
    tables=("calibrators", "coefficients"),
    is_asked=lambda asked: asked.compare_calibrators,
    measure=_measure,
)
