"""The columns that were known when follow-up began, within which censoring may be estimated.

Others may be results of the follow-up, such as a count of visits or the date of a relapse, and
would bias the weights. So a name is never enough: the values must bear it out.
"""

import re
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from calibridge._cautions import collect_cautions
from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Floats, Indices
from calibridge._rows.labels import code_groups
from calibridge._rows.sampling import Sampling
from calibridge._tables.names import as_words
from calibridge._tables.segments import Cells, cells_of

_CENTRE = (
    r"hosp(ital)?|cent(re|er)|site|clinic|practice|provider|trust|inst(itution)?|facility|registry"
)
_OF_SITES = "((study|trial|treating|recruiting|gp) ?)?({})( ?(id|code|name|no|num(ber)?))?"
_SITE = re.compile(_OF_SITES.format(f"{_CENTRE}|cohort|study|trial|region|country|branch"))
_WHEN = re.compile(r"(date|dt|year|yr|quarter|month)\b|\b(entry|entered|enrol+ed|vintage)$")
#: Of those, the names that say so. A person may move to a region, or be treated on a date.
_AT_THE_START = re.compile(
    _OF_SITES.format(_CENTRE) + "|year|((date|year) (of )?)?"
    "(ent(ry|ered)|enrol|recruit|inclusion|index|diagnos|dx|baseline|start|rand|originat|vintage).*"
)
#: Five strata remove nine tenths of the bias that is due to a number (Cochran, 1968).
_STRATA = 5
#: What was known at the start is known for nearly all rows, and rules out no ending.
_NEARLY_ALL = 0.95
#: The least that a later entry shortens the follow-up of those who had no event, as a correlation.
_SHORTENS = -0.2
_YEARS = 1900, 2100


def names_baseline(name: Hashable) -> bool:
    """Whether a column is called as a site or a date would be."""
    return bool(_SITE.fullmatch(words := as_words(name)) or _WHEN.search(words))


def stratified(
    table: pd.DataFrame,
    units: Sequence[Hashable],
    features: Sequence[Hashable],
    sampling: Sampling,
    scores: list[Floats],
    horizon: float,
    censoring: str | None,
) -> tuple[Sampling, tuple[str, ...]]:
    """As `Sampling.stratified`. `units` hold labels. A column that matters and may or may not have
    been known at the start is refused by "auto", since either guess could bias the results.
    """
    kinds, named = _kinds(table, units, features, sampling, horizon), map(str, (*units, *features))
    doubtful = {name for name in kinds if not _AT_THE_START.fullmatch(as_words(name))} - {*named}
    sure = {name: own for name, own in kinds.items() if name not in doubtful}
    found, within = sampling.stratified(sure, scores, horizon)
    others = {name: kinds[name] for name in doubtful if censoring == "auto"}
    if asked := found.stratified(others, scores, horizon)[1]:
        raise InputError(
            f"Both loss to follow-up and outcomes differ by column {asked[0]!r}. If it was known "
            "when follow-up began, name it as feature (--feature) or group (--group), so that loss "
            "is estimated within it. If it came later, set censoring (--censoring) to score."
        )
    return found, within


def _kinds(
    table: pd.DataFrame,
    units: Sequence[Hashable],
    features: Sequence[Hashable],
    sampling: Sampling,
    horizon: float,
) -> dict[str, Indices]:
    """By column, each row's label, or its fifth of the numbers."""
    assert sampling.follow_up is not None
    times, ended = sampling.follow_up, sampling.ended
    found = _candidates(table, units, features, sampling.weight, np.where(ended, np.nan, times))
    return {
        name: kinds
        for name, kinds in found
        # The rows of one person end alike, and cannot stand for each other.
        if np.isin(kinds[ended], kinds[~ended]).any()
        and not _tells(kinds, ended & (times <= horizon), sampling.weight)
    }


def _candidates(
    table: pd.DataFrame,
    units: Sequence[Hashable],
    features: Sequence[Hashable],
    cases: Floats | None,
    censored_at: Floats,
) -> Iterator[tuple[str, Indices]]:
    for name, column in table.items():
        is_due = names_baseline(name) and column.notna().mean() >= _NEARLY_ALL
        if name in units or (is_due and _SITE.fullmatch(as_words(name))):
            yield str(name), code_groups(column.astype(object).where(column.notna(), ""))[0]
            continue
        if is_due and column.dtype.kind not in "mM":  # a file's years are read as labels
            years = pd.to_numeric(column.astype(str), errors="coerce")
            column = years if years.between(*_YEARS).mean() >= _NEARLY_ALL else column
        cells = _cells(column, cases) if name in features or is_due else None
        if cells and (name in features or _are_entries(cells, censored_at)):
            yield str(name), _fifths(cells) if cells.is_ordered else cells.codes


def _cells(column: pd.Series, cases: Floats | None) -> Cells | None:
    """Whatever is wrong with a feature is said when it is scanned."""
    with collect_cautions(), suppress(InputError):
        return None if isinstance(cells := cells_of(column, cases), str) else cells
    return None


def _are_entries(cells: Cells, censored_at: Floats) -> bool:
    """Whether these are dates or years, the later of which leave less time to follow a person."""
    are_dates = cells.kind == "date" or _YEARS[0] <= np.median(cells.tops) <= _YEARS[1]
    both = pd.DataFrame({"entry": cells.codes, "time": censored_at})
    return bool(are_dates and both.corr().to_numpy()[0, 1] < _SHORTENS)


def _fifths(cells: Cells) -> Indices:
    """Missing values make a sixth."""
    sizes = cells.sizes[:-1]
    fifths = _STRATA * (sizes.cumsum() - sizes / 2) / sizes.sum()
    return np.append(fifths.astype(np.intp).clip(max=_STRATA - 1), _STRATA)[cells.codes]


def _tells(kinds: Indices, has_ended: Flags, cases: Floats | None) -> bool:
    """Whether a tenth of the endings are of kinds that nearly always end, as a relapse's site."""
    counts = np.ones(len(kinds)) if cases is None else cases
    rows, endings = np.bincount(kinds, counts), np.bincount(kinds, counts * has_ended)
    return bool(endings[endings > _NEARLY_ALL * rows].sum() > 0.1 * endings.sum())
