"""From a user's table and column names to checked arrays."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from calibridge._cautions import caution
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
from calibridge._rows.labels import code_clusters, code_combinations, members_of
from calibridge._rows.outcome_advice import Setting
from calibridge._rows.outcomes import encode_endings
from calibridge._rows.rows import Rows
from calibridge._rows.sampling import Sampling
from calibridge._rows.sampling_options import as_times, in_days
from calibridge._rows.spelling import MISSING
from calibridge._rows.trials import count_faults, split_trials
from calibridge._tables.baseline import names_baseline, stratified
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
from calibridge._tables.names import find_name
from calibridge._tables.numbers import parse_amounts
from calibridge._tables.plausibility import (
    ENOUGH_TO_SEE,
    mention_reversal,
    mention_weights,
    refuse_per_cent,
    refuse_predictions,
)
from calibridge._tables.predicted import are_right, check_confidence
from calibridge._tables.totals import label_places, refuse_named_totals
from calibridge._tables.where import check_picked, picked

MOST_GROUPS = 1000
WHOLE_MODEL = "(all)"


_INDEPENDENT = DesignColumns()


@dataclass(frozen=True)
class Columns:
    """The rows kept, and what the named columns hold in them."""

    table: pd.DataFrame
    event: Any
    scores: dict[str, Floats]
    sampling: Sampling
    group_codes: Indices | None
    group_labels: list[str]
    amounts: dict[str, Floats] = field(default_factory=dict)
    #: For the scores of each horizon, the sampling with that horizon and their model of loss.
    rivals: dict[tuple[str, ...], Sampling] = field(default_factory=dict)
    time_unit: str | None = None
    censored_within: tuple[str, ...] = ()

    def sampling_of(self, score: str) -> Sampling:
        return next((own for names, own in self.rivals.items() if score in names), self.sampling)

    def rows(self, score: str, which: Indices | slice = slice(None)) -> Rows:
        return self.sampling_of(score).rows(self.scores[score], which)

    def groups(self) -> dict[str, Indices]:
        """Each group's rows. A group whose weights are all 0 has none, and so is no group."""
        if self.group_codes is None:
            return {}
        if len(self.group_labels) > MOST_GROUPS:
            raise InputError(
                f"There are {len(self.group_labels):,} groups, and the limit is {MOST_GROUPS:,}."
            )
        counted = np.zeros(len(self.group_codes), dtype=bool)
        counted[self.sampling.counted()] = True
        members = zip(self.group_labels, members_of(self.group_codes), strict=True)
        return {label: rows[counted[rows]] for label, rows in members if counted[rows].any()}


def column_of(table: pd.DataFrame, name: Hashable) -> pd.Series:
    if table.columns.is_unique and table.columns.nlevels == 1 and name in table.columns:
        return table.iloc[:, table.columns.get_loc(name)]  # type: ignore[index,return-value]
    return table.iloc[:, find_name(name, list(table.columns))]


def check_names(**names: Any) -> None:
    for role, name in names.items():
        if not isinstance(name, Hashable):
            raise InputError(f"{role} takes the name of a column, not several or its values.")


def describe(column: pd.Series) -> str:
    return f"Column {column.name!r}"


def numbers_of(column: pd.Series) -> pd.Series:
    """The column as numbers, or an error that shows a cell which is not one."""
    if column.dtype.kind in "biuf":
        return column
    text = pa.chunked_array([column.astype("string").to_numpy(object, na_value=None)], pa.string())
    numbers = parse_amounts(text, column.name, None, frozenset())
    return pd.Series(numbers.to_numpy(), column.index, float, column.name)


def find_missing(columns: Iterable[pd.Series]) -> tuple[Counter[Any], Flags]:
    """How many values each column lacks, and which rows lack none."""
    absent = {column.name: column.isna().to_numpy() for column in columns}
    counts = Counter({name: int(np.count_nonzero(flags)) for name, flags in absent.items()})
    return counts, ~reduce(np.logical_or, absent.values())


