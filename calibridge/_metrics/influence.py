"""Influence functions (Hampel, 1974), by the delta method: each row's part in a metric's error."""

from typing import NamedTuple

import numpy as np

from calibridge._metrics import formulas
from calibridge._metrics.sample import Sample
from calibridge._numerics.arrays import Floats
from calibridge._numerics.log_odds import sigmoid
from calibridge._rows.rows import Rows
from calibridge._rows.units import Spread, product


class Influence(NamedTuple):
    """The metric's error is near the sum of `terms` over all rows, weighted as they were drawn."""

    terms: Floats
    #: For a logistic coefficient, its standard error in the regression's own model.
    model_error: float | None = None

    def spread(self, rows: Rows) -> Spread:
        if self.model_error is not None and rows.variance.is_binomial:
            return Spread(self.model_error, np.inf)
        return rows.design.spread(self.terms)


def _of_mean(rows: Rows, values: Floats) -> Floats:
    """``(v - mean v) / n``."""
    centred = values - np.average(values, weights=rows.weights)
    return rows.follow_up.completed(centred / rows.total)


def mean_loss(loss: formulas.Loss, sample: Sample) -> Influence:
    rows = sample.cohort
    return Influence(_of_mean(rows, loss(rows.scores, rows.outcomes)))


def risk(sample: Sample) -> Influence:
    rows = sample.cohort
    events = rows.follow_up.events_among(np.ones(len(rows), dtype=bool), rows.outcomes)
    return Influence((events - rows.risk) / rows.total)


def uncertainty(sample: Sample) -> Influence:
    of_rate = _of_mean(sample.cohort, sample.cohort.outcomes)
    return Influence((1 - 2 * formulas.event_rate(sample)) * of_rate)


def scaled_brier(sample: Sample) -> Influence:
    """Of ``1 - B / U``: ``(B / U dU - dB) / U``."""
    base, brier = formulas.uncertainty(sample), mean_loss(formulas.squared_loss, sample).terms
    return Influence((formulas.brier(sample) / base * uncertainty(sample).terms - brier) / base)


def discrimination(sample: Sample) -> Influence:
    rows = sample.cohort
    remaining = formulas.squared_loss(sample.isotonic.linear_map()(rows.scores), rows.outcomes)
    return Influence(uncertainty(sample).terms - _of_mean(rows, remaining))


def observed_expected(sample: Sample) -> Influence:
    """Of ``O / E``: ``(dO - O / E dE) / E``. Every row drawn has a part in E."""
    rows, expected = sample.cohort, formulas.mean_score(sample)
    of_scores = (expected - rows.scores) * (rows.risk / expected / expected / rows.total)
    return Influence(risk(sample).terms / expected + of_scores)


def auc(sample: Sample) -> Influence:
    """From the placements: the share of the other class that each row is ranked rightly against
    (DeLong, DeLong and Clarke-Pearson, 1988).
    """
    rows, order = sample.cohort, sample.cohort.scores.argsort()
    ranked, tie = rows.scores[order], np.empty(len(rows), dtype=np.intp)
    tie[order] = np.append(0, ranked[1:] > ranked[:-1]).cumsum()
    events, others = (np.bincount(tie, part) for part in (rows.events, rows.non_events))
    area = formulas.auc(sample)
    of_events = ((others.cumsum() - others / 2) / others.sum() - area) / events.sum()
    of_others = (1 - (events.cumsum() - events / 2) / events.sum() - area) / others.sum()
    terms = np.where(rows.outcomes, of_events[tie], of_others[tie])
    return Influence(rows.follow_up.completed(terms))


def logistic_coefficients(rows: Rows, fitted: Floats, feature: Floats | None) -> list[Influence]:
    """Of a logistic intercept and any slope: the score ``(y - p) x`` over the information."""
    variance, completed = product(fitted * (1 - fitted), rows.weights), rows.follow_up.completed
    residuals, information = rows.outcomes - fitted, float(variance.sum())
    level = completed(residuals / information)
    if feature is None:
        return [Influence(level, information**-0.5)]
    centre = float(variance @ feature) / information
    centred = feature - centre
    of_slope = float(variance @ centred**2)
    slope = completed(residuals * centred / of_slope)
    error = (1 / information + centre**2 / of_slope) ** 0.5
    return [Influence(level - centre * slope, error), Influence(slope, of_slope**-0.5)]


def calibration_intercept(sample: Sample) -> Influence:
    (shift,) = sample.logistic_fits["calibration_intercept"].coefficients
    return logistic_coefficients(sample.cohort, sigmoid(sample.log_odds() + shift), None)[0]


def calibration_slope(sample: Sample) -> Influence:
    (shift, slope), z = sample.logistic_fits["calibration_slope"].coefficients, sample.log_odds()
    return logistic_coefficients(sample.cohort, sigmoid(shift + slope * z), z)[1]
