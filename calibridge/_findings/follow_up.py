"""What a paper reports of follow-up: who was at risk, and the observed and expected risks."""

import math
from collections.abc import Iterator

import pandas as pd

from calibridge._findings.analysis import Analysis
from calibridge._findings.findings import Findings, Objection
from calibridge._findings.study import Study
from calibridge._inference.metric_intervals import MetricIntervals
from calibridge._metrics.sample import Sample
from calibridge._rows.rows import Rows
from calibridge._rows.sampling import CLEAR_DEPENDENCE


def _measure(study: Study, found: Findings) -> Findings:
    assert study.columns is not None
    table = []
    for scores, sampling in study.columns.rivals.items():
        first = study.overall[scores[0]]
        shared = {"horizon": sampling.horizon, **sampling.census(), "observed": first.cohort.risk}
        shared |= _risk_limits(first)
        weights = {"censoring": sampling.censoring, "loss_p_value": sampling.censoring_p_value}
        weights["unreached"] = first.cohort.follow_up.positivity_violation
        for score in scores:
            expected = _expected(study.overall[score].cohort, are_risks=not study.ranks_only)
            table.append({"score": score, **shared, **expected, **weights})
    return found._with(follow_up=pd.DataFrame(table))


def _risk_limits(sample: Sample) -> dict[str, float]:
    """Rows for which no known row stands may have had any outcome."""
    limits = MetricIntervals(sample).of_risk()
    seen = 1 - sample.cohort.follow_up.positivity_violation
    return limits._replace(lower=limits.lower * seen, upper=1 - (1 - limits.upper) * seen)._asdict()


def _expected(cohort: Rows, *, are_risks: bool) -> dict[str, float]:
    """The mean score of all rows, censored or not, with its t interval."""
    mean, spread = cohort.design.mean(cohort.scores * (1 if are_risks else math.nan))
    lower, upper = spread.limits(mean) if cohort.has_enough_units else (math.nan, math.nan)
    return {"expected": mean, "expected_lower": max(lower, 0), "expected_upper": min(upper, 1)}


def _objections(found: Findings) -> Iterator[Objection]:
    if found.settings.censoring == "independent":
        scores = found.follow_up["score"][found.follow_up["loss_p_value"] < CLEAR_DEPENDENCE]
        yield from (Objection("dependent_censoring", score) for score in scores)


ANALYSIS = Analysis(
    tables=("follow_up",),
    is_asked=lambda asked: asked.follow_up is not None,
    takes_ranks=True,
    measure=_measure,
    objections=_objections,
)
