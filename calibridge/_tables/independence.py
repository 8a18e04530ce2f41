"""A table whose rows are taken as independent, checked for rows and weights that are not."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from calibridge._errors import InputError
from calibridge._numerics.arrays import Counts, Flags, Floats, Indices
from calibridge._rows.repeats import Drawn, can_be_counts, err_together
from calibridge._rows.sampling import Sampling
from calibridge._tables.design_columns import DesignColumns
from calibridge._tables.ids import (
    id_columns,
    names_case,
    names_id,
    names_imputation,
    names_person,
    names_resample,
)

_IN_A_TABLE = (
    " (--cluster); or, if these are imputed copies, the column that numbers them as imputation "
    "(--imputation). If they are several models' scores, pick one with where (--where). If the "
    "rows are independent after all, pass cluster=False (--independent)."
)
_IN_A_MODEL = (
    "; or give each case once, and impute or oversample inside the model. If the rows are "
    "independent after all, pass cluster=False."
)
_A_PERSON = "the column that identifies a person or case"
_REPEAT = r"(?:Rep|Repeat|Bootstrap|Resample)(\d+)$"
#: People may share a fault of a group or a feature with so few labels, and yet be independent.
_FEW_KINDS = 16
#: Rows with equal features are copies only if their outcomes differ this rarely, beside others'.
_OF_TWINS = 0.05


def checked_independence(
    table: pd.DataFrame,
    sampling: Sampling,
    scores: Floats | None,
    design: DesignColumns,
    used: Sequence[Hashable],
    studied: Sequence[pd.Series],
) -> Sampling:
    """Refuse repeated rows, and mark weights that cannot be counts.

    `used` are the columns that have a role, and so are no IDs. `studied` are groups and features.
    """
    if design.independent or design.trials is not None:
        return sampling
    if design.imputation is None and (name := _copies_column(table)):
        raise InputError(
            f"Column {name!r} numbers imputed copies of the same rows. Tests and intervals would "
            f"be far too sure, even with cluster. To pool them, pass imputation={name!r} "
            "(--imputation). A contest cannot pool them, so give it one copy."
        )
    if sampling.clusters is not None:
        if design.imputation is None:
            _refuse_parted_rows(table, sampling.clusters, sampling.events)
        return sampling
    rows, copies = np.arange(len(table))[sampling.counted()], sampling.layers.copies
    if not len(rows := rows if copies is None else rows[copies[rows] == 0]):
        return sampling
    own = None if copies is None or scores is None else _scored_alike(sampling, scores)[rows]
    outcomes, scores = sampling.events[rows], None if scores is None else scores[rows]
    if scores is not None and scores.ndim > 1:  # several classes are judged by their top label
        outcomes, scores = outcomes == scores.argmax(axis=1), scores.max(axis=1)
    weight, has_times = sampling.weight, design.follow_up is not None
    if own is None:
        refuse_repeats(table, rows, outcomes, scores, used, studied=studied)
    elif scores is not None and own.any():
        refuse_repeats(table, rows[own], outcomes[own], scores[own], used, studied=studied)
    _refuse_resamples(table)
    if weight is None or scores is None or not sampling.has_counts:
        return sampling
    are_counts = can_be_counts(weight[rows], outcomes, scores, has_times=has_times)
    return replace(sampling, may_be_counts=are_counts)


def _scored_alike(sampling: Sampling, scores: Floats) -> Flags:
    """The rows whose score was not imputed. An imputed one may be a like donor's."""
    if (persons := sampling.layers.persons) is None:
        return np.zeros(len(scores), bool)
    first = pd.Series(scores.reshape(len(persons), -1)[:, 0])
    return first.groupby(persons).transform("nunique").to_numpy() == 1


def _refuse_parted_rows(table: pd.DataFrame, clusters: Indices, outcomes: Counts) -> None:
    """Folds are no clusters: repeated cross-validation puts each case in several."""
    for place in (i for i, name in enumerate(table.columns) if names_case(name)):
        given = pd.DataFrame({"cluster": clusters, "outcome": outcomes})
        kinds = given.groupby(table.iloc[:, place].to_numpy()).nunique()
        if (kinds["cluster"] > 1).any() and (kinds["outcome"] == 1).all():
            name = table.columns[place]
            raise InputError(
                f"Column {name!r} numbers the cases, and some are in several clusters. Give "
                f"{name!r} alone as cluster (--cluster)."
            )


