"""The groups of a diagnosis: how much they differ, and which are beyond the margin."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from calibridge._findings.analysis import Analysis
from calibridge._findings.findings import Findings, Objection, by_group
from calibridge._findings.study import Study
from calibridge._inference.paired import ALPHA
from calibridge._inference.random_effects import Pooled, pool
from calibridge._numerics.arrays import Floats

#: A forest plot draws no more.
MOST_DRAWN = 30
#: The metrics, and the way back from the scale on which each is pooled.
POOLED: dict[str, Any] = {
    "observed_expected": np.exp,
    "calibration_intercept": np.positive,
    "calibration_slope": np.positive,
    "auc": expit,
}


def _heterogeneity(study: Study, found: Findings) -> Findings:
    table = []
    for (score, name), (values, errors) in estimates(found).items():
        if len(values) > 1:
            pooled = pool(values, errors**2)
            with np.errstate(over="ignore"):
                back = Pooled(*POOLED[name](pooled))
            table.append((score, name, *back._replace(tau=pooled.tau, p_value=pooled.p_value)))
    return found._with(
        heterogeneity=pd.DataFrame(table, columns=["score", "metric", *Pooled._fields])
    )


def estimates(found: Findings) -> dict[tuple[str, str], tuple[Floats, Floats]]:
    """By model and metric, the values and standard errors of the groups that have them.

    As Debray et al. (2017) advise, observed/expected is on the log scale and the AUC on the logit
    scale. Their standard errors follow by the delta method.
    """
    by_metric = {}
    rows = by_group(found.metrics[found.metrics["metric"].isin(POOLED)])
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
        by_metric[str(score), str(name)] = values[kept], errors[kept]
    return by_metric


def foremost(tests: pd.DataFrame, count: int) -> pd.DataFrame:
    """The tests that failed and then those with the most rows, kept in their own order."""
    ranks = np.lexsort([-tests["rows"], tests["p_value"].where(tests["holm_p"] < ALPHA, 1)])
    return tests.iloc[np.sort(ranks[:count])]


def _objections(found: Findings) -> Iterator[Objection]:
    for test in by_group(found.tests).itertuples():
        if test.gap_lower > found.settings._margin_of(test.score):
            yield Objection("group", test.score, test.group, test.gap_lower)


ANALYSIS = Analysis(
    tables=("heterogeneity",),
    is_asked=lambda asked: asked.group is not None,
    takes_ranks=True,
    measure=_heterogeneity,
    objections=_objections,
)
