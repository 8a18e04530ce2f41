"""How each metric follows from a `Sample`. s is a score, y an outcome, and means are weighted."""

import math
from collections.abc import Callable

import numpy as np

from calibridge._cautions import caution
from calibridge._errors import InputError
from calibridge._metrics.sample import GRID, Sample
from calibridge._numerics.arrays import Counts, Floats, blocks
from calibridge._numerics.bins import quantiles
from calibridge._numerics.confusion import area_under_roc
from calibridge._numerics.density import reflected_density
from calibridge._numerics.sorted_scores import SortedScores
from calibridge._rows.rows import Rows

_EPSILON = float(np.finfo(float).eps)

#: Takes scores and their outcomes, or one outcome for them all.
Loss = Callable[[Floats, Counts | int], Floats]


def squared_loss(scores: Floats, outcomes: Counts | int) -> Floats:
    return np.square(scores - outcomes)


def logarithmic_loss(scores: Floats, outcomes: Counts | int, clip: float = _EPSILON) -> Floats:
    # Exactly the score for an event, so that a tiny one keeps its digits.
    likelihood = abs(scores - (1 - outcomes))
    return -np.log(likelihood.clip(clip, 1 - clip))


def mean_loss(rows: Rows, loss: Loss) -> float:
    def total(part: slice) -> float:
        scores, events = rows.scores[part], rows.events[part]
        if rows.weights is None:
            return loss(scores, events).sum()
        return (events * loss(scores, 1) + (rows.weights[part] - events) * loss(scores, 0)).sum()

    return math.fsum(map(total, blocks(len(rows)))) / rows.total


def true_mse(true_probabilities: Floats, scores: Floats) -> float:
    """Mean squared distance from the true probabilities, which only a simulation knows."""
    return float(np.square(true_probabilities - scores).sum() / len(scores))


def brier(sample: Sample) -> float:
    """The mean of ``(s - y)²`` (Brier, 1950)."""
    return sample.exact_losses.get("brier") or mean_loss(sample.rows, squared_loss)


def log_loss(sample: Sample) -> float:
    """The logarithmic score: the mean of ``-y ln s - (1 - y) ln(1 - s)`` (Good, 1952)."""
    rows = sample.rows
    if rows.events[rows.scores == 0].any() or rows.non_events[rows.scores == 1].any():
        caution(
            "ends_counted",
            "A score of exactly 0 or 1 was wrong, so the true log loss is infinite. As in "
            "scikit-learn, log_loss counts such scores as 2.2e-16 from that end.",
        )
    return sample.exact_losses.get("log_loss") or mean_loss(rows, logarithmic_loss)


def auc(sample: Sample) -> float:
    if not sample.rows.has_both_classes:
        caution("undefined", "With one class only, auc is NaN.")
        return math.nan
    return area_under_roc(sample.view)


def scaled_brier(sample: Sample) -> float:
    """The index of prediction accuracy: ``1 - brier / uncertainty`` (Kattan and Gerds, 2018)."""
    if not sample.rows.has_both_classes:
        caution("undefined", "With one class only, scaled_brier is NaN.")
        return math.nan
    return 1 - brier(sample) / uncertainty(sample)


def mean_score(sample: Sample) -> float:
    """Over every row, whether or not its outcome came to be known."""
    return float(np.average(sample.cohort.scores, weights=sample.cohort.design.weights))


def event_rate(sample: Sample) -> float:
    return sample.view.total_events / sample.view.total_rows


def observed_expected(sample: Sample) -> float:
    """The mean of y, or the risk by the horizon, over the mean of s."""
    expected = mean_score(sample)
    if not expected:
        caution("undefined", "Every score is 0, so observed_expected is NaN.")
        return math.nan
    return sample.cohort.risk / expected


def spiegelhalter_z(sample: Sample) -> float:
    """``Σ(y - s)(1 - 2s) / √Σ(1 - 2s)² s(1 - s)``, or by the design's sd (Spiegelhalter, 1986)."""
    view, excess, variance = sample.view, 0.0, 0.0
    for part in blocks(len(view)):
        scores = view.scores[part]
        expected, tilt = view.weigh(scores, part), 1 - 2 * scores
        excess += float((view.events[part] - expected) @ tilt)
        variance += float((expected * (1 - scores)) @ (tilt * tilt))
    if not variance:
        caution("undefined", "Every score is 0, 0.5 or 1, so spiegelhalter_z is NaN.")
        return math.nan
    rows = sample.rows
    return excess / sample.cohort.variance.null_error(
        lambda: (rows.outcomes - rows.scores) * (1 - 2 * rows.scores), variance
    )


