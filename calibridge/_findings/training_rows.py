"""Whether a model seems to be judged on the rows that it was fitted to.

A logistic fit's score equations make ``Σ(y - s)`` zero on those rows, and ``Σ(y - s) logit s`` zero
or, under a penalty, a little more. On new rows, their z-statistics are independent standard
normals. The region is calibridge's own: see ``docs/derivations.md``.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from calibridge._findings.analysis import Analysis
from calibridge._findings.findings import Findings, Objection
from calibridge._findings.settings import ALL_ROWS, TOP_LABEL
from calibridge._findings.study import Study
from calibridge._metrics.rounding import MOST_ON_A_SCALE
from calibridge._metrics.sample import Sample
from calibridge._numerics.arrays import Floats
from calibridge._numerics.log_odds import log_odds
from calibridge._rows.rows import Rows

#: The most often that new rows are mistaken, whatever their true slope.
_CHANCE = 0.004
#: scikit-learn's solver stops when the mean of ``y - s`` is within this of zero.
_TOLERANCE = 1e-4
#: In standard errors. The first spends all the chance; past the second, the slope has no room.
_NARROWEST, _WIDEST = 0.005, 0.075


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
    level, error = _mean_residual(sample.by_bucket, 1.0)
    if not _has_a_fitted_level(sample, level, error):
        return False
    buckets = sample.buckets
    centre = np.average(log_odds(buckets.scores, 1e-12), weights=buckets.variances)
    slope, its_error = _mean_residual(sample.cohort, log_odds(sample.cohort.scores, 1e-12) - centre)
    return bool(_in_region(level / error, slope / its_error, error))


def _in_region(level: Any, slope: Any, error: float) -> Any:
    """For the two z-statistics, and the level's standard error."""
    reach = np.clip(_TOLERANCE / error, _NARROWEST, _WIDEST)
    width = 2 * ndtri(min(0.5 + _CHANCE / (2 * ndtr(reach) - 1) / 2, 1))
    return (abs(level) < reach) & (-reach / 2 < slope) & (slope < width - reach / 2)


def _has_a_fitted_level(sample: Sample, level: float, error: float) -> bool:
    return abs(level) < _WIDEST * error and not _has_round_scores(sample)


def _has_round_scores(sample: Sample) -> bool:
    """One value, or a few that were set by hand. Whole events can equal what such scores expect."""
    values = sample.buckets.scores
    is_round = abs(values - values.round(3)).max() < 1e-7
    return len(values) == 1 or (len(values) <= MOST_ON_A_SCALE and bool(is_round))


def _are_fitted(classes: list[Sample]) -> bool:
    """A multinomial fit makes every class's level exact, and ``Σ(y - s) ln s`` over them all."""
    if not all(_has_a_fitted_level(own, *_mean_residual(own.by_bucket, 1.0)) for own in classes):
        return False
    cohorts = [sample.cohort for sample in classes]
    terms = sum((rows.outcomes - rows.scores) * np.log(rows.scores.clip(1e-12)) for rows in cohorts)
    mean, spread = cohorts[0].mean(np.asarray(terms))
    return mean > -_WIDEST / 2 * spread.error


def _mean_residual(rows: Rows, direction: Floats | float) -> tuple[float, float]:
    """And its standard error."""
    mean, spread = rows.mean((rows.outcomes - rows.scores) * direction)
    return mean, spread.error or np.nan


ANALYSIS = Analysis(
    measure=_measure,
    objections=lambda found: [Objection("training_rows", s) for s in found.settings.fitted_here],
)
