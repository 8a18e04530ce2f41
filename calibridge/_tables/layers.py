"""A table's imputed copies and its survey's strata, from the columns that name them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from calibridge._cautions import caution
from calibridge._errors import InputError
from calibridge._numerics.arrays import Counts, Flags, Indices
from calibridge._rows.checks import missing_values
from calibridge._rows.complex_design import Layers
from calibridge._rows.labels import code_clusters, code_groups
from calibridge._rows.sampling import Sampling
from calibridge._tables.ids import id_columns, names_imputation

MOST_COPIES = 1000

_BY_CHANCE = 1e-6


def imputed_copies(
    table: pd.DataFrame, column: pd.Series, named: Sequence[pd.Series]
) -> tuple[Flags, Layers]:
    """The rows of the complete copies, and their layers. The outcome is the first of `named`."""
    if missing := int(column.isna().sum()):
        raise missing_values(f"Column {column.name!r}", missing)
    codes, labels = code_groups(column)
    sizes, kept = np.bincount(codes), np.ones(len(codes), bool)
    if labels[0] == "0" and len(labels) > 1:
        # Python counts copies from 0, so there it must be seen to be incomplete.
        gaps = np.bincount(codes, np.any([own.isna() for own in named], axis=0))
        if names_imputation(column.name) or sizes[0] - gaps[0] < (sizes - gaps)[1:].min():
            caution(
                "original_copy", f"Copy 0 of {column.name!r}, the incomplete data, is left out."
            )
            kept = codes > 0
            codes, labels, sizes = codes[kept] - 1, labels[1:], sizes[1:]
    if not 2 <= len(labels) <= MOST_COPIES:
        raise InputError(
            f"imputation (--imputation) needs from 2 to {MOST_COPIES:,} imputed copies, and "
            f"{column.name!r} numbers {len(labels):,}."
        )
    values, times = np.unique(sizes, return_counts=True)
    usual = values[::-1][times[::-1].argmax()]
    if len(odd := np.flatnonzero(sizes != usual)):
        listed = ", ".join(f"copy {labels[i]} has {sizes[i]:,}" for i in odd[:5])
        raise InputError(
            f"The copies in {column.name!r} must hold the same rows. Copy "
            f"{labels[(sizes == usual).argmax()]} has {usual:,}, but {listed}. Select rows by what "
            "was not imputed, and name an imputed subgroup as group (--group)."
        )
    ids = [own[kept] for own in id_columns(table)]
    persons = _persons(codes, len(labels), ids, named[0][kept])
    return kept, Layers(copies=codes, imputations=len(labels), persons=persons)


def _persons(copies: Indices, m: int, ids: list[pd.Series], outcomes: pd.Series) -> Indices | None:
    """By a column with each value once in each copy; or else by order, if the outcomes agree."""
    for column in ids:
        codes, keys = pd.factorize(column.astype(str), use_na_sentinel=False)
        if len(keys) * m == len(codes) and np.bincount(codes * m + copies).max() == 1:
            return codes
    order, persons = copies.argsort(kind="stable"), np.empty_like(copies)
    persons[order] = np.tile(np.arange(len(copies) // m), m)
    first, second = pd.factorize(outcomes)[0][order].reshape(m, -1)[:2] + 1
    by_chance = 1 - np.square(np.bincount(first) / len(first)).sum()
    return persons if np.mean(first != second) <= 0.7 * by_chance else None


def with_strata(sampling: Sampling, column: pd.Series) -> Sampling:
    """The clusters' labels may start afresh in each stratum."""
    (strata, labels), clusters, layers = code_groups(column), sampling.clusters, sampling.layers
    if clusters is None:
        cases = sampling.weight if sampling.has_counts else None
        sizes, unit = np.bincount(strata, cases) / layers.imputations, "row"
    else:
        clusters, unit = code_clusters([strata, clusters]), "cluster"
        sizes = np.bincount(strata[np.unique(clusters, return_index=True)[1]]) * 1.0
    if len(lonely := np.flatnonzero(sizes < 2 - 1e-9)):
        listed = ", ".join(repr(labels[i]) for i in lonely[:5]) + ", ..." * (len(lonely) > 5)
        raise InputError(
            f"In {column.name!r}, {'strata' if len(lonely) > 1 else 'stratum'} {listed} "
            f"{'have' if len(lonely) > 1 else 'has'} only one {unit}, which gives no measure of "
            "uncertainty. Merge such a stratum with a similar one. If you have selected some of a "
            "survey's rows, give them all, and name the selection as group (--group)."
        )
    if _follow_outcomes(strata, sampling.events):
        raise InputError(
            f"The strata in {column.name!r} follow from the outcome, as in a study of cases and "
            "controls. They would take the number of events as fixed, and raise false alarms. "
            "Leave out strata (--strata): the sampling weights allow for that design."
        )
    layers = layers._replace(strata=strata, stratum_sizes=sizes)
    return replace(sampling, clusters=clusters, layers=layers)


def _follow_outcomes(strata: Indices, outcomes: Counts) -> bool:
    """Whether most rows of some outcome are in strata too large to have no other by chance."""
    sizes, shares = np.bincount(strata), np.bincount(outcomes) / len(outcomes)
    kind = np.zeros(len(sizes), outcomes.dtype)
    kind[strata] = outcomes
    is_pure = np.bincount(strata, outcomes != kind[strata]) == 0
    is_telling = is_pure & (shares[kind] ** sizes < _BY_CHANCE)
    return bool(
        (np.bincount(kind, sizes * is_telling, len(shares)) > shares * len(strata) / 2).any()
    )
