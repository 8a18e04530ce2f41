"""What a printed or saved result leaves out, lest it show the user's rows.

A value that many rows share, such as a sex or a site, points to nobody. The others are withheld.
"""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from calibridge._validation.crossing import label_text
from calibridge._validation.inputs import Inputs

FEWEST_SHARING = 5
WITHHELD = "***"
#: A name, an ID, a date, an address or a number.
_WORD = re.compile(r"\w(?:[\w.@+-]*\w)?")
#: Shorter words and whole numbers turn up in any sentence, as counts and positions.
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

    def __init__(self, tables: Iterable[pd.DataFrame], *, quotes_too: bool) -> None:
        """With `quotes_too`, R has read rows of its own, so that any quoted text may be one's."""
        self._quotes_too = quotes_too
        self._words, public, numbers = set[str](), set[str](), [np.empty(0)]
        for name, column in (item for table in tables for item in table.items()):
            public |= _words([str(name)])
            if pd.api.types.is_numeric_dtype(rare := _rare(column)):
                numbers.append(abs(rare.to_numpy(float)))
                continue
            texts = pd.Series(map(label_text, rare.tolist()), dtype=object)
            self._words |= _words(texts)
            prose = texts[texts.str.count(" ") >= _LONGEST_LABEL]
            uses = pd.Series([word for text in prose for word in _words([text])]).value_counts()
            public |= set(uses.index[uses >= FEWEST_SHARING])
        self._words = {word for word in self._words - public if len(word) >= _SHORTEST_WORD}
        found = np.concatenate(numbers)
        self._numbers = pd.Index(
            found[(found > np.floor(found)) | (found >= _SMALLEST_NUMBER)]
        ).unique()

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

    def _has(self, number: float) -> bool:
        return abs(number) in self._numbers

    def _taken_from(self, text: str) -> str:
        def shown(found: re.Match[str]) -> str:
            word = found[0]
            parts = {word.casefold(), *re.split(r"[._]", word.casefold())}
            is_number = re.fullmatch(r"\d+(\.\d+)?(e[-+]\d+)?", word)
            return (
                WITHHELD if parts & self._words or (is_number and self._has(float(word))) else word
            )

        return _WORD.sub(
            shown, re.sub('"[^"]*"', f'"{WITHHELD}"', text) if self._quotes_too else text
        )


def _words(texts: Iterable[str]) -> set[str]:
    return set(_WORD.findall(" ".join(texts).casefold()))
