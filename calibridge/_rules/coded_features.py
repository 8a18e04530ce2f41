"""A table's features as small codes, and the questions that a correction may ask of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from calibridge._errors import InputError
from calibridge._numerics.arrays import Counts, Flags, Floats, Indices
from calibridge._numerics.boosting import Codes, Splits
from calibridge._rows.spelling import spelling
from calibridge._rows.units import FEWEST_UNITS
from calibridge._rules.correction import Feature, Question
from calibridge._tables.columns import Columns, column_of
from calibridge._tables.feature_values import missing_words
from calibridge._tables.segments import Cells, Ordered, cells_of, mention_passed_over
from calibridge._tables.text_features import unit_of

_TWO_WAYS = ("TRUE", "FALSE"), ("YES", "NO"), ("Y", "N"), ("T", "F"), ("1", "0")
_CASES = str.upper, str.title, str.lower
#: A value tells the outcome if all rows of one have it, and under this share of the others.
_FEW_SHARE, _FEWEST_TO_TELL = 0.02, 20


@dataclass(frozen=True)
class CodedFeatures(Mapping[str, Floats]):
    """As a mapping, it gives for each row a value that answers every question as its own does."""

    #: The raw score is last, under None.
    cells: dict[str | None, Cells]
    features: dict[str, Feature]
    #: All that were asked for, including those that were passed over.
    asked: tuple[str, ...]
    splits: Splits
    codes: Codes

    @classmethod
    def of(cls, columns: Columns, score: str, names: Sequence[str]) -> "CodedFeatures":
        kept = columns.sampling.counted()
        rows = columns.rows(score)
        scores, counts = rows.scores, rows.design.frequencies
        given = {str(own.name): own for own in (column_of(columns.table, name) for name in names)}
        cells, features, codes = dict[str | None, Cells](), {}, []
        for name, column in (*given.items(), (None, pd.Series())):
            if name is None:
                own: Cells | str = Ordered(score, scores, counts, float)
            else:
                own = cells_of(column := column.iloc[kept], counts)
            if isinstance(own, str):
                mention_passed_over(str(name), own)
                continue
            if name is not None:
                features[name] = _feature(own, column)
                _refuse_hindsight(own, rows.outcomes)
            own.codes = own.codes.astype(np.uint16)
            cells[name] = own
            codes.append(own.codes)
        runs = [_runs(own) for own in cells.values()]
        first, last = np.concatenate(runs).T.astype(np.uint16)
        splits = Splits(np.repeat(np.arange(len(runs)), [*map(len, runs)]), first, last)
        return cls(cells, features, tuple(given), splits, np.array(codes))

    def __getitem__(self, name: str) -> Floats:
        return np.append(self.cells[name].tops, np.nan)[self.codes[[*self.cells].index(name)]]

    def __iter__(self) -> Iterator[str]:
        return iter(self.features)

    def __len__(self) -> int:
        return len(self.features)

    def __bool__(self) -> bool:
        return True

    def take(self, which: Indices | Flags) -> "CodedFeatures":
        rows = np.flatnonzero(which) if which.dtype == bool else which
        return replace(self, codes=self.codes.take(rows, axis=1))

    def fingerprints(self) -> Floats:
        """One number for each row, by which rows with other features can be put in order."""
        found = np.zeros(self.codes.shape[1], np.uint64)
        for own in self.codes:
            found = found * np.uint64(0x9E3779B97F4A7C15) + own
        return found.astype(float)

    def question(self, split: int) -> Question:
        column, first, last = (int(of[split]) for of in self.splits)
        name = [*self.cells][column]
        tops = self.cells[name].tops
        if first == len(tops):
            return Question(name)
        if not self.cells[name].is_ordered:
            return Question(name, first - 1.0, float(last))
        above = _bound(tops, first - 1) if first else None
        return Question(
            name, above, _bound(tops, last) if last < len(tops) - 1 or not first else None
        )


def _bound(tops: Floats, cell: int) -> float:
    """Just above a value with decimals, which then keeps its side if it is stored as a float32."""
    top, following = float(tops[cell]), float(np.append(tops, np.inf)[cell + 1])
    raised = float(f"{top + abs(top) * 2e-7:.8g}")
    return raised if not top.is_integer() and raised < following else top


def _feature(cells: Cells, column: pd.Series) -> Feature:
    known = int((cells.sizes[: len(cells.labels)] >= FEWEST_UNITS).sum())
    places = {label: place for place, label in enumerate(cells.labels[:known])}
    usual = cells.sizes[: len(cells.tops) if cells.is_ordered else known].sum()
    unit = unit_of(column) if cells.kind == "number" else ""
    # The very highest number may be one row's own.
    is_lone = cells.kind == "number" and cells.at_the_top < FEWEST_UNITS and len(cells.tops) > 1
    ends = float(cells.tops[0]), float(cells.tops[-2 if is_lone else -1])
    places, unusual = _other_spellings(places) | places, float(1 - usual / cells.sizes.sum())
    return Feature(cells.kind, places, missing_words(cells, column), unit, unusual, *ends)


def _other_spellings(places: dict[str, int]) -> dict[str, int]:
    """Databases and R read yes and no as booleans, and programs write booleans in many ways."""
    upper = {label.upper(): at for label, at in reversed(places.items())}
    return {
        spelling(case(word)): upper[own]
        for pair in _TWO_WAYS
        if upper.keys() == set(pair)
        for other in _TWO_WAYS
        for own, word in zip(pair, other, strict=True)
        for case in _CASES
    }


def _refuse_hindsight(cells: Cells, outcomes: Counts) -> None:
    """Such as a loss that was booked later, or a date of death."""
    counts = np.bincount(2 * cells.codes + outcomes, minlength=2 * len(cells.sizes))
    totals = (by_outcome := counts.reshape(-1, 2)).sum(axis=0)
    for own, which in (0, "without"), (1, "with"):
        commonest = by_outcome[by_outcome[:, own].argmax()]
        is_rare_in_others = commonest[1 - own] < _FEW_SHARE * totals[1 - own]
        if commonest[own] == totals[own] and is_rare_in_others and totals.min() >= _FEWEST_TO_TELL:
            raise InputError(
                f"The feature {cells.name!r} has one value in every row {which} the event, and in "
                "hardly any other, so it tells the outcome. Give only what was known when the "
                "decision was made."
            )


def _runs(cells: Cells) -> Indices:
    """The first and last cell of each segment of the scan; or for both tails, of what is between.

    Of two sides it asks about the smaller, so that an unseen value goes with the larger.
    """
    segments = cells.segments()
    are_tails = np.count_nonzero(segments[:, 1:] > segments[:, :-1], axis=1) + segments[:, 0] > 1
    segments[are_tails] = cells.opposite(segments[are_tails])
    first = segments.argmax(axis=1)
    after = first + np.count_nonzero(segments, axis=1)
    running, is_missing = np.append(0, cells.sizes.cumsum()), first == len(cells.tops)
    sizes, total = running[after] - running[first], running[-1]
    has_many_labels = not cells.is_ordered and np.count_nonzero(cells.sizes) > 2
    # Missing values would go with the tails, so they must be few beside them.
    are_tails &= total - sizes > 4 * cells.sizes[-1]
    is_kept = (sizes <= total / 2) | is_missing | are_tails | has_many_labels
    is_kept &= (sizes >= FEWEST_UNITS) & (
        cells.is_ordered | is_missing | (first < len(cells.labels))
    )
    first, after = np.divmod(np.unique((first * len(running) + after)[is_kept]), len(running))
    return np.column_stack([first, after - 1])
