"""The groups of a diagnosis: how much they differ."""

import numpy as np
import pandas as pd

from calibridge._findings.analysis import Analysis
from calibridge._findings.findings import Findings, by_group
from calibridge._findings.study import Study
from calibridge._inference.paired import ALPHA
from calibridge._inference.pooled_metrics import POOLED, Estimate, pool_metric
from calibridge._inference.random_effects import Pooled

#: A forest plot draws no more.
MOST_DRAWN = 30


def _heterogeneity(study: Study, found: Findings) -> Findings:
    pooled = []
    rows = by_group(found.metrics[found.metrics["metric"].isin(POOLED)])
    for (score, name), own in rows.groupby(["score", "metric"], sort=False):
        samples = [study.groups[group][str(score)] for group in own["group"]]
        estimates = list(map(Estimate, samples, own["value"], own["standard_error"]))
        if answer := pool_metric(str(name), estimates):
            pooled.append((score, name, *answer[0], answer[1]))
    table = pd.DataFrame(pooled, columns=["score", "metric", *Pooled._fields, "groups"])
    return found._with(heterogeneity=table.drop(columns="groups"))._with_drawn(heterogeneity=table)


def spread_with_counts(found: Findings) -> pd.DataFrame:
    """`heterogeneity`, with the number of `groups` in each row unless an older release made it."""
    if (counted := found._drawn.get("heterogeneity")) is None:
        return found.heterogeneity
    return found.heterogeneity.merge(counted[["score", "metric", "groups"]])


def foremost(tests: pd.DataFrame, count: int) -> pd.DataFrame:
    """The tests that failed and then those with the most rows, kept in their own order."""
    ranks = np.lexsort([-tests["rows"], tests["p_value"].where(tests["holm_p"] < ALPHA, 1)])
    return tests.iloc[np.sort(ranks[:count])]


ANALYSIS = Analysis(
    tables=("heterogeneity",),
    is_asked=lambda asked: asked.group is not None,
    takes_ranks=True,
    measure=_heterogeneity,
)
