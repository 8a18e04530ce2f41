"""Influence functions (Hampel, 1974), by the delta method: each row's part in a metric's error."""

from typing import NamedTuple

import numpy as np

from calibridge._metrics import formulas
from calibridge._metrics.sample import Sample
from calibridge._numerics.arrays import Floats, blocks
from calibridge._numerics.log_odds import sigmoid
from calibridge._numerics.sorted_scores import SortedScores, ascending_order
from calibridge._rows.rows import Rows
from calibridge._rows.units import Spread, or_ones, product


class Influence(NamedTuple):
    """The metric's error is near the sum of `terms` over all rows, weighted as they were drawn."""

    terms: Floats
    #: For a logistic coefficient, its standard error in the regression's own model.
    model_error: float | None = None

    def spread(self, rows: Rows) -> Spread:
        if self.model_error is not None and rows.variance.is_binomial:
            return Spread(self.model_error, np.inf)
        return rows.spread(self.terms)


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
    rows, area, terms = sample.cohort, formulas.auc(sample), np.empty(len(sample.cohort))
    order, view = ascending_order(rows.scores), sample.view
    if sample.rows is not rows:  # censored rows need terms too
        view = SortedScores(
            rows.scores[order], rows.events[order], or_ones(rows.weights, len(rows))[order]
        )
    edges = view.tie_edges()
    events, others = view.total_events, view.total_rows - view.total_events
    for part in blocks(len(edges) - 1):
        own = edges[part.start : part.stop + 1]
        # The events and all the rows that lie below each tie, with half of those in it.
        hit, seen = (
            (of[1:] + of[:-1]) / 2 for of in (view.events_below[own], view.rows_below(own))
        )
        both = ((seen - hit) / others - area) / events, (1 - hit / events - area) / others
        held = order[own[0] : own[-1]]
        each = both if len(held) < len(own) else [of.repeat(np.diff(own)) for of in both]
        terms[held] = np.where(rows.outcomes[held], *each)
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


def _fitted(sample: Sample, log_odds: Floats) -> Floats:
    """A row that is fitted by its own outcome has no influence."""
    if sample.settled is None:
        return sigmoid(log_odds)
    return np.where(sample.settled, sample.cohort.outcomes, sigmoid(log_odds))


def calibration_intercept(sample: Sample) -> Influence:
    (shift,) = sample.logistic_fits["calibration_intercept"].coefficients
    return logistic_coefficients(sample.cohort, _fitted(sample, sample.log_odds + shift), None)[0]


def calibration_slope(sample: Sample) -> Influence:
    (shift, slope), z = sample.logistic_fits["calibration_slope"].coefficients, sample.log_odds
    return logistic_coefficients(sample.cohort, _fitted(sample, shift + slope * z), z)[1]
