"""From checked columns to the rows of any group, with their design and follow-up."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from calibridge._cautions import caution
from calibridge._errors import InputError
from calibridge._numerics.arrays import Counts, Flags, Floats, Indices
from calibridge._numerics.hazards import median_time
from calibridge._numerics.log_odds import log_odds
from calibridge._numerics.risk_times import tied_times
from calibridge._rows.censoring import Censoring
from calibridge._rows.censoring_model import dependence
from calibridge._rows.classes import ClassRows
from calibridge._rows.complex_design import ComplexDesign, Layers
from calibridge._rows.design import Design, WeightKind
from calibridge._rows.follow_up import followed
from calibridge._rows.ordering import numbered_by_content
from calibridge._rows.rows import Rows
from calibridge._rows.units import or_ones, product

#: "auto" models censoring if it follows the scores with a p-value below this.
DEPENDENT_CENSORING = 0.01
#: It must do so this clearly to overrule the user, or to single out one of a table's columns.
CLEAR_DEPENDENCE = 0.001
#: Censoring weights that leave rows worth under this share of their number get a warning.
_LEAST_WORTH = 0.1
#: So does a censoring survival G below this, in more than this share of the rows.
_SELDOM = 0.05
#: Whole weights that are no counts and have a larger mean are amounts, whose scale means nothing.
_MOST_AS_GIVEN = 10


@dataclass(frozen=True)
class Sampling:
    """Checked columns that hold for every row, from which any group gets its own design."""

    #: Whether the event was seen at any time; or each row's position among several classes.
    events: Counts
    weight: Floats | None = None
    sampling_weight: Floats | None = None
    clusters: Indices | None = None
    follow_up: Floats | None = None
    horizon: float | None = None
    competing: Flags | None = None
    #: The log-odds of each model, if censoring is taken to follow them.
    censoring_predictors: Floats | None = None
    censoring_p_value: float = math.nan
    #: Censoring is estimated within each.
    groups: Indices | None = None
    layers: Layers = Layers()  # noqa: RUF009
    #: False if the weights are whole, and yet cannot count independent cases.
    may_be_counts: bool = True
    #: For merged rows: as in `Design`, and the kind of the weights before they were merged.
    alike: Floats | None = None
    kind: WeightKind | None = None

    def unclustered(self) -> "Sampling":
        layers = self.layers._replace(strata=None, stratum_sizes=None)
        return replace(self, clusters=None, layers=layers)

    def numbered(self, scores: Floats | None, others: Iterable[Any] = ()) -> "Sampling":
        """With its clusters and imputed persons as `numbered_by_content`."""
        more = self.weight, self.sampling_weight, self.follow_up, *others, self.groups
        cases = self.weight
        if self.sampling_weight is not None:
            cases = product(np.sign(self.sampling_weight), cases)
        content = self.events, scores, cases, [column for column in more if column is not None]

        def anew(units: Indices | None) -> Indices | None:
            return None if units is None else numbered_by_content(units, *content)

        layers = self.layers._replace(persons=anew(self.layers.persons))
        return replace(self, clusters=anew(self.clusters), layers=layers)

    def __post_init__(self) -> None:
        if self.clusters is not None and not self.clusters.any():
            raise InputError(
                "cluster (--cluster) has the same label in every row, and one cluster gives no "
                "measure of uncertainty."
            )

    def counted(self, which: Indices | slice = slice(None)) -> Indices | slice:
        """These rows, less any of weight 0."""
        for column in (self.weight, self.sampling_weight):
            if column is not None and not column[which].all():
                which = np.arange(len(column))[which][column[which] > 0]
        return which

    def rows(self, scores: Floats, which: Indices | slice = slice(None)) -> Rows:
        which = self.counted(which)
        if not len(outcomes := self.events[which]):
            raise InputError("Every row has a weight of 0.")
        design = self._design(which)
        if (censored := self._censored(which, design)) is None:
            return (Rows if scores.ndim == 1 else ClassRows)(scores[which], outcomes, design)
        outcomes = outcomes * (censored.times <= censored.horizon)
        rows = Rows(scores[which], outcomes, design, followed(censored, design.weights))
        _mention_heavy_rows(rows)
        return rows

    def _censored(self, which: Indices | slice, design: Design) -> Censoring | None:
        if self.follow_up is None or self.horizon is None:
            return None
        ended, predictors = self.ended, self.censoring_predictors
        predictors = np.empty((0, len(ended))) if predictors is None else predictors
        columns = self._times[which], ended[which], predictors[:, which]
        groups = None if self.groups is None else self.groups[which]
        return Censoring.of(self.horizon, *columns, groups, design)

    def censored(self) -> tuple[Censoring, Design]:
        """Of all the counted rows, which must have follow-up."""
        design = self._design(which := self.counted())
        censoring = self._censored(which, design)
        assert censoring is not None
        return censoring, design

    def for_rivals(self, scores: Iterable[Floats], censoring: str | None) -> "Sampling":
        """With the one kind of censoring weights that these models, and all groups, share."""
        if censoring is None:
            return self
        # Scores that are not probabilities are on some such scale already.
        predictors = [log_odds(s, 1e-6) if 0 <= s.min() <= s.max() <= 1 else s for s in scores]
        # A copy of a model would only take knots from the others.
        distinct = np.array([*{values.tobytes(): values for values in predictors}.values()])
        modelled = replace(self, censoring_predictors=distinct)
        p_value = dependence(*modelled.censored())
        if censoring == "independent" and p_value < CLEAR_DEPENDENCE:
            caution(
                "dependent_loss",
                f"Loss to follow-up before {self.horizon:g} follows the scores, so taking "
                "censoring (--censoring) as independent biases the results.",
            )
        is_modelled = censoring == "score" or (
            censoring == "auto" and p_value < DEPENDENT_CENSORING
        )
        return replace(modelled if is_modelled else self, censoring_p_value=p_value)

    def census(self) -> dict[str, float]:
        """The rows by their state at the horizon, each as often as its frequency."""
        assert self.horizon is not None
        which = self.counted()
        design, times, ended = self._design(which), self._times[which], self.ended[which]
        by_then, is_event = ended & (times <= self.horizon), self.events[which] > 0
        censored = ~ended & (times < self.horizon)
        states = {"events": by_then & is_event, "competing": by_then & ~is_event, "lost": censored}
        states = {"rows": times >= 0, **states, "at_risk": ~(by_then | censored)}
        frequencies = or_ones(design.frequencies, len(times))
        counts = {name: float(frequencies @ of) for name, of in states.items()}
        return counts | {"median_follow_up": median_time(times, ~ended, design.weights)}

    @cached_property
    def _times(self) -> Floats:
        assert self.follow_up is not None
        assert self.horizon is not None
        return tied_times(self.follow_up, self.horizon)

    @cached_property
    def ended(self) -> Flags:
        return self.events > 0 if self.competing is None else (self.events > 0) | self.competing

    @property
    def censoring(self) -> str:
        return "independent" if self.censoring_predictors is None else "score"

    def _design(self, which: Indices | slice) -> Design:
        design = Design(self.weight, self.sampling_weight, self.clusters, self.weight_kind)
        design = replace(design, alike=self.alike).take(which)
        if design.frequencies is not None and design.kind == "shares":
            mean = design.frequencies.sum() / design.count(len(design.frequencies))
            design = replace(design, frequencies=design.frequencies / mean)
        design = ComplexDesign.over(design, self.layers.take(which))
        if design.sampling_weights is None:
            return design
        # They are scaled to sum to the cases, which windows of rows are counted in.
        scaled = design.sampling_weights / design.sampling_weights.max()
        scaled *= design.count(len(scaled)) / product(scaled, design.frequencies).sum()
        return replace(design, sampling_weights=scaled)

    @property
    def has_counts(self) -> bool:
        return self.weight is not None and self.weight_kind == "cases"

    @cached_property
    def weight_kind(self) -> WeightKind:
        if self.weight is None or self.kind:
            return self.kind or "cases"
        mean = self.weight.sum() / np.count_nonzero(self.weight)
        return kind_of_weights(mean, not (self.weight % 1).any(), self.may_be_counts)


def kind_of_weights(mean: float, are_whole: bool, may_be_counts: bool) -> WeightKind:
    if are_whole and may_be_counts:
        return "cases"
    return "shares" if mean < 1 or (mean > _MOST_AS_GIVEN and not may_be_counts) else "fractions"


def _mention_heavy_rows(rows: Rows) -> None:
    if rows.follow_up.weights is None:
        return
    drawn, everyone = rows.design.unclustered(), np.ones(len(rows), dtype=bool)
    worth = drawn.reweighted(rows.follow_up.weights).effective_units(everyone)
    survival = or_ones(rows.follow_up.censoring_survival, len(rows))
    seldom = np.average(survival < _SELDOM, weights=drawn.weights)
    if worth < _LEAST_WORTH * drawn.effective_units(everyone):
        cause = f"all {rows.headcount()[0]:,.0f} rows are worth only {worth:,.0f} of equal weight"
    elif seldom > _SELDOM:
        cause = f"{seldom:.0%} of rows have scores at which over {1 - _SELDOM:.0%} would be lost"
    else:
        return
    caution(
        "heavy_weights",
        f"A few rows carry the weight of many that were lost before the horizon: {cause}. "
        "Estimates may be biased, and intervals too narrow. An earlier horizon would lose fewer.",
    )
