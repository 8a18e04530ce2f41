"""Four metrics over groups: each group's rows as equally precise independent counts, pooled."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from calibridge._inference.likelihoods import Cells, Ratios, Shares, intercepts, slopes
from calibridge._inference.random_effects import Likelihoods, Pooled, pool
from calibridge._metrics import formulas, influence
from calibridge._metrics.sample import Sample
from calibridge._numerics.arrays import Floats
from calibridge._numerics.log_odds import finite_log_odds, sigmoid
from calibridge._rows.rows import Rows
from calibridge._rows.units import or_ones

#: A larger group's log-odds are merged, at so many even steps and as many quantiles.
_CUTS = 64


class Estimate(NamedTuple):
    """One group's row in the table of metrics."""

    sample: Sample
    value: float
    standard_error: float


class Model(NamedTuple):
    likelihoods: Likelihoods
    #: The way back from θ to the metric.
    back: Callable[[Any], Any] = np.positive
    #: What τ is multiplied by.
    unit: float = 1.0


def _observed_expected(groups: list[Estimate]) -> Model:
    """On the log scale, as Debray and others (2017) advise."""
    cohorts = [group.sample.cohort for group in groups]
    expected = np.array([formulas.mean_score(group.sample) for group in groups])
    risks, sizes = np.array([(rows.risk, _size(rows)) for rows in cohorts]).T
    errors = expected * [_error(group, influence.observed_expected) for group in groups]
    cases = _cases(cohorts, risks, errors**2, sizes)
    return Model(Ratios(risks, cases, expected), np.exp)


def _auc(groups: list[Estimate]) -> Model:
    """On the logit scale, as a share of cases that are first taken as ``1 / (1 / n₁ + 1 / n₀)``."""
    cohorts = [group.sample.cohort for group in groups]
    classes = np.array([[_size(g.sample.rows, y) for y in (0, 1)] for g in groups])
    areas, errors = np.array([(g.value, _error(g, influence.auc)) for g in groups]).T
    # The rarer class's placements are centred on their own mean, which costs one of them.
    rarer = classes.min(axis=1)
    variances = errors**2 * rarer / np.where(rarer > 1.5, rarer - 1, np.nan)
    cases = _cases(cohorts, areas, variances, 1 / (1 / classes).sum(axis=1))
    return Model(Shares(areas, cases), expit)


def _intercept(groups: list[Estimate]) -> Model:
    return Model(intercepts(_cells(groups, "calibration_intercept")))


def _slope(groups: list[Estimate]) -> Model:
    """Of log-odds that are scaled to an sd of 1, so that one set of knots serves any scores."""
    cells = _cells(groups, "calibration_slope")
    cases = cells.totals(cells.cases)
    centred = cells.log_odds - (cells.totals(cells.cases * cells.log_odds) / cases)[cells.group]
    unit = float(np.mean(cells.totals(cells.cases * centred**2) / cases)) ** -0.5
    return Model(slopes(cells._replace(log_odds=centred * unit)), lambda x: x * unit, unit)


def _expects_events(sample: Sample) -> bool:
    return formulas.mean_score(sample) > 0


def _can_rank(sample: Sample) -> bool:
    return sample.rows.has_both_classes and sample.view.scores[0] < sample.view.scores[-1]


def _unsettled(sample: Sample) -> Sample:
    return sample if sample.settled is None else sample.take(~sample.settled)


def _has_slope(whole: Sample) -> bool:
    sample = _unsettled(whole)
    return _can_rank(sample) and bool(np.ptp(finite_log_odds(sample.view.scores)) > 1e-9)


#: Each metric's model, and whether a group says anything of it.
POOLED: dict[str, tuple[Callable[[list[Estimate]], Model], Callable[[Sample], bool]]] = {
    "observed_expected": (_observed_expected, _expects_events),
    "calibration_intercept": (_intercept, lambda _: True),
    "calibration_slope": (_slope, _has_slope),
    "auc": (_auc, _can_rank),
}


def pool_metric(name: str, groups: list[Estimate]) -> tuple[Pooled, int] | None:
    """On the metric's own scale, with the number of groups that count; None if too few do."""
    model_of, is_informative = POOLED[name]
    groups = [group for group in groups if is_informative(group.sample)]
    # Groups that each lie within a cluster may share it, and so be far from independent.
    if len(groups) < 2 or all(g.sample.cohort.design.cluster_count == 1 for g in groups):
        return None
    model = model_of(groups)
    if (pooled := pool(model.likelihoods)) is None:
        return None
    with np.errstate(over="ignore"):
        back = Pooled(*model.back(np.array(pooled)))
    return back._replace(tau=pooled.tau * model.unit, p_value=pooled.p_value), len(groups)


