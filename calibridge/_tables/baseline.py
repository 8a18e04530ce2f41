"""The columns that were known when follow-up began, within which censoring may be estimated.

Others may be results of the follow-up, such as a count of visits, and would bias the weights.
"""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from calibridge._cautions import collect_cautions
from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats, Indices
from calibridge._rows.labels import code_groups
from calibridge._tables.names import as_words
from calibridge._tables.segments import cells_of

_SITE = re.compile(
    r"((study|trial|treating|recruiting|gp) ?)?"
    r"(hosp(ital)?|cent(re|er)|site|clinic|practice|inst(itution)?|facility|registry|cohort|study|"
    r"trial|region|country|branch)( ?(id|code|name|no|num(ber)?))?"
)
_START = (
    "(entry|enrol+(ment|ed)?|recruit(ment|ed)|inclusion|index|diagnos(is|ed)|dx|baseline|start|"
    "randomi[sz]ation|admission|surgery|origination)"
)
_WHEN = "(date|dt|year|yr|quarter|month)"
_ENTRY = re.compile(f"{_START} ?{_WHEN}|{_WHEN} ?(of )?{_START}|enrol+ed|entered|vintage")
#: Five strata remove nine tenths of the bias that is due to a number (Cochran, 1968).
_STRATA = 5


def names_baseline(name: Hashable) -> bool:
    """Whether a column is called as a site or a date of entry would be."""
    return any(kind.fullmatch(as_words(name)) for kind in (_SITE, _ENTRY))


def baseline_kinds(
    table: pd.DataFrame,
    units: Sequence[Hashable],
    features: Sequence[Hashable],
    cases: Floats | None,
) -> dict[str, Indices]:
    """By column, each row's label, or its fifth of the numbers. `units` hold labels."""
    found = {}
    for name, column in table.items():
        if name in units or _SITE.fullmatch(as_words(name)):
            found[str(name)] = code_groups(column.astype(object).where(column.notna(), ""))[0]
        elif name in features or names_baseline(name):
            # Whatever is wrong with a feature is said when it is scanned.
            with collect_cautions(), suppress(InputError):
                if not isinstance(cells := cells_of(column, cases), str):
                    sizes = cells.sizes[:-1]
                    fifths = _STRATA * (sizes.cumsum() - sizes / 2) / sizes.sum()
                    strata = np.append(fifths.astype(np.intp).clip(max=_STRATA - 1), _STRATA)
                    found[str(name)] = strata[cells.codes] if cells.is_ordered else cells.codes
    return found
