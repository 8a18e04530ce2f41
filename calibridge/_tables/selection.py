"""From a user's table and column names to checked arrays, step by step."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Floats, Indices
from calibridge._rows import checks
from calibridge._rows.class_checks import (
    as_probabilities,
    check_order,
    code_classes,
    mention_disorder,
)
from calibridge._rows.complex_design import Layers
from calibridge._rows.design import Design
from calibridge._rows.labels import code_clusters, code_combinations
from calibridge._rows.outcome_advice import Setting
from calibridge._rows.outcomes import encode_endings
from calibridge._rows.rows import Rows
from calibridge._rows.sampling import Sampling
from calibridge._rows.sampling_options import as_times, in_days
from calibridge._rows.trials import count_faults, split_trials
from calibridge._tables.baseline import names_baseline, stratified
from calibridge._tables.columns import (
    WHOLE_MODEL,
    Columns,
    check_features,
    check_names,
    check_roles,
    column_of,
    describe,
    find_missing,
    missing_faults,
    numbers_of,
    with_missing,
)
from calibridge._tables.design_columns import DesignColumns
from calibridge._tables.ids import (
    FirstCells,
    id_places,
    names_case,
    names_imputation,
    names_resample,
)
from calibridge._tables.independence import checked_independence
from calibridge._tables.layers import imputed_copies, with_strata
from calibridge._tables.loading import Table, load_table
from calibridge._tables.mixtures import (
    count_mixtures,
    mixing_columns,
    mixing_places,
    refuse_mixtures,
)
from calibridge._tables.plausibility import (
    ENOUGH_TO_SEE,
    mention_reversal,
    mention_weights,
    refuse_defaulted,
    refuse_per_cent,
    refuse_predictions,
)
from calibridge._tables.predicted import are_right, check_confidence
from calibridge._tables.totals import label_places, refuse_named_totals
from calibridge._tables.where import check_picked, picked

_INDEPENDENT = DesignColumns()
#: By role, the name of a column of numbers and its check.
_Measures = Mapping[str, tuple[str | None, Callable[[pd.Series, str], Floats]]]


def select_columns(
    data: Table,
    *,
    outcome: str,
    scores: Iterable[str] = (),
    design: DesignColumns = _INDEPENDENT,
    group: Sequence[str] = (),
    date: str | None = None,
    features: Sequence[str] = (),
    pos_label: Hashable | None = None,
    classes: Sequence[str] = (),
    drop_missing: bool = False,
    any_range: bool = False,
    may_be_mixed: bool = False,
    features_but: Iterable[str] | None = None,
    amounts: Mapping[str, tuple[str, Callable[[pd.Series, str], Floats]]] | None = None,
    also: Callable[[Hashable], bool] = lambda name: False,
) -> Columns:
    """Check every named column, and report all their faults in one error.

    With `classes`, the scores become one matrix, called `WHOLE_MODEL`.
    `features` are read as they are, and may have missing values.
    With `features_but`, a file's other columns are read too, and those named in it stay text.
    `amounts` has, by role, the name and the check of any further column of numbers.
    A file's columns whose names satisfy `also` are read as labels, and left unchecked.
    """
    scores = list(scores)
    measures: _Measures = {
        "weight": (design.weight, checks.as_weights),
        "sampling_weight": (design.sampling_weight, checks.as_weights),
        "follow_up": (design.follow_up, as_times),
        "trials": (design.trials, checks.as_weights),
        **(amounts or {}),
    }
    roles = {role: name for role, (name, _) in measures.items()}
    single = {"outcome": outcome, "date": date, "predicted": design.predicted}
    check_names(**single, **roles, strata=design.strata, imputation=design.imputation)
    numbers = [name for name in (outcome, *scores, *roles.values()) if name is not None]
    labels = [name for name in (*group, date, *design.labels) if name is not None]
    picking = [name for name, _ in design.where if name not in (*numbers, *features)]
    table = load_table(
        data,
        [*numbers, *features],
        [*labels, *(features_but or ()), *[outcome] * bool(classes or design.predicted), *picking],
        keep_others=features_but is not None,
        amounts=[name for name, _ in (amounts or {}).values()],
        features=[name for name in features if name not in numbers],
        also=partial(_telling_places, design, bool(scores), also),
    )
    own = _Selection(table, design, outcome, scores, classes, group, date, features, numbers)
    own.pick(labels)
    own.refuse_misuse(may_be_mixed=may_be_mixed)
    own.keep_complete(drop_missing=drop_missing)
    own.check_values(measures, pos_label, any_range=any_range)
    columns = own.with_censoring(own.columns(amounts or {}))
    _check_plausible(
        columns, outcome, has_classes=bool(classes), are_counts=design.trials is not None
    )
    return columns


def _telling_places(
    design: DesignColumns,
    has_scores: bool,
    also: Callable[[Hashable], bool],
    names: Sequence[Hashable],
    first_cells: FirstCells,
) -> list[int]:
    """The columns that have no role, but may show that the rows are not what they seem."""
    signs = [also, names_imputation, names_case, names_resample]
    signs += [names_baseline] * (has_scores and design.may_stratify)
    places = [i for i, name in enumerate(names) if any(sign(name) for sign in signs)]
    places += label_places(names) if design.trials is not None else []
    places += mixing_places(names, first_cells) if has_scores else []
    return places + (id_places(names, first_cells) if design.needs_ids else [])


@dataclass
class _Selection:
    """The table and its named columns, which each step narrows or checks."""

    table: pd.DataFrame
    design: DesignColumns
    outcome: str
    scores: list[str]
    classes: Sequence[str]
    group: Sequence[str]
    date: str | None
    features: Sequence[str]
    #: The outcome, the scores and the measures.
    numbers: list[str]

    def pick(self, labels: list[str]) -> None:
        if where := self.design.where:
            seen, are_counts = Counter[tuple[str, str]](), self.design.trials is not None
            self.table = self.table[picked(self.table, where, seen, keep_empty=are_counts)]
            check_picked(where, seen, len(self.table))
        names = *self.numbers, *labels, *dict(where)
        self.named = {name: column_of(self.table, name) for name in names}

    def refuse_misuse(self, *, may_be_mixed: bool) -> None:
        """Of the table as a whole, before any row is dropped."""
        design, named, are_counts = self.design, self.named, self.design.trials is not None
        check_roles(named, self.outcome, self.scores, design)
        if self.scores and not may_be_mixed:
            apart = [*self.group, *self.features, *design.cluster, *dict(design.where)]
            mixtures = count_mixtures(mixing_columns(self.table, apart), named[self.outcome])
            refuse_mixtures(mixtures, are_counts=are_counts)
        if are_counts:
            refuse_named_totals(self.table)
        if design.predicted is not None:
            for score in self.scores:
                check_confidence(named[score], named[design.predicted])
        results = [named[name] for name in (self.outcome, design.follow_up) if name is not None]
        check_features(self._of(*self.features), results)
        if not len(self.table):
            raise InputError("The table has no rows.")

    def keep_complete(self, *, drop_missing: bool) -> None:
        """If no row may be dropped, each column keeps its own values, to find its other faults."""
        design, named, outcome = self.design, self.named, self.outcome
        if design.predicted is not None:
            named[outcome] = are_right(named[outcome], named[design.predicted])
        if self.classes:
            named[outcome] = with_missing(named[outcome], self.classes)
        if self.date is not None:
            named[self.date] = with_missing(named[self.date])
        self.layers = Layers()
        if design.imputation is not None:
            copies = named[design.imputation]
            kept, self.layers = imputed_copies(self.table, copies, list(named.values()))
            if not kept.all():
                self._take(kept)
        missing, kept = find_missing(self.named.values())
        counts = missing, len(self.table), int(np.count_nonzero(kept))
        self.faults = missing_faults(*counts, drop_missing, are_counts=design.trials is not None)
        if self.faults:
            self.named = {name: column.dropna() for name, column in self.named.items()}
        elif missing.total():
            self._take(kept)
            self.layers = self.layers.take(kept)

    def check_values(
        self, measures: _Measures, pos_label: Hashable | None, *, any_range: bool
    ) -> None:
        design, encoded = self.design, self._checked(self.outcome, partial(self._ends, pos_label))
        # Only the whole matrix can tell why classes' scores are out of range.
        as_scores = partial(checks.as_scores, any_range=any_range or bool(self.classes))
        self.values = {score: self._measured(score, as_scores) for score in self.scores}
        self.time_unit = None
        if (name := design.follow_up) is not None and len(times := self.named[name]):
            days, self.time_unit = in_days(times, describe(times), design.time_unit)
            self.named[name] = pd.Series(days, name=times.name)
        self.measured = {role: self._measured(*measure) for role, measure in measures.items()}
        if self.faults:
            raise InputError("\n".join(self.faults))
        self.events, self.event, self.competes = encoded
        if self.classes:
            check_order(self.scores, self.classes)
            matrix = np.column_stack([*self.values.values()])
            matrix = as_probabilities(matrix, "The table of scores")
            mention_disorder(matrix, self.events, self.classes)
            self.values = {WHOLE_MODEL: matrix}
        if design.trials is not None:
            self._split_trials()

    def columns(self, amounts: Iterable[str]) -> Columns:
        design, named = self.design, self.named
        clusters = code_clusters([named[n] for n in design.cluster]) if design.cluster else None
        codes, labels = None, list[str]()
        if self.group:
            codes, labels = code_combinations([named[name] for name in self.group])
        sampling = Sampling(
            self.events,
            weight=self.measured.get("weight"),
            sampling_weight=self.measured.get("sampling_weight"),
            clusters=clusters,
            follow_up=self.measured.get("follow_up"),
            competing=self.competes,
            groups=codes,
            layers=self.layers,
        )
        first = next(iter(self.values.values()), None)
        used, studied = [named[n].name for n in self.numbers], self._of(*self.group, *self.features)
        sampling = checked_independence(self.table, sampling, first, design, used, studied)
        if design.strata is not None:
            sampling = with_strata(sampling, named[design.strata])
        telling = *self.scores[1:], self.date, *self.features
        others = self._of(*(name for name in telling if name not in design.cluster))
        by_role = {role: self.measured[role] for role in amounts}
        sampling = sampling.numbered(first, [*others, *by_role.values()])
        found = self.table, self.event, self.values, sampling, codes, labels, by_role
        return Columns(*found, time_unit=self.time_unit)

    def with_censoring(self, columns: Columns) -> Columns:
        design, sampling, values = self.design, columns.sampling, self.values
        horizons: dict[Any, tuple[str, ...]] = design.by_horizon(values)
        within: tuple[str, ...] = ()
        if self.scores and design.may_stratify:
            kinds = (*design.cluster, design.strata), self.features, (*self.group, *self.numbers)
            units, scanned, apart = ([own.name for own in self._of(*names)] for names in kinds)
            latest = [values[score] for score in horizons[max(horizons)]], max(horizons)
            rest = self.table.drop(columns=apart)
            sampling, within = stratified(rest, units, scanned, sampling, *latest, design.censoring)
        rivals = {
            own: replace(sampling, horizon=time).for_rivals(
                [values[s] for s in own], design.censoring
            )
            for time, own in horizons.items()
        }
        return replace(columns, sampling=sampling, rivals=rivals, censored_within=within)

    def _of(self, *names: str | None) -> list[pd.Series]:
        return [column_of(self.table, name) for name in names if name is not None]

    def _take(self, which: Flags | Indices) -> None:
        self.table = self.table.iloc[which]
        self.named = {name: column.iloc[which] for name, column in self.named.items()}

    def _checked(self, name: str, check: Callable[[pd.Series, str], Any]) -> Any:
        column = self.named[name]
        try:
            return check(column, describe(column)) if len(column) else None
        except InputError as error:
            self.faults.append(str(error))
            return None

    def _measured(self, name: str | None, check: Callable[[pd.Series, str], Floats]) -> Any:
        return None if name is None else self._checked(name, lambda c, n: check(numbers_of(c), n))

    def _ends(self, pos_label: Hashable | None, column: pd.Series, name: str) -> tuple[Any, ...]:
        """Each row's outcome, the event's label, and which rows had a competing event."""
        if self.classes:
            return code_classes(column, self.classes, name), None, None
        if self.design.trials is not None:
            return checks.as_numbers(numbers_of(column), name), 1, None
        setting: Setting = "table" if self.design.follow_up is None else "follow_up"
        return encode_endings(column, pos_label, name, self.design.competing, setting)

    def _split_trials(self) -> None:
        """Into a row of events and a row of non-events."""
        counts = self.events, self.measured["trials"], self.measured["weight"]
        names: dict[str, Any] = vars(self.design) | {"outcome": self.outcome}
        if faults := [
            f"{describe(column := self.named[names[role]])} has "
            f"{checks.count(wrong.sum(), 'value')} {fault} The first is {column[wrong].iloc[0]}."
            for role, fault, wrong in count_faults(*counts)
            if wrong.any()
        ]:
            raise InputError("\n".join(faults))
        source, self.events, cases = split_trials(*counts)
        self._take(source)
        self.values = {name: column[source] for name, column in self.values.items()}
        given = {role: own[source] for role, own in self.measured.items() if own is not None}
        self.measured = given | {"weight": cases}


def _check_plausible(
    columns: Columns, outcome: str, *, has_classes: bool, are_counts: bool
) -> None:
    events = columns.sampling.events
    mention_weights(columns.sampling)
    for scores in columns.scores.values():
        refuse_predictions(outcome, scores, events)
    step = len(events) // ENOUGH_TO_SEE + 1
    for name, scores in ({} if has_classes else columns.scores).items():
        mention_reversal(name, Rows(scores[::step], events[::step]))
        refuse_per_cent(name, rows := Rows(scores, events, Design(columns.sampling.weight)))
        if are_counts:
            refuse_defaulted(name, rows)
