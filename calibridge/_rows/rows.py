"""Checked scores and outcomes, with how they were sampled and how they were followed up."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from calibridge._errors import InputError
from calibridge._numerics.arrays import Counts, Floats, Indices
from calibridge._rows import checks
from calibridge._rows.complex_design import ComplexDesign
from calibridge._rows.design import Design
from calibridge._rows.labels import members_of
from calibridge._rows.outcomes import encode_outcomes
from calibridge._rows.splits import draw_folds
from calibridge._rows.units import FEWEST_UNITS, Spread, or_ones, product
from calibridge._rows.unseen import UnseenCases
from calibridge._rows.weighted_rows import WeightedRows

if TYPE_CHECKING:
    from calibridge._rows.variance import VarianceEstimator


@dataclass(frozen=True)
class Rows(WeightedRows):
    @staticmethod
    def of(scores: Floats, outcomes: Counts, frequencies: Floats | None) -> "Rows":
        """Independent rows. One of frequency 0 is a row repeated no times."""
        return Rows(scores, outcomes, Design(frequencies)).counted

    def in_folds(self, generator: np.random.Generator) -> tuple["Rows", Indices, Indices]:
        """For cross-validation: pieces of the rows, each one's fold, and the row it comes from."""
        source, design, folds = draw_folds(self.design, self.outcomes, generator)
        return self if design is self.design else self._taken(source, design), folds, source

    def order_by_content(self, *more: Floats) -> Indices:
        """An order that depends on what the rows, and `more` columns, hold and on nothing else."""
        drawn = self.design.frequencies, self.design.sampling_weights, self.design.clusters
        columns = self.follow_up.weights, *drawn, self.follow_up.times, self.follow_up.strata
        present = (column for column in columns if column is not None)
        scores = self.scores.reshape(len(self), -1).T
        if np.diff(scores[-1][order := scores[-1].argsort()]).all():
            return order
        return np.lexsort([*present, *more, self.outcomes, *scores])

    def rescored(self, scores: Floats) -> Self:
        return replace(self, scores=scores)

    def imputed_copies(self) -> list["Rows"]:
        """Each as a table of its own. A group that was imputed may have no rows in some."""
        if not isinstance(design := self.design, ComplexDesign) or design.copies is None:
            return []
        return [
            self._taken(own, design.of_copy(own)) for own in members_of(design.copies) if len(own)
        ]

    def weighted_within(self, groups: Indices) -> "Rows":
        """With fixed weights, by which each group's known rows stand for its own censored ones."""
        if self.follow_up.weights is None:
            return self
        factors = np.ones(len(self))
        for members in members_of(groups):
            factors[members] = product(factors[members], self.take(members).follow_up.weights)
        return Rows(self.scores, self.outcomes, self.design.reweighted(factors))

    def completed_within(self, parts: Indices) -> Floats:
        """An outcome for every row, censored or not, from its part's own follow-up if that is long
        enough. Their means hold even where censoring differs, if the outcome does not.
        """
        if self.follow_up.weights is None:
            return self.outcomes.astype(float)
        residuals = self.outcomes - self.scores
        completed = self.follow_up.completed(residuals)
        for members in filter(len, members_of(parts)):
            with suppress(InputError):
                completed[members] = self.take(members).follow_up.completed(residuals[members])
        return self.scores + completed

    def stabilised(self, parts: Indices) -> "Rows":
        """The counted rows, with stabilised weights (Robins, Hernán and Brumback, 2000): each
        part's are multiplied by its mean G. Its event rate stays, but no part rests on a few heavy
        rows.
        """
        drawn = self.design.weights
        survival = product(or_ones(self.follow_up.censoring_survival, len(self)), drawn)
        factors = (np.bincount(parts, survival) / np.bincount(parts, drawn))[parts]
        # The trace keeps every row, and the squares of the weights above 0.
        design = self.weighted_design.reweighted(factors / factors.max() + 1e-50)
        return Rows(self.scores, self.outcomes, design).counted

    @property
    def variance(self) -> "VarianceEstimator":
        from calibridge._rows import variance  # it loads SciPy, which applying a rule must not

        design = self.weighted_design
        is_binomial = design.case_weights is None and design.has_independent_rows
        return variance.ModelBased() if is_binomial else variance.Sandwich(self)

    def mean(self, values: Floats) -> tuple[float, Spread]:
        mean, terms = self.design.centred(self.follow_up.completed(values))
        return mean, self.spread(terms)

    def spread(self, terms: Floats) -> Spread:
        """As `Design.spread`, and allowing for heavy cases that the sample may lack."""
        spread, unseen = self.design.spread(terms), self.unseen_cases
        return spread if unseen is None else spread._replace(unseen=unseen.variance(terms))

    @cached_property
    def unseen_cases(self) -> UnseenCases | None:
        is_even = self.design.case_weights is None
        if is_even or not checks.are_probabilities(self.scores.min(), self.scores.max()):
            return None
        is_censored = self.follow_up.weights is not None
        return UnseenCases(Rows(self.scores, self.outcomes, self.design) if is_censored else self)

    def squared_errors(self) -> Floats:
        return (self.scores - self.outcomes) ** 2

    @property
    def risk(self) -> float:
        """The share with the event among all the rows, censored or not."""
        return min(float(self.events.sum()) / self.total * self.follow_up.represented, 1.0)

    def unseen_weights(self) -> tuple[float, float]:
        """Of a non-event and an event that the sample might have missed: the mean weight of such a
        case, when cases are drawn in proportion to their weight.
        """
        if (each := self.weighted_design.case_weights) is None:
            return 1.0, 1.0
        of_others, of_events = (
            float(weights @ each / weights.sum()) if weights.any() else 1.0
            for weights in (self.non_events, self.events)
        )
        # If non-events differ in weight, an event may hide among the heavy ones.
        lightest = each.min(where=self.non_events > 0, initial=np.inf)
        return of_others, max(of_events, of_others * min(1, of_events / lightest))

    def rarer_class(self) -> float:
        return min(self.effective_units(self.outcomes == value) for value in (0, 1))

    @cached_property
    def has_enough_units(self) -> bool:
        return self.effective_units() > FEWEST_UNITS - 0.5

    @cached_property
    def has_enough_of_each_class(self) -> bool:
        return self.rarer_class() > FEWEST_UNITS - 0.5

    def headcount(self) -> tuple[float, float]:
        """The rows and the events that were seen, each counted as often as its frequency."""
        seen = Rows(self.scores, self.outcomes, Design(self.design.frequencies))
        counts = seen.total, float(seen.events.sum())
        # The fractions of imputed copies sum to whole rows but for round-off.
        return counts if self.design.copies is None else (round(counts[0], 6), round(counts[1], 6))

    @cached_property
    def fitting_weights(self) -> Floats | None:
        """Scaled to what the rows can teach, which a prior or a smoothed target is set against."""
        effect = self.variance.design_effect()
        return self.weights if effect == 1 else or_ones(self.weights, len(self)) / effect

    @property
    def has_both_classes(self) -> bool:
        return bool(self.events.any() and self.non_events.any())


