"""What a printed or saved result leaves out, lest it show the user's rows.

A value that many rows share, such as a sex or a site, points to nobody. The others are withheld.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from calibridge._validation.crossing import label_text
from calibridge._validation.inputs import Inputs

FEWEST_SHARING = 5
WITHHELD = "***"
#: A name, an ID, a date, an address or a number.
_WORD = re.compile(r"\w(?:[\w.@+-]*\w)?")
_CODE = (".r", ".rprofile")
#: Unless they are labels, shorter words and smaller whole numbers are taken for prose and counts.
_SHORTEST_WORD, _SMALLEST_NUMBER = 3, 1000
#: Text of more words than this is prose, whose common words are nobody's.
_LONGEST_LABEL = 4


def shows_rows(given: Inputs, case: Inputs) -> bool:
    """Whether a row of the case has real values that few of the user's rows have together."""
    if case.vectors and "data" in case.frames:
        return True
    for name, frame in case.frames.items():
        real = frame.table.drop(columns=list(case.made_up), errors="ignore")
        whole = given.frames[name].table
        for column, values in real.select_dtypes("category").items():  # code lists every level
            if values.cat.categories.isin(_rare(whole[column])).any():
                return True
        for row in real.drop_duplicates().to_dict("records"):
            alike = [whole[column].isin([cell]) for column, cell in row.items() if pd.notna(cell)]
            if alike and np.all(alike, axis=0).sum() < FEWEST_SHARING:
                return True
    return False


def _rare(column: pd.Series) -> pd.Index:
    counts = column.value_counts()
    return pd.Index(counts.index[(counts > 0) & (counts < FEWEST_SHARING)].to_numpy())


class RareValues:
    """Those of the user's tables."""

    def __init__(self, given: Iterable[Inputs], read_by_r: Iterable[Path]) -> None:
        # If R has read rows of its own, any label or text may be from one of them.
        self._quotes_too = any(not file.name.lower().endswith(_CODE) for file in read_by_r)
        self._words, public, numbers = set[str](), set[str](), [np.empty(0)]
        frames = {frame for inputs in given for frame in inputs.frames.values()}
        for name, column in (item for frame in frames for item in frame.table.items()):
            public |= _words([str(name)])
            if pd.api.types.is_numeric_dtype(rare := _rare(column)):
                numbers.append(abs(rare.to_numpy(float)))
                continue
            texts = [label_text(value) for value in rare.tolist()]
            self._words |= _words(texts)
            prose = (text for text in texts if text.count(" ") >= _LONGEST_LABEL)
            uses = Counter(word for text in prose for word in _words([text]))
            public |= {word for word, rows in uses.items() if rows >= FEWEST_SHARING}
        self._words -= public
        self._numbers = pd.Index(np.concatenate(numbers)).unique()

    def withheld_from(
        self, checks: pd.DataFrame, cases: pd.DataFrame | None
    ) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """A result's two tables. The last rows of `checks` are those of `cases`."""
        checks, numbers = checks.copy(), ["python", "r"]
        is_private = checks[numbers].map(self._has).any(axis=1)
        checks[["worst", "detail"]] = checks[["worst", "detail"]].map(self._taken_from)
        if cases is not None:
            is_private.iloc[-len(cases) :] = cases["shows_rows"].to_numpy()
            cases = cases.assign(commonest_refusal=cases["commonest_refusal"].map(self._taken_from))
            cases.loc[cases["shows_rows"], ["r_input", "python_input"]] = ""
        checks.loc[is_private, numbers] = np.nan
        return checks, cases

    def _has(self, number: float, *, is_label: bool = False) -> bool:
        is_telling = is_label or number % 1 > 0 or abs(number) >= _SMALLEST_NUMBER
        return is_telling and abs(number) in self._numbers

    def _taken_from(self, text: str) -> str:
        """Every second piece between quotation marks is a label or a value."""
        pieces = text.split('"')
        for i, piece in enumerate(pieces):
            is_label = i % 2 == 1
            shown = _WORD.sub(partial(self._shown, is_label), piece)
            pieces[i] = WITHHELD if is_label and self._quotes_too else shown
        return '"'.join(pieces)

    def _shown(self, is_label: bool, found: re.Match[str]) -> str:
        word = found[0].casefold()
        parts = {word, *re.split(r"[._]", word)} & self._words
        if any(is_label or len(part) >= _SHORTEST_WORD for part in parts):
            return WITHHELD
        is_number = re.fullmatch(r"[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?", word)
        return WITHHELD if is_number and self._has(float(word), is_label=is_label) else found[0]


def _words(texts: Iterable[str]) -> set[str]:
    return set(_WORD.findall(" ".join(texts).casefold()))
