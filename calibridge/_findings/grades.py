"""A model with few score values, value by value."""

import numpy as np
import pandas as pd
from scipy.special import betainc

from calibridge._findings.analysis import Analysis
from calibridge._findings.findings import Findings
from calibridge._findings.study import Study
from calibridge._inference.paired import ALPHA, holm
from calibridge._metrics.sample import Sample
from calibridge._metrics.smooth_curve import SmoothCurve
from calibridge._numerics.arrays import Floats
from calibridge._numerics.binomial import binomial_interval
from calibridge._rows.labels import code_groups
from calibridge._rows.units import product


def _measure(study: Study, found: Findings) -> Findings:
    graded = {score: sample for score, sample in study.overall.items() if sample.is_graded}
    tables = [_table(score, own, _names(study, own)) for score, own in graded.items()]
    return found._with(grades=pd.concat(tables, ignore_index=True)) if tables else found


def _table(score: str, sample: Sample, names: list[str] | str) -> pd.DataFrame:
    """The limits of Clopper and Pearson (1934), and tests of the grade's score. Jeffreys's is the
    posterior chance of a rate below it. Under a design, all take the effective cases.
    """
    cohort, grades = sample.cohort, sample.buckets
    bootstrap = SmoothCurve(sample.rows, grades).bootstrap
    values, held = grades.scores, grades.holding(cohort.scores)
    seen = product((values[held] == cohort.scores).astype(float), cohort.design.frequencies)
    cases = bootstrap.cases(np.arange(len(grades))) / bootstrap.korn_graubard(ALPHA / 2)
    events = grades.rates.clip(max=1) * cases  # so that a rate of 1 leaves no trace of a non-event
    observed, lower, upper = binomial_interval(events, cases, 1 - ALPHA, "exact")
    claims = sample.as_claimed(grades).scores
    p_values = _two_sided(events, cases, claims, is_whole=sample.rows.variance.is_binomial)
    counts = {"rows": np.bincount(held, seen), "events": np.bincount(held, seen * cohort.outcomes)}
    rates = {"observed": observed, "lower": lower, "upper": upper}
    tests = {"p_value": p_values, "holm_p": holm(p_values)}
    further = {"name": names, "jeffreys_p": betainc(events + 0.5, cases - events + 0.5, claims)}
    return pd.DataFrame({"score": score, "value": values} | counts | rates | tests | further)


def _two_sided(events: Floats, cases: Floats, chances: Floats, *, is_whole: bool) -> Floats:
    """The chance of all counts that are no likelier, as in R's `binom.test`. Effective cases are
    no whole numbers, so for them it is twice the smaller tail.
    """
    if is_whole:
        from scipy.stats import binomtest

        grades = zip(events.tolist(), cases.tolist(), chances.tolist(), strict=True)
        return np.array([binomtest(round(k), round(n), p).pvalue for k, n, p in grades])
    tails = [
        np.where(count > 0, betainc(count.clip(1e-300), cases - count + 1, chance), 1)
        for count, chance in [(events, chances), (cases - events, 1 - chances)]
    ]
    return (2 * np.minimum(*tails)).clip(max=1)


def _names(study: Study, sample: Sample) -> list[str] | str:
    """From the first column that gives each grade one label of its own."""
    grades = sample.buckets
    for column in study.label_columns():
        if column.isna().any() or (column.dtype.kind == "f" and (column % 1).any()):
            continue
        codes, labels = code_groups(column.astype(object))
        pairs = np.unique(grades.holding(sample.cohort.scores) * len(labels) + codes)
        if len(pairs) == len(labels) == len(grades) > 1:
            return [labels[code] for code in pairs % len(labels)]
    return ""


ANALYSIS = Analysis(tables=("grades",), may_not_apply=True, measure=_measure)
