"""The columns that were known when follow-up began, within which censoring may be estimated.

Others may be results of the follow-up, such as a count of visits or the date of a relapse, and
would bias the weights. So a name is never enough: the values must bear it out.
"""

import re
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from calibridge._cautions import collect_cautions
from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Floats, Indices
from calibridge._rows.censoring_bias import CensoringBias
from calibridge._rows.labels import code_groups
from calibridge._rows.sampling import Sampling
from calibridge._tables.dates import as_dates
from calibridge._tables.names import as_words
from calibridge._tables.segments import Cells, cells_of

_CENTRE = (
    r"hosp(ital)?|cent(re|er)|site|clinic|practice|provider|trust|inst(itution)?|facility|registry"
)
_OF_SITES = "((study|trial|treating|recruiting|gp) ?)?({})( ?(id|code|name|no|num(ber)?))?"
_PLACE = "cohort|study|trial|region|country|state|county|province|district|location|ward|branch"
_SITE = re.compile(_OF_SITES.format(f"{_CENTRE}|{_PLACE}"))
_WHEN = re.compile(
    r"(date|dt|year|yr|quarter|month)\b|\b(entry|entered|enrol+ed|vintage|start|signup|at)$"
)
#: Of those, the names that say so. A person may move to a region, or be treated on a date.
_AT_THE_START = re.compile(
    _OF_SITES.format(_CENTRE) + "|year|((date|year) (of )?)?"
    "(ent(ry|ered)|enrol|recruit|inclusion|index|diagnos|dx|baseline|start|rand|originat|vintage).*"
)
#: Five strata remove nine tenths of the bias that is due to a number (Cochran, 1968).
_STRATA = 5
#: What was known at the start is known for nearly all rows, and rules out no ending.
_NEARLY_ALL = 0.95
#: Given time, nearly all of an old cohort end too, so later endings must be all but certain.
_ALL = 0.995
#: The least that a later entry shortens the follow-up of those who had no event, as a correlation.
_SHORTENS = -0.2
#: A number that goes with the time of an event more closely than this is a result of it.
_TRACKS = 0.5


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
    """With censoring estimated within the columns that could bias it; and which. `units` hold
    labels. A column that matters and may or may not have been known at the start is refused by
    "auto", since either guess could bias the results.
    """
    if not (columns := _kinds(table, units, features, sampling, horizon)):
        return sampling, ()
    risks = np.mean([s if 0 <= s.min() <= s.max() <= 1 else s * 0 for s in scores], axis=0)
    bias = CensoringBias(replace(sampling, horizon=horizon), risks)
    named = {*map(str, (*units, *features))}
    sure = {
        name: kinds
        for name, kinds in columns.items()
        if name in named
        or (_AT_THE_START.fullmatch(as_words(name)) and not bias.may_follow_ending(kinds))
    }
    centres = [name for name in sure if re.fullmatch(_OF_SITES.format(_CENTRE), as_words(name))]
    bias, within = bias.removed(sure, centres)
    doubtful = {name: kinds for name, kinds in columns.items() if name not in sure}
    if censoring == "auto" and (asked := bias.removed(doubtful, if_shown=True)[1]):
        raise InputError(
            f"Both loss to follow-up and outcomes differ by column {asked[0]!r}. If it was known "
            "when follow-up began, name it as feature (--feature) or group (--group), so that loss "
            "is estimated within it. If it came later, set censoring (--censoring) to score."
        )
    return replace(sampling, groups=bias.sampling.groups), within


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
    found = _candidates(table, units, features, sampling)
    return {
        name: kinds
        for name, kinds in found
        # The rows of one person end alike, and cannot stand for each other.
        if np.isin(kinds[ended], kinds[~ended]).any()
        and not _tells(kinds, ended & (times <= horizon), sampling.weight, _NEARLY_ALL)
        and not _tells(kinds, ended, sampling.weight, _ALL)
    }


def _candidates(
    table: pd.DataFrame, units: Sequence[Hashable], features: Sequence[Hashable], sampling: Sampling
) -> Iterator[tuple[str, Indices]]:
    for name, column in table.items():
        is_due = names_baseline(name) and column.notna().mean() >= _NEARLY_ALL
        if name in units or (is_due and _SITE.fullmatch(as_words(name))):
            with suppress(InputError):  # such as lists, which are no labels
                yield str(name), code_groups(column.astype(object).where(column.notna(), ""))[0]
        elif (name in features or is_due) and (cells := _cells(column, sampling.weight)):
            if cells.kind == "date":
                is_early = _with_time(cells, sampling, ~sampling.ended) < _SHORTENS
            else:
                tracks = (
                    cells.is_ordered and abs(_with_time(cells, sampling, sampling.ended)) > _TRACKS
                )
                is_early = name in features and not tracks
            if is_early:
                yield str(name), _fifths(cells) if cells.is_ordered else cells.codes


def _cells(column: pd.Series, cases: Floats | None) -> Cells | None:
    """Whatever is wrong with a feature is said when it is scanned."""
    with collect_cautions(), suppress(InputError):
        cells = cells_of(_dated(column), cases)
        return None if isinstance(cells, str) else cells
    return None


def _dated(column: pd.Series) -> pd.Series:
    """As dates, if its name and values allow. Years and quarters are else numbers or labels."""
    if _WHEN.search(as_words(column.name)) and len(known := column.reset_index(drop=True).dropna()):
        with suppress(InputError):
            dates = as_dates(known)[0].set_axis(known.index)
            return dates.reindex(range(len(column))).rename(column.name)
    return column


def _with_time(cells: Cells, sampling: Sampling, which: Flags) -> float:
    """The correlation with the length of follow-up, or NaN."""
    both = pd.DataFrame({"cell": cells.codes, "time": sampling.follow_up})
    return float(both[which].corr().to_numpy()[0, 1])


def _fifths(cells: Cells) -> Indices:
    """Missing values make a sixth."""
    sizes = cells.sizes[:-1]
    fifths = _STRATA * (sizes.cumsum() - sizes / 2) / sizes.sum()
    return np.append(fifths.astype(np.intp).clip(max=_STRATA - 1), _STRATA)[cells.codes]


def _tells(kinds: Indices, has_ended: Flags, cases: Floats | None, share: float) -> bool:
    """Whether a tenth of the endings are of kinds that nearly always end, as a relapse's site
    or a sampling stratum of cases.
    """
    counts = np.ones(len(kinds)) if cases is None else cases
    rows, endings = np.bincount(kinds, counts), np.bincount(kinds, counts * has_ended)
    return bool(endings[endings > share * rows].sum() > 0.1 * endings.sum())