def _size(rows: Rows, outcome: int | None = None) -> float:
    """Kish's (1965) count of the known cases, or of one class, whatever their clusters.

    It is not shrunk towards the other groups', which may have lost far fewer to follow-up.
    """
    rows = rows.counted
    chosen = slice(None) if outcome is None else rows.outcomes == outcome
    if rows.design.weights is None:
        return len(rows.outcomes[chosen])
    weights = rows.design.weights[chosen]
    return float(
        weights.sum() ** 2 / (weights @ or_ones(rows.design.case_weights, len(rows))[chosen])
    )


def _error(group: Estimate, of_metric: Callable[[Sample], influence.Influence]) -> float:
    """The table has none where a group is too small for an interval of its own."""
    if math.isfinite(group.standard_error):
        return group.standard_error
    return of_metric(group.sample).spread(group.sample.cohort).error


def _cases(cohorts: list[Rows], shares: Floats, variances: Floats, sizes: Floats) -> Floats:
    """The independent cases in which each share s would have its variance v.

    The design effect is v over ``(s (1 - s) + v) / size``, which is unbiased for the binomial's.
    """
    of_one = shares * (1 - shares) + variances
    effects = sizes * variances / (of_one + 1e-300)
    return sizes / _steadied(cohorts, effects, sizes * of_one)


def _steadied(cohorts: list[Rows], effects: Floats, events: Floats) -> Floats:
    """Each of k groups' design effect, shrunk towards their mean as if that rested on k events.

    A group's own effect moves with its estimate, which biases the mean by about ``1 / events``.
    Giving it the weight ``events / (events + k)`` keeps that bias within the mean's own error,
    ``1 / √(k events)``, at any size. With fewer clusters than events, the clusters count instead.
    """
    units = np.array([rows.effective_units() for rows in cohorts])
    is_known = (effects > 1e-12) & (events > 0) & (units > 1 + 1e-9)
    if not is_known.any():
        return np.ones(len(cohorts))
    effective = events / np.average(effects[is_known], weights=events[is_known])
    known = np.where(is_known, np.minimum(effective, units - 1), 0)
    own = known / (known + len(cohorts))
    weighted = own * np.nan_to_num(effects)
    return weighted + (1 - own) * weighted.sum() / own.sum()


def _cells(groups: list[Estimate], name: str) -> Cells:
    """With the weights scaled so that the score's variance is its information (Rao and Scott,
    1981). Independent rows stay as they are, as in `glm`.
    """
    samples = [_unsettled(group.sample) for group in groups]
    cohorts, merged = [sample.cohort for sample in samples], list(map(_merged, samples))
    scales = np.ones(len(groups))
    if not all(rows.variance.is_binomial for rows in cohorts):
        sizes, risks, totals = np.array([(_size(r), r.risk, r.total) for r in cohorts]).T
        effects = sizes / totals * [_overstatement(sample, name) for sample in samples]
        scales = sizes / totals / _steadied(cohorts, effects, sizes * risks * (1 - risks))
    group = np.arange(len(groups)).repeat([cells.shape[1] for cells in merged])
    log_odds, cases, events = np.hstack(merged)
    return Cells(group, log_odds, cases * scales[group], events * scales[group])


def _overstatement(sample: Sample, name: str) -> float:
    """The variance of a coefficient's score, over what it would be were the weights counts."""
    rows, (*level, last) = sample.cohort, sample.logistic_fits[name].coefficients
    if math.isnan(last):
        return math.nan
    z, weights = finite_log_odds(rows.scores), or_ones(rows.weights, len(rows))
    fitted = sigmoid(level[0] + last * z if level else last + z)
    each = fitted * (1 - fitted) + 1e-300
    x, leverages = np.ones(len(rows)), each / (weights @ each)
    if level:
        x = z - np.average(z, weights=weights * each)
        leverages += each * x**2 / (weights @ (each * x**2))
    # The fit leans towards heavy rows, which would hide their variance (MacKinnon and White, 1985).
    leverages *= or_ones(rows.weighted_design.case_weights, len(rows))
    terms = (rows.outcomes - fitted) * x / np.sqrt(1 - leverages.clip(max=0.99))
    variance = rows.design.spread(rows.follow_up.completed(terms)).error ** 2
    return variance / (float(weights @ terms**2) or math.nan)


def _merged(sample: Sample) -> Floats:
    """The mean log-odds, the cases and the events of each of a group's cells."""
    view = sample.view
    z, edges = finite_log_odds(view.scores), view.tie_edges()
    if len(edges) > 2 * _CUTS:
        cuts = np.append(np.linspace(z[0], z[-1], _CUTS), z[:: len(z) // _CUTS])
        edges = np.append(np.unique(z.searchsorted(cuts)), len(z))
    cases, events = view.totals(edges)
    return np.array([np.add.reduceat(view.weigh(z), edges[:-1]) / cases, cases, events])
