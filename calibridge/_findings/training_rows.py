"""Whether a model seems to be judged on the rows that it was fitted to.

A logistic fit's score equations make ``Σ(y - s)`` zero on those rows, and ``Σ(y - s) logit s`` zero
or, under a penalty, a little more. On new rows, their z-statistics are independent standard
normals. The region is calibridge's own: see ``docs/derivations.md``.
"""

from dataclasses import replace

import numpy as np

from calibridge._findings.analysis import Analysis
from calibridge._findings.findings import Findings, Objection
from calibridge._findings.settings import ALL_ROWS, TOP_LABEL
from calibridge._findings.study import Study
from calibridge._metrics.sample import MOST_ON_A_SCALE, Sample
from calibridge._numerics.arrays import Floats
from calibridge._numerics.log_odds import log_odds
from calibridge._rows.rows import Rows

#: Two standard normals fall within all three with a chance of 0.4%.
_LEVEL, _SLOPES, _PRODUCT = 0.1, (-0.02, 1.0), 0.0022


def _measure(study: Study, found: Findings) -> Findings:
    samples = {score: own for score, own in study.overall.items() if score != TOP_LABEL}
    if not found.settings.classes:
        fitted = tuple(score for score, sample in samples.items() if _is_fitted(sample))
    else:
        first, *others = samples.values()
        is_fitted = _is_fitted(first) if len(others) == 1 else _are_fitted([first, *others])
        fitted = (ALL_ROWS,) * is_fitted
    return replace(found, settings=replace(found.settings, fitted_here=fitted))


def _is_fitted(sample: Sample) -> bool:
    if not (level := abs(_z(sample.by_bucket, 1.0))) < _LEVEL or _has_round_scores(sample):
        return False
    buckets = sample.buckets
    variances = buckets.rows * (buckets.scores * (1 - buckets.scores) + 1e-300)
    centre = np.average(log_odds(buckets.scores, 1e-12), weights=variances)
    slope = _z(sample.cohort, log_odds(sample.cohort.scores, 1e-12) - centre)
    return _SLOPES[0] < slope < _SLOPES[1] and level * slope < _PRODUCT


def _has_round_scores(sample: Sample) -> bool:
    """One value, or a few that were set by hand. Whole events can equal what such scores expect."""
    values = sample.buckets.scores
    is_round = abs(values - values.round(3)).max() < 1e-7
    return len(values) == 1 or (len(values) <= MOST_ON_A_SCALE and bool(is_round))


def _are_fitted(classes: list[Sample]) -> bool:
    """A multinomial fit makes every class's level exact, and ``Σ(y - s) ln s`` over them all."""
    if not all(
        abs(_z(own.by_bucket, 1.0)) < _LEVEL and not _has_round_scores(own) for own in classes
    ):
        return False
    cohorts = [sample.cohort for sample in classes]
    terms = sum((rows.outcomes - rows.scores) * np.log(rows.scores.clip(1e-12)) for rows in cohorts)
    mean, spread = cohorts[0].mean(np.asarray(terms))
    return _SLOPES[0] * spread.error < mean < _SLOPES[1] * spread.error


def _z(rows: Rows, direction: Floats | float) -> float:
    mean, spread = rows.mean((rows.outcomes - rows.scores) * direction)
    return mean / (spread.error or np.nan)


ANALYSIS = Analysis(
    measure=_measure,
    objections=lambda found: [Objection("training_rows", s) for s in found.settings.fitted_here],
)