def ece(sample: Sample) -> float:
    """Mean ``|mean s - mean y|`` over the bins (Naeini, Cooper and Hauskrecht, 2015)."""
    return sample.ece_bins.average(sample.ece_bins.gaps)


def mce(sample: Sample) -> float:
    """Maximum calibration error: the largest of those gaps."""
    return float(sample.ece_bins.gaps.max())


def qmse(sample: Sample) -> float:
    """The mean ``(mean s - mean y)²`` over quantile bins (Fernandes Machado and others, 2024)."""
    return sample.quantile_bins.average(sample.quantile_bins.gaps**2)


def hosmer_lemeshow(sample: Sample) -> float:
    """``Σ(O - E)² / (E (1 - E / n))`` over quantile bins of n rows (Hosmer and Lemeshow, 1980)."""
    if not sample.cohort.variance.is_binomial:
        raise InputError(
            "hosmer_lemeshow needs independent cases, so it cannot be combined with "
            "sampling_weight, cluster, follow_up or weights with fractions. The headline test can."
        )
    bins = sample.quantile_bins
    squares = bins.rows * bins.gaps**2
    with np.errstate(divide="ignore"):  # an event at a score of 0 is infinitely far off
        variances = np.where(squares > 0, bins.mean_score * (1 - bins.mean_score), 1)
        return float((squares / variances).sum())


def hosmer_lemeshow_df(sample: Sample) -> int:
    """One for each bin that can vary. None is lost, since the model was fitted to other rows."""
    scores = sample.quantile_bins.mean_score
    return int(np.count_nonzero(scores * (1 - scores)))


def bin_accuracy(sample: Sample, threshold: float) -> Floats:
    """In each quantile bin, the share of rows where ``score > threshold`` equals the outcome."""
    view, bins = sample.view, sample.quantile_bins
    start, stop = bins.edges[:-1], bins.edges[1:]
    cut = np.clip(view.scores.searchsorted(threshold, side="right"), start, stop)
    missed = view.events_below[cut] - view.events_below[start]
    return ((cut - start - missed) + (bins.events - missed)) / bins.rows


def ece_chapter(sample: Sample, threshold: float = 0.5) -> float:
    """The mean ``|accuracy - mean s|`` over quantile bins (Fernandes Machado and others, 2024)."""
    bins = sample.quantile_bins
    return bins.average(abs(bin_accuracy(sample, threshold) - bins.mean_score))


def density_weighted_error(points: Floats, curve: Floats, density: Floats) -> float:
    """``Σf(t) (t - curve(t))² / Σf(t)``: `wmse` and `lcs` (Fernandes Machado and others, 2024)."""
    return float(density @ (points - curve) ** 2 / density.sum())


def wmse(sample: Sample) -> float:
    curve = sample.window_events / max(sample.window_size, 1)
    density = reflected_density(sample.view.scores, len(GRID), sample.options.density)
    return density_weighted_error(GRID, curve, density)


def lcs(sample: Sample) -> float:
    curve, density = sample.local_curve
    inside = np.isfinite(curve)
    if not inside.any():
        return math.nan
    return density_weighted_error(GRID[inside], curve[inside], density[inside])


def ici(sample: Sample) -> float:
    """Integrated calibration index: the mean ``|loess(s) - s|`` (Austin and Steyerberg, 2019)."""
    return float(sample.view.weigh(sample.loess_gaps).sum() / sample.view.total_rows)


def loess_gap_quantile(sample: Sample, probability: float) -> float:
    gaps, weights = sample.loess_gaps, sample.view.weights
    if weights is None:
        return float(np.quantile(gaps, probability))
    order = gaps.argsort()
    ranked = SortedScores(gaps[order], sample.view.events[order], weights[order])
    return float(quantiles(ranked, np.array([probability]))[0])


def uncertainty(sample: Sample) -> float:
    """The Brier score of always giving the event rate r: ``r (1 - r)``."""
    rate = event_rate(sample)
    return max(rate * (1 - rate), 0.0)


def brier_after_isotonic(sample: Sample) -> float:
    fit = sample.isotonic
    return float(fit.rows @ (fit.rates * (1 - fit.rates)) / sample.view.total_rows)


def miscalibration(sample: Sample) -> float:
    """``brier(s) - brier(isotonic fit)`` (Dimitriadis, Gneiting and Jordan, 2021). The floor
    removes round-off alone.
    """
    return max(brier(sample) - brier_after_isotonic(sample), 0.0)


def discrimination(sample: Sample) -> float:
    """Their ``uncertainty - brier(isotonic fit)``, with the same floor."""
    return max(uncertainty(sample) - brier_after_isotonic(sample), 0.0)
