"""What a printed or saved result leaves out, lest it show the user's rows.

A value that many rows share, such as a sex or a site, points to nobody. The others are withheld.
"""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from calibridge._validation.crossing import label_text
from calibridge._validation.inputs import Inputs

FEWEST_SHARING = 5
WITHHELD = "***"
#: A name, an ID, a date, an address or a number.
_WORD = re.compile(r"\w(?:[\w.@+/-]*\w)?")
_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?")
#: A year, a long ID or a date.
_DIGITS = re.compile(r"\d{4}|\d[./-]\d+[./-]\d")
_CODE = (".r", ".rprofile")
#: Unless they are labels, shorter words and smaller whole numbers are taken for prose and counts.
_SHORTEST_WORD, _SMALLEST_NUMBER = 3, 1000
_LONGEST_WORD = 200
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
    """Those of the user's tables, and what may be one of them in another form."""

    def __init__(self, given: Iterable[Inputs], read_by_r: Iterable[Path]) -> None:
        # If R has read rows of its own, any label or text may be from one of them.
        self._has_unseen_rows = any(not file.name.lower().endswith(_CODE) for file in read_by_r)
        self._words, self._common, numbers = set[str](), set[str](), [np.empty(0)]
        frames = {frame for inputs in given for frame in inputs.frames.values()}
        self._lengths = [len(frame) for frame in frames]
        for name, column in (item for frame in frames for item in frame.table.items()):
            counts = column.value_counts()
            self._common |= _words(map(label_text, [name, *counts.index[counts >= FEWEST_SHARING]]))
            if pd.api.types.is_numeric_dtype(rare := _rare(column)):
                numbers.append(abs(rare.to_numpy(float)))
                continue
            texts = [label_text(value) for value in rare.tolist()]
            self._words |= _words(texts)
            prose = (text for text in texts if text.count(" ") >= _LONGEST_LABEL)
            uses = Counter(word for text in prose for word in _words([text]))
            self._common |= {word for word, rows in uses.items() if rows >= FEWEST_SHARING}
        self._words -= self._common
        self._numbers = pd.Index(np.concatenate(numbers)).unique()

    def withheld_from(
        self, checks: pd.DataFrame, sizes: list[int], cases: pd.DataFrame | None
    ) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """A result's two tables. `sizes` are those of the arrays that the checks show a value of.

        The last rows of `checks` are those of `cases`.
        """
        if not (self._lengths or self._has_unseen_rows):
            return checks, cases
        checks, numbers = checks.copy(), ["python", "r"]
        # A model leaves some rows out, and a filter more.
        is_by_row = np.array(sizes) >= max(min(self._lengths, default=0) / 2, FEWEST_SHARING)
        is_telling = (checks[numbers].abs() >= _SMALLEST_NUMBER) | (checks[numbers] % 1 > 0)
        is_of_a_row = checks[numbers].abs().isin(self._numbers).to_numpy() | is_by_row[:, None]
        is_private = (is_telling.to_numpy() & is_of_a_row).any(axis=1)
        for name in ("worst", "detail"):
            checks[name] = list(map(self._taken_from, checks[name], is_by_row.tolist()))
        if cases is not None:
            is_private[-len(cases) :] = cases["shows_rows"]
            cases = cases.assign(commonest_refusal=cases["commonest_refusal"].map(self._taken_from))
            cases.loc[cases["shows_rows"], ["r_input", "python_input"]] = ""
        checks.loc[is_private, numbers] = np.nan
        return checks, cases

    def _taken_from(self, text: str, is_by_row: bool = False) -> str:
        """Every second piece between quotation marks is a label or a value."""
        pieces = text.split('"')
        pieces[::2] = [_WORD.sub(self._in_prose, piece) for piece in pieces[::2]]
        pieces[1::2] = [self._as_label(piece, is_by_row) for piece in pieces[1::2]]
        return '"'.join(pieces)

    def _in_prose(self, found: re.Match[str]) -> str:
        is_position = found.string[: found.start()].endswith("[")
        return WITHHELD if not is_position and self._may_be_rare(found[0].casefold()) else found[0]

    def _as_label(self, text: str, is_by_row: bool) -> str:
        words = _words([text]) - self._common
        numbers = [float(word) for word in _words([text]) if _NUMBER.fullmatch(word)]
        is_rare = any(map(self._may_be_rare, words)) or not self._words.isdisjoint(words)
        is_rare = is_rare or any(number in self._numbers for number in numbers)
        return WITHHELD if is_rare or (is_by_row and words) or self._has_unseen_rows else text

    def _may_be_rare(self, word: str) -> bool:
        """Also inside a longer word, as in a model's term, or as digits in another layout."""
        if word in self._common or len(word) < _SHORTEST_WORD:
            return False
        if _DIGITS.search(word) or word in self._words:
            return True
        if _NUMBER.fullmatch(word):
            return "." in word and float(word) in self._numbers
        spans = combinations(range(min(len(word), _LONGEST_WORD) + 1), 2)
        return any(word[i:j] in self._words for i, j in spans if j - i > _SHORTEST_WORD)


def _words(texts: Iterable[str]) -> set[str]:
    return set(_WORD.findall(" ".join(texts).casefold()))