def checked_rows(
    y: ArrayLike,
    p: ArrayLike,
    sample_weight: ArrayLike | None = None,
    pos_label: Hashable | None = None,
    *,
    names: tuple[str, str] | None = None,
    any_range: bool = False,
) -> Rows:
    """Check outcomes, scores and weights.

    `names` are for a caller with another interface, scikit-learn's or R's. Messages then call the
    first two so, and do not advise `pos_label`, which it lacks.
    """
    y_name, p_name = names or ("y", "p")
    outcomes, _ = encode_outcomes(y, pos_label, y_name, takes_pos_label=names is None)
    scores = checks.as_scores(p, p_name, any_range=any_range)
    columns = {y_name: outcomes, p_name: scores}
    if sample_weight is not None:
        columns["sample_weight"] = checks.as_weights(sample_weight, "sample_weight")
    checks.check_same_length(columns)
    return Rows.of(scores, outcomes, columns.get("sample_weight"))


def ranked_rows(
    y: ArrayLike, p: ArrayLike, sample_weight: ArrayLike | None, pos_label: Hashable | None
) -> Rows:
    """As `checked_rows`, for what needs only the order of the scores."""
    rows = checked_rows(y, p, sample_weight, pos_label, any_range=True)
    return rows.rescored(checks.for_ranking(rows.scores))
