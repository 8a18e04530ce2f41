"""How outcomes vary by chance: as the binomial says, or as the units' residuals show."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats, Indices, Locator, by_blocks
from calibridge._numerics.buckets import Buckets, bucket_scores
from calibridge._numerics.isotonic import fit_isotonic
from calibridge._rows import e_process
from calibridge._rows.bootstrap import Bootstrap, ComplexBootstrap, WildBootstrap
from calibridge._rows.units import effective_cases, korn_graubard, product
from calibridge._rows.weighted_rows import WeightedRows

#: Each can cost a pass over the rows.
_MOST_BINS = 1000


class ModelBased:
    """The binomial's variance, for independent cases of equal weight with known outcomes."""

    is_binomial = True
    log_e_process = staticmethod(e_process.by_likelihood)

    def bootstrap(self, buckets: Buckets, fitted: Floats | None = None) -> Bootstrap:
        """New outcomes for the buckets, whose variance is learnt about `fitted` or the scores."""
        return Bootstrap(buckets)

    def binomial_counts(self, cuts: Floats, events: Floats, total: Floats) -> tuple[Floats, Floats]:
        """Between cuts of the score, the independent events and cases that are as precise."""
        return events, total

    def units_in(self, buckets: Buckets) -> Floats:
        """Kish's count of the independent rows or clusters in each."""
        return buckets.rows

    def null_error(self, residuals: Callable[[], Floats], model_variance: float) -> float:
        """The sd of a weighted sum of the counted rows' residuals, if the scores are true."""
        return math.sqrt(model_variance)

    def design_effect(self) -> float:
        """By how much the weights overstate what the rows can teach a fit."""
        return 1.0


@dataclass(frozen=True)
class Sandwich:
    """The linearisation variance (Binder, 1983), for any other rows.

    It rests on the units' totals, so the weights' scale plays no part.
    """

    rows: WeightedRows
    is_binomial = False
    log_e_process = staticmethod(e_process.self_normalised)

    def bootstrap(self, buckets: Buckets, fitted: Floats | None = None) -> Bootstrap:
        kind = ComplexBootstrap if self.rows.design.is_complex else WildBootstrap
        rows = self.rows.counted.merged_in(buckets)
        return kind(replace(rows, design=rows.design.in_random_groups), buckets, fitted)

    def binomial_counts(self, cuts: Floats, events: Floats, total: Floats) -> tuple[Floats, Floats]:
        """``r (1 - r) / se²`` for a rate r, over ``(t / z)²`` (Korn and Graubard, 1998).

        It is at most the cases drawn; and where the rate has no error, it is Kish's count.
        """
        rows = self.rows
        if len(total) > _MOST_BINS:
            raise InputError(f"With this design, a curve has at most {_MOST_BINS:,} bins.")
        if rows.merger is not None:
            rows = rows.merged_in(bucket_scores(rows.view, 2, rows.view.scores.searchsorted(cuts)))
        bins = (
            by_blocks(Locator(cuts), rows.scores, np.intp)
            if len(cuts)
            else np.zeros(len(rows), np.intp)
        )
        # Summed afresh, since running totals leave a bin of events alone just short of 1.
        hit, missed = (np.bincount(bins, part) for part in (rows.events, rows.non_events))
        rates, totals = hit / (hit + missed), hit + missed
        kish = rows.weighted_design.units_in(bins, totals)
        errors = _errors_in(rows, bins, (rows.outcomes - rates[bins]) / totals[bins])
        variances = np.square(errors) * korn_graubard(np.maximum(kish - 1, 1), 0.025)
        drawn = np.bincount(bins, rows.design.cases).astype(float)
        cases = effective_cases(drawn, variances, rates * (1 - rates) / drawn)
        cases = np.where((variances > 0) & (rates < 1), cases, kish)
        return rates * cases, cases

    def units_in(self, buckets: Buckets) -> Floats:
        rows = self.rows.counted
        return rows.design.units_in(buckets.holding(rows.scores), buckets.rows)

    def null_error(self, residuals: Callable[[], Floats], model_variance: float) -> float:
        design = self.rows.counted.design
        if not (terms := residuals()).any():
            return math.sqrt(model_variance)
        # Fewer events than were predicted leave residuals too small for a calibrated model.
        shortfall = model_variance / (float(product(terms, design.weights) @ terms) or math.inf)
        return math.sqrt(design.sum_of_squares(terms) * max(1, shortfall)) or math.inf

    def design_effect(self) -> float:
        """``Σ(cluster's Σwr)² / Σwr²`` for isotonic residuals r, and no less than unclustered."""
        rows = self.rows.counted
        design = rows.design
        if design.sampling_weights is None and design.has_independent_rows:
            return rows.total / design.count(len(rows)) if design.kind == "shares" else 1.0
        # A trace of the event rate leaves residuals where the scores separate the classes.
        fitted = 0.999 * fit_isotonic(rows.view).linear_map()(rows.scores)
        residuals = rows.outcomes - fitted - 0.001 * rows.events.sum() / rows.total
        weighted = product(residuals, design.weights)
        unclustered = float(weighted @ product(residuals, design.case_weights))
        model = float(weighted @ residuals)
        return max(design.sum_of_squares(residuals), unclustered) / model if model > 1e-20 else 1.0


def _errors_in(rows: WeightedRows, bins: Indices, terms: Floats) -> Floats:
    """The standard error of the sum of the terms in each bin."""
    design, count = rows.design, int(bins.max()) + 1
    if (
        (clusters := design.cluster_count)
        and not design.is_complex
        and rows.follow_up.weights is None
    ):
        squares = (design.unit_totals(terms, bins) ** 2).sum(axis=0)
        return np.sqrt(squares * clusters / (clusters - 1 or np.nan))
    # Merging independent rows would change the count of units.
    which, units = rows.merged(2 * bins + rows.outcomes) if clusters else (slice(None), design)
    held, own, complete = bins[which], terms[which], rows.follow_up.completed
    return np.array([units.spread(complete(own * (held == i))).error for i in range(count)])


#: Both have the same methods, which `ModelBased` describes.
VarianceEstimator = ModelBased | Sandwich