def _refuse_resamples(table: pd.DataFrame) -> None:
    """Folds hold each case once, but repeats and bootstrap samples do not."""
    for place in (i for i, name in enumerate(table.columns) if names_resample(name)):
        column = table.iloc[:, place]
        has_repeats = re.search(_REPEAT, str(column.iloc[0]))
        if has_repeats and (count := column.astype(str).str.extract(_REPEAT)[0].nunique()) > 1:
            sign = f"Column {column.name!r} names {count:,} repeats of the resampling"
            raise _refusal(sign, "the column of row numbers, such as .row,", _IN_A_TABLE)


def _copies_column(table: pd.DataFrame) -> Hashable | None:
    names = table.columns.tolist()
    places = (i for i, name in enumerate(names) if names_imputation(name))
    return next((names[i] for i in places if table.iloc[:, i].nunique() > 1), None)


def refuse_repeats(
    table: pd.DataFrame,
    rows: Indices,
    outcomes: Counts,
    scores: Floats | None,
    used: Sequence[Hashable] = (),
    advice: str = _IN_A_TABLE,
    studied: Sequence[pd.Series] = (),
) -> None:
    """Among these rows of the table. With no scores, a column must have an ID's name."""
    drawn, columns = Drawn(outcomes, scores), id_columns(table, used)
    if not isinstance(table.index, pd.RangeIndex | pd.MultiIndex) and not table.index.is_unique:
        columns.append(pd.Series(table.index, name=table.index.name or ""))
    for column in columns:
        if scores is None and not names_id(column.name):
            continue
        codes, keys = pd.factorize(_cells(column, rows[drawn.rows]), use_na_sentinel=False)
        where = "The table's index" if column.name == "" else f"Column {column.name!r}"
        which = "that column" if column.name == "" else repr(column.name)
        if drawn.share_outcomes(codes) and (
            scores is None or drawn.share_scores(codes, _order(keys))
        ):
            alike = "outcome" if scores is None else "outcome and nearly the same score"
            raise _refusal(f"{where} repeats, each time with the same {alike}", which, advice)
        is_person = names_person(column.name) and drawn.recur(codes)
        if is_person and _are_related(column, rows, outcomes, scores, studied):
            raise _refusal(f"{where} repeats, and its rows' outcomes go together", which, advice)
    if drawn.share_outcomes(drawn.ranks):
        sign = "Rows with the same score share their outcome far beyond chance"
        raise _refusal(sign, _A_PERSON, advice)


def _are_related(
    persons: pd.Series,
    rows: Indices,
    outcomes: Counts,
    scores: Floats | None,
    studied: Sequence[pd.Series],
) -> bool:
    codes, keys = pd.factorize(_cells(persons, rows))
    if not (has := codes >= 0).any():
        return False
    kinds = (pd.factorize(_cells(own, rows[has]), use_na_sentinel=False)[0] for own in studied)
    few = [own for own in kinds if own.max() < _FEW_KINDS]
    known = outcomes[has], None if scores is None else scores[has]
    return err_together(codes[has], _order(keys), *known, few)


def refuse_repeated_features(features: Any, outcomes: Counts, risks: Floats) -> None:
    """As `refuse_repeats`, of a model's own rows. It may have learnt their risks by heart, so they
    are also looked at without those.
    """
    is_table = isinstance(features, pd.DataFrame | np.ndarray) and features.ndim == 2
    table, drawn = pd.DataFrame(features if is_table else None), Drawn(outcomes, None)
    if name := _copies_column(table):
        raise _refusal(f"Column {name!r} numbers imputed copies", _A_PERSON, _IN_A_MODEL)
    for scores in (None, risks):
        refuse_repeats(table, np.arange(len(outcomes)), outcomes, scores, advice=_IN_A_MODEL)
    if not (table := table.loc[:, [not names_id(name) for name in table.columns]]).empty:
        hashes = pd.util.hash_pandas_object(table.iloc[drawn.rows].astype(str), index=False)
        if drawn.share_outcomes(pd.factorize(hashes)[0], _OF_TWINS):
            raise _refusal("Rows of X recur with the same outcome", _A_PERSON, _IN_A_MODEL)


def _cells(column: pd.Series, rows: Indices) -> pd.Series:
    """As text, if some are lists or the like."""
    cells = column.iloc[rows]
    return cells.astype(str) if cells.dtype == object else cells


def _order(keys: pd.Index) -> Indices:
    """By size, also of whole numbers that are written as text."""
    if keys.dtype.kind in "iuf":
        return keys.argsort()
    texts = np.array(keys.astype(str).fillna(""), dtype=str)
    return np.lexsort([texts, np.strings.str_len(texts)])


def _refusal(sign: str, column: str, advice: str) -> InputError:
    return InputError(
        f"{sign}. So the table seems to hold the same cases several times, and the results would "
        f"be far too sure. Name {column} as cluster{advice}"
    )
