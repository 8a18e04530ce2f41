"""How much the groups differ: the table, its sentence, and its section of the report."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from calibridge._diagnosis.diagnosis_settings import ALL_ROWS
from calibridge._diagnosis.phrases import p_phrase
from calibridge._inference.paired import ALPHA
from calibridge._inference.random_effects import Pooled, pool
from calibridge._numerics.arrays import Floats
from calibridge._report.document import Grid, Section, intervals, p_text

if TYPE_CHECKING:
    from calibridge._diagnosis.diagnosis import Diagnosis

#: The metrics, and the way back from the scale on which each is pooled.
_POOLED: dict[str, Any] = {
    "observed_expected": np.exp,
    "calibration_intercept": np.positive,
    "calibration_slope": np.positive,
    "auc": expit,
}


def heterogeneity_table(metrics: pd.DataFrame) -> pd.DataFrame:
    table = []
    for score, name, values, errors in _estimates(metrics):
        if len(values) > 1:
            found = pool(values, errors**2)
            with np.errstate(over="ignore"):
                back = Pooled(*_POOLED[name](found))
            table.append((score, name, *back._replace(tau=found.tau, p_value=found.p_value)))
    return pd.DataFrame(table, columns=["score", "metric", *Pooled._fields])


def _estimates(metrics: pd.DataFrame) -> list[tuple[str, str, Floats, Floats]]:
    """By model and metric, the values and standard errors of the groups that have them."""
    found = []
    rows = metrics[(metrics["group"] != ALL_ROWS) & metrics["metric"].isin(_POOLED)]
    for (score, name), own in rows.groupby(["score", "metric"], sort=False):
        values, errors, upper = own[["value", "standard_error", "upper"]].to_numpy().T
        with np.errstate(divide="ignore", invalid="ignore"):
            if name == "observed_expected":
                # No events count as half of one. Their exact upper limit stands for -ln(0.025).
                halves = upper * 0.5 / -math.log(0.025)
                errors = np.where(values > 0, errors / values, math.sqrt(2))
                values = np.log(np.where(values > 0, values, halves))
            elif name == "auc":
                values, errors = logit(values), errors / (values * (1 - values))
        kept = np.isfinite(values) & np.isfinite(errors) & (errors > 1e-12)
        found.append((str(score), str(name), values[kept], errors[kept]))
    return found


def spread_sentences(result: Diagnosis, score: str) -> list[str]:
    """The level is the lead question. The slope must pass a test that allows for all four."""
    table, words = result.heterogeneity, []
    assert table is not None
    for row in table[(table["score"] == score) & table["prediction_lower"].notna()].itertuples():
        span = f"in a new one, expect {row.prediction_lower:z.2f} to {row.prediction_upper:z.2f}"
        p_value = p_phrase(row.p_value)
        if row.metric == "calibration_slope" and row.p_value < ALPHA / len(_POOLED):
            words.append(f"The groups differ in slope ({p_value}); {span}.")
        elif row.metric == "observed_expected" and row.p_value < ALPHA:
            words.append(f"The groups differ in observed/expected ({p_value}); {span}.")
        elif row.metric == "observed_expected":
            # With so little spread seen, the span would flatter.
            words.append(f"Their levels are not shown to vary ({p_value}), nor to be alike.")
    return words


def heterogeneity_sections(result: Diagnosis) -> list[Section]:
    table = result.heterogeneity
    if table is None or (table := table.dropna(subset="prediction_lower")).empty:
        return []
    counts = {(score, name): len(values) for score, name, values, _ in _estimates(result.metrics)}
    columns = {
        "groups": [counts[key] for key in zip(table["score"], table["metric"], strict=True)],
        "mean": table["value"],
        "95% interval": intervals(table),
        "in a new group": intervals(table, "prediction_"),
        "p": table["p_value"].map(p_text),
    }
    note = (
        "A random-effects analysis of the groups that have an estimate. 'In a new group' is a 95% "
        "prediction interval, and a small p shows that the groups differ. Where p is large or the "
        "groups are few, that interval can be much too narrow. With ten or so events in each "
        "group, the mean of observed_expected runs high."
    )
    grid = Grid.of(table[["score", "metric"]].assign(**columns), ["metric"])
    return [Section(f"Spread by {result.settings.group}", [grid, note])]