def missing_faults(
    counts: Counter[Any], rows: int, complete: int, dropping: bool, *, are_counts: bool = False
) -> list[str]:
    """Warn of the rows dropped for these columns' missing values, or else say why none can be."""
    if not (counts := +counts):
        return []
    if dropping and complete:
        causes = ", ".join(f"{missing:,} in {name!r}" for name, missing in counts.items())
        caution(
            "rows_dropped",
            f"Dropped {rows - complete:,} of {rows:,} rows for missing values: {causes}.",
        )
        return []
    faults = [
        f"Column {name!r} has {checks.count(missing, 'missing value')} in {rows:,} rows."
        for name, missing in counts.items()
    ]
    advice = "To leave out rows with missing values, pass drop_missing (--drop-missing)."
    if are_counts:  # such tables are typed by hand, and one row may hold most of the cases
        advice = (
            "If a dash means none, write 0. If a label goes on below, as in merged cells, repeat "
            "it in each row. Delete any row that is no part of the table."
        )
    return [*faults, advice if complete else "No row is complete."]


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
    measures: dict[str, tuple[str | None, Callable[[pd.Series, str], Floats]]] = {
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
    is_stratified = design.censoring in ("auto", "score") and bool(scores)

    def further(names: Sequence[Hashable], first_cells: FirstCells) -> list[int]:
        by_name = [
            i
            for i, name in enumerate(names)
            if also(name) or names_imputation(name) or names_case(name) or names_resample(name)
        ]
        by_name += [i for i, name in enumerate(names) if is_stratified and names_baseline(name)]
        by_name += label_places(names) if design.trials is not None else []
        by_name += mixing_places(names, first_cells) if scores else []
        return by_name + (id_places(names, first_cells) if design.needs_ids else [])

    table = load_table(
        data,
        [*numbers, *features],
        [*labels, *(features_but or ()), *[outcome] * bool(classes or design.predicted), *picking],
        keep_others=features_but is not None,
        amounts=[name for name, _ in (amounts or {}).values()],
        features=[name for name in features if name not in numbers],
        also=further,
    )
    are_counts = design.trials is not None
    if design.where:
        seen = Counter[tuple[str, str]]()
        table = table[picked(table, design.where, seen, keep_empty=are_counts)]
        check_picked(design.where, seen, len(table))
    named = {name: column_of(table, name) for name in (*numbers, *labels, *dict(design.where))}
    check_roles(named, outcome, scores, design)
    if scores and not may_be_mixed:
        apart = [*group, *features, *design.cluster, *(name for name, _ in design.where)]
        refuse_mixtures(
            count_mixtures(mixing_columns(table, apart), named[outcome]), are_counts=are_counts
        )
    if are_counts:
        refuse_named_totals(table)
    if design.predicted is not None:
        for score in scores:
            check_confidence(named[score], named[design.predicted])
        named[outcome] = are_right(named[outcome], named[design.predicted])
    if classes:
        named[outcome] = with_missing(named[outcome], classes)
    if date is not None:
        named[date] = with_missing(named[date])
    results = [named[name] for name in (outcome, design.follow_up) if name is not None]
    check_features([column_of(table, name) for name in features], results)
    if not len(table):
        raise InputError("The table has no rows.")
    layers = Layers()
    if design.imputation is not None:
        kept, layers = imputed_copies(table, named[design.imputation], list(named.values()))
        if not kept.all():
            table, named = table[kept], {name: column[kept] for name, column in named.items()}
    missing, kept = find_missing(named.values())
    complete = int(np.count_nonzero(kept))
    if faults := missing_faults(missing, len(table), complete, drop_missing, are_counts=are_counts):
        named = {name: column.dropna() for name, column in named.items()}
    elif missing.total():
        table, named = table[kept], {name: column[kept] for name, column in named.items()}
        layers = layers.take(kept)

    def checked(name: str, check: Callable[[pd.Series, str], Any]) -> Any:
        column = named[name]
        try:
            return check(column, describe(column)) if len(column) else None
        except InputError as error:
            faults.append(str(error))
            return None

    def measured(name: str | None, check: Callable[[pd.Series, str], Floats]) -> Any:
        return None if name is None else checked(name, lambda c, n: check(numbers_of(c), n))

    if classes:
        encoded = checked(outcome, lambda c, name: (code_classes(c, classes, name), None, None))
        any_range = True  # until the matrix is checked, which can tell why they are out of range
    elif design.trials is None:
        setting: Setting = "table" if design.follow_up is None else "follow_up"
        encoded = checked(
            outcome, lambda c, name: encode_endings(c, pos_label, name, design.competing, setting)
        )
    else:
        encoded = measured(outcome, checks.as_numbers), 1, None
    values = {s: measured(s, partial(checks.as_scores, any_range=any_range)) for s in scores}
    unit = None
    if (name := design.follow_up) is not None and len(named[name]):
        days, unit = in_days(named[name], describe(named[name]), design.time_unit)
        named[name] = pd.Series(days, name=named[name].name)
    found = {role: measured(*measure) for role, measure in measures.items()}
    if design.trials is not None and not faults:
        counts_of: dict[str, Any] = roles | {"outcome": outcome}
        faults = [
            f"{describe(named[counts_of[role]])} has {checks.count(wrong.sum(), 'value')} {fault} "
            f"The first is {named[counts_of[role]][wrong].iloc[0]}."
            for role, fault, wrong in count_faults(encoded[0], found["trials"], found["weight"])
            if wrong.any()
        ]
    if faults:
        raise InputError("\n".join(faults))
    events, event, competes = encoded
    if classes:
        check_order(scores, classes)
        matrix = as_probabilities(np.column_stack([*values.values()]), "The table of scores")
        mention_disorder(matrix, events, classes)
        values = {WHOLE_MODEL: matrix}
    if design.trials is not None:
        source, events, cases = split_trials(events, found["trials"], found["weight"])
        table, named = table.iloc[source], {name: c.iloc[source] for name, c in named.items()}
        values = {name: column[source] for name, column in values.items()}
        found = {role: c[source] for role, c in found.items() if c is not None} | {"weight": cases}
    clusters = code_clusters([named[name] for name in design.cluster]) if design.cluster else None
    weight, sampling_weight, times = map(found.get, ("weight", "sampling_weight", "follow_up"))
    codes, labels = code_combinations([named[name] for name in group]) if group else (None, [])
    drawn = weight, sampling_weight, clusters, times
    sampling = Sampling(events, *drawn, competing=competes, groups=codes, layers=layers)
    used, first = [named[name].name for name in numbers], next(iter(values.values()), None)
    studied = [column_of(table, name) for name in (*group, *features)]
    sampling = checked_independence(table, sampling, first, design, used, studied)
    if design.strata is not None:
        sampling = with_strata(sampling, named[design.strata])
    telling = (name for name in (*scores[1:], date, *features) if name not in design.cluster)
    others = [column_of(table, name) for name in telling if name is not None]
    by_role = {role: found[role] for role in amounts or {}}
    sampling = sampling.numbered(first, [*others, *by_role.values()])
    horizons: dict[Any, tuple[str, ...]] = design.by_horizon(values)
    within: tuple[str, ...] = ()
    if is_stratified:
        units, scanned, apart = (
            [column_of(table, name).name for name in names if name is not None]
            for names in ((*design.cluster, design.strata), features, (*group, *numbers))
        )
        latest = [values[score] for score in horizons[max(horizons)]], max(horizons)
        rest = table.drop(columns=apart)
        sampling, within = stratified(rest, units, scanned, sampling, *latest, design.censoring)
    rivals = {
        own: replace(sampling, horizon=time).for_rivals([values[s] for s in own], design.censoring)
        for time, own in horizons.items()
    }
    mention_weights(sampling)
    for own in values.values():
        refuse_predictions(outcome, own, events)
    step = len(events) // ENOUGH_TO_SEE + 1
    for name, own in ({} if classes else values).items():
        mention_reversal(name, Rows(own[::step], events[::step]))
        refuse_per_cent(name, Rows(own, events, Design(weight)))
    return Columns(table, event, values, sampling, codes, labels, by_role, rivals, unit, within)


def with_missing(labels: pd.Series, classes: Sequence[str] = ()) -> pd.Series:
    """Dates or classes that were read as text. NA is missing, unless it is one of the classes."""
    if labels.dtype.kind != "O":
        return labels
    words = set(MISSING) - {label.casefold() for label in classes}
    return labels.mask(labels.astype("string").str.strip().str.lower().isin(words))


def check_features(features: Iterable[pd.Series], results: Sequence[pd.Series]) -> None:
    for column in features:
        if column.name in [result.name for result in results]:
            raise InputError(f"{describe(column)} tells the outcome, so it cannot be a feature.")


def check_roles(
    named: dict[str, pd.Series], outcome: str, scores: list[str], design: DesignColumns
) -> None:
    """A column that describes the sampling has no other role, though a cluster may be a group."""
    measured = [("outcome", outcome), *(("score", s) for s in scores), ("weight", design.weight)]
    taken = {named[name].name: role for role, name in measured if name is not None}
    for role, name in [
        ("sampling_weight", design.sampling_weight),
        ("follow_up", design.follow_up),
        ("trials", design.trials),
        *(("cluster", name) for name in design.cluster if name != design.strata),
        ("strata", design.strata),
        ("imputation", design.imputation),
        ("predicted", design.predicted),
    ]:
        if name is not None and (other := taken.setdefault(named[name].name, role)) != role:
            raise InputError(f"{describe(named[name])} cannot be both {other} and {role}.")
