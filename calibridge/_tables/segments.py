"""A feature's values in a few cells, and the segments of those in which to seek a fault."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from itertools import pairwise

import numpy as np
import pandas as pd

from calibridge._cautions import caution
from calibridge._numerics.arrays import Flags, Floats, Indices, Locator, by_blocks
from calibridge._numerics.log_odds import sigmoid
from calibridge._rows.checks import LARGEST_NUMBER
from calibridge._rows.labels import code_groups
from calibridge._rows.spelling import spelling
from calibridge._tables.dates import as_dates, day_numbers, looks_like_dates
from calibridge._tables.text_features import retyped

MOST_LEVELS = 1000
#: The shares of the rows at which a tail may end: from 0.1% to 99.9%, even in log-odds.
_TAILS = sigmoid(np.linspace(-6.9, 6.9, 93))
_EIGHTHS = np.arange(1, 8) / 8
#: The part of a feature's chance of a false alarm that goes to each lesser family of segments.
_LESSER = 0.25
#: Text with more values than this is read as amounts if it can be, and a figure shows bins of them.
_MOST_SHOWN = 20
#: Among many numbers, one is tried singly if it spans so many rows, and a thousandth of all.
_FEWEST_ALIKE = 20


class Cells(ABC):
    """A segment is a flag for each cell. The last cell holds the missing values, if any."""

    is_ordered, noun, kind = False, "value", "label"
    looks_like_id: bool
    #: The highest value that each cell can hold, or else its place.
    tops: Floats
    #: Of the cells that hold one label each.
    labels: Sequence[str] = ()
    #: Of numbers: the cases that have the highest.
    at_the_top = 0.0

    def __init__(self, name: str, codes: Indices, count: int, cases: Floats | None) -> None:
        self.name, self.codes = name, codes
        self.sizes = np.bincount(codes, cases, count + 1)
        self._each = np.eye(count + 1, dtype=bool)

    @abstractmethod
    def families(self) -> list[tuple[float, Flags]]:
        """Segments of each kind, after the part of the chance of a false alarm that they get."""

    def segments(self) -> Flags:
        return np.vstack([members for _, members in self.families()])

    @abstractmethod
    def _bins(self, segment: Flags) -> list[tuple[str, Indices]]: ...

    @abstractmethod
    def _words(self, held: Indices) -> str: ...

    def words(self, segment: Flags) -> str:
        if segment[-1] or segment[:-1].all():
            return f"{self.name} {'' if segment[-1] else 'not '}missing"
        return f"{self.name} {self._words(np.flatnonzero(segment))}"

    def bins(self, segment: Flags) -> tuple[list[str], Flags]:
        """For a figure, a few labels and their cells. None lies partly in this segment."""
        bins = [*self._bins(segment), ("missing", np.array([-1]))]
        labels = np.array([label for label, _ in bins])
        members = np.array([self._each[held].any(axis=0) for _, held in bins])
        is_filled = members @ self.sizes > 0
        return labels[is_filled].tolist(), members[is_filled]

    def opposite(self, segments: Flags) -> Flags:
        """The other rows that have a value; or if there are none, those that have not."""
        others = ~segments & ~self._each[-1]
        return np.where(others.any(axis=-1, keepdims=True), others, ~segments)


class Levels(Cells):
    """Labels. Beyond the commonest `MOST_LEVELS`, the rest share a cell."""

    def __init__(self, name: str, codes: Indices, values: pd.Series, cases: Floats | None) -> None:
        own, labels = code_groups(values.astype(object))
        codes = np.append(own, len(labels))[codes]
        order = (-np.bincount(codes, cases)[: len(labels)]).argsort(kind="stable")
        self.labels = [labels[i] for i in order[:MOST_LEVELS]]
        self._labels = [*self.labels]
        if rare := len(order[MOST_LEVELS:]):
            self._labels.append(f"one of the {rare:,} rarest")
        cells = np.append(order.argsort().clip(max=MOST_LEVELS), len(self._labels))
        super().__init__(name, cells[codes], len(self._labels), cases)
        self.tops = np.arange(len(self._labels), dtype=float)
        self.looks_like_id = len(labels) > max(_MOST_SHOWN, self.sizes[:-1].sum() / 2)

    def families(self) -> list[tuple[float, Flags]]:
        return [(1.0, self._each)]

    def _bins(self, segment: Flags) -> list[tuple[str, Indices]]:
        """The commonest, and the one that the segment is or lacks."""
        is_shown = segment[:-1] != (segment.sum() > 1)
        is_shown[:_MOST_SHOWN] = True
        return [(self._labels[i], np.array([i])) for i in np.flatnonzero(is_shown)]

    def _words(self, held: Indices) -> str:
        if len(held) == 1:
            return f"= {self._labels[held[0]]}"
        return f"other than {self._labels[np.setdiff1d(np.arange(len(self._labels)), held)[0]]}"


class Ordered(Cells):
    """Numbers. If they repeat, each value has a cell, since it may be a code."""

    is_ordered, kind, _below, _above = True, "number", "at or below", "above"

    def __init__(
        self, name: str, values: Floats, cases: Floats | None, typed: Callable[[float], object]
    ) -> None:
        """`typed` gives a number back the type of its column."""
        values, self._typed = values.clip(-LARGEST_NUMBER, LARGEST_NUMBER), typed
        order = None if cases is None else values.argsort()
        ranked = np.sort(values) if order is None else values[order]
        ranked = ranked[: ranked.searchsorted(np.nan)]
        running = None if cases is None else cases[order][: len(ranked)].cumsum()
        total = len(ranked) if running is None else int(running[-1])

        def quantiles(shares: Floats) -> Floats:
            if running is None:
                return ranked[(shares * total).astype(np.intp)]
            return ranked[running.searchsorted(shares * running[-1], "right")]

        is_first = np.append(True, ranked[1:] != ranked[:-1])
        count = int(np.count_nonzero(is_first))
        self._has_codes = count <= min(MOST_LEVELS, max(total // 2, 2))
        if self._has_codes:
            self.tops = singles = ranked[is_first]
        else:
            steps = min(MOST_LEVELS, total // _FEWEST_ALIKE) or 1
            even = quantiles(np.arange(steps) / steps)
            # The tails already try the lowest and the highest.
            singles = np.setdiff1d(even[1:][even[1:] == even[:-1]], ranked[[0, -1]])
            before = map(_shortened, ranked[ranked.searchsorted(singles) - 1])
            tails = (_roundest(*pair) for pair in pairwise(np.unique(quantiles(_TAILS))))
            cuts = np.array([*singles, *before, *tails, ranked[-1]])
            reached, first = np.unique(ranked.searchsorted(cuts, "right"), return_index=True)
            self.tops = cuts[first[reached > 0]]
        self._singles = self.tops.searchsorted(singles)
        super().__init__(name, cells_under(self.tops, values), len(self.tops), cases)
        below = ranked.searchsorted(ranked[-1])
        self.at_the_top = total - (below if running is None else np.append(0, running)[below])
        # Whole numbers that never repeat, though they lie too close for that to be chance.
        is_dense = max(total, _MOST_SHOWN) <= count and ranked[-1] - ranked[0] < count**2 / 20
        self.looks_like_id = bool(is_dense and all(x.is_integer() for x in ranked))

    def _up_to(self, shares: Floats) -> Flags:
        """For each share of the rows, the lowest cells that come nearest to it."""
        reached = self.sizes[:-1].cumsum()[: max(len(self.tops) - 1, 1)] / self.sizes[:-1].sum()
        last = abs(reached - shares[:, None]).argmin(axis=1)
        return np.arange(len(self.sizes)) <= last[:, None]

    def families(self) -> list[tuple[float, Flags]]:
        low = _TAILS[_TAILS < 0.51]
        below, above = self._up_to(low), self.opposite(self._up_to(1 - low))
        eighths = self._up_to(_EIGHTHS)
        bands = [eighths[width:] & ~eighths[:-width] for width in (1, 2)]
        stretches = np.vstack([below, above, (below | above)[low < 0.3][::2], *bands])
        singles, missing = self._each[self._singles], self._each[-1:]
        lesser = [singles] * bool(len(singles)) + [missing] * bool(self.sizes[-1])
        main = 1 - _LESSER * len(lesser), distinct(stretches)
        return [main, *((_LESSER, segments) for segments in lesser)]

    def _bins(self, segment: Flags) -> list[tuple[str, Indices]]:
        """A few values; or else tenths of the rows, with each end halved."""
        held = np.arange(len(self.tops))
        starts = held
        if not (self._has_codes and len(held) <= _MOST_SHOWN):
            starts = self._up_to(np.array([0.05, *np.arange(1, 10) / 10, 0.95])).sum(axis=1)
            starts = np.union1d(starts, np.flatnonzero(np.diff(segment)) + 1)
        return [(self._label(run), run) for run in np.split(held, starts) if len(run)]

    def _top(self, cell: int) -> str:
        top = self.tops[cell]
        return spelling(self._typed(top * np.inf if abs(top) == LARGEST_NUMBER else top))

    def _label(self, run: Indices) -> str:
        first, last = run[[0, -1]]
        if self._has_codes:
            return " to ".join(dict.fromkeys([self._top(first), self._top(last)]))
        if last == len(self.tops) - 1:
            return f"> {self._top(first - 1)}"
        return f"{self._top(first - 1)} to {self._top(last)}" if first else f"≤ {self._top(last)}"

    def _words(self, held: Indices) -> str:
        def words(run: Indices) -> str:
            first, last = run[[0, -1]]
            if self._has_codes and first == last:
                return f"= {self._top(last)}"
            if not first:
                return f"{self._below} {self._top(last)}"
            top = f", up to {self._top(last)}" * int(last < len(self.tops) - 1)
            return f"{self._above} {self._top(first - 1)}{top}"

        return " or ".join(map(words, np.split(held, np.flatnonzero(np.diff(held) > 1) + 1)))


class Dates(Ordered):
    """Whole days, each on its own clock."""

    noun, kind, _below, _above = "day", "date", "on or before", "after"

    def __init__(self, name: str, dates: pd.Series, cases: Floats | None) -> None:
        super().__init__(
            name, day_numbers(dates), cases, lambda day: np.datetime64(int(day // 1), "D")
        )
        self.looks_like_id = False

    def _label(self, run: Indices) -> str:
        is_one_day = self._has_codes and len(run) == 1
        return ("" if is_one_day else "to ") + self._top(run[-1])


def cells_under(tops: Floats, values: Floats) -> Indices:
    """The first cell whose top each value does not pass. NaN comes after them all."""
    locate = Locator(np.nextafter(tops, np.inf))
    return by_blocks(lambda block: locate(np.fmin(block, 2 * LARGEST_NUMBER)), values, np.intp)


def distinct(segments: Flags) -> Flags:
    """As `np.unique` by rows, which is slow with many cells."""
    by_content = {segment.tobytes(): segment for segment in segments}
    return np.array([by_content[key] for key in sorted(by_content)])


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` up to just below `high`."""
    if low <= 0 < high:
        return 0.0
    rounded = (Context(digits, ROUND_CEILING).create_decimal(str(low)) for digits in range(1, 18))
    return next(cut for cut in map(float, rounded) if cut < high)


def _shortened(value: float) -> float:
    """Downwards, since a streamed table may have other values just above it."""
    short = float(Context(6, ROUND_FLOOR).create_decimal(str(value)))
    return value if value.is_integer() else short


def cells_of(column: pd.Series, cases: Floats | None) -> Cells | str:
    """The cells of a feature, or else why it cannot be scanned. `cases` count its rows."""
    if column.dtype == object and not all(issubclass(t, Hashable) for t in {*map(type, column)}):
        return "it holds lists"
    if (cells := _typed_cells(column.infer_objects(), cases)) is None:
        return "it is empty"
    if cells.looks_like_id:
        return "it looks like an ID"
    return cells if np.count_nonzero(cells.sizes) > 1 else f"it has one {cells.noun}"


def mention_passed_over(name: str, why: str) -> None:
    caution("left_out", f"The feature {name!r} is passed over, since {why}.")


def is_beyond_doubles(column: pd.Series) -> bool:
    return column.dtype.kind in "iu" and bool(((column > 2**53) | (column < -(2**53))).any())


def as_ids(column: pd.Series) -> pd.Series:
    return column.astype("category").cat.rename_categories(str)


def _typed_cells(column: pd.Series, cases: Floats | None) -> Cells | None:
    name = str(column.name)
    # Long whole numbers that seldom repeat are more likely times, in nanoseconds.
    total = len(column) if cases is None else cases.sum()
    if is_beyond_doubles(column) and 2 * column.nunique() <= total:
        column = as_ids(column)
    if column.dtype.kind not in "iufmM":
        codes, uniques = pd.factorize(column)
        values = pd.Series(uniques, name=name)
        # A blank is missing, as it is in a file.
        is_filled = (values.astype(str).str.strip() != "").to_numpy(bool)
        codes = np.append(np.where(is_filled, is_filled.cumsum() - 1, -1), -1)[codes]
        if not len(values := values[is_filled]):
            return None
        if not isinstance(column.dtype, pd.CategoricalDtype):
            are_dates = looks_like_dates(values)
            values = as_dates(values)[0] if are_dates else retyped(values, _MOST_SHOWN)
        if values.dtype.kind not in "fM":
            return Levels(name, codes, values, cases)
        column = pd.Series(values.array.take(codes, allow_fill=True))
    if column.isna().all():
        return None
    if column.dtype.kind == "M":
        return Dates(name, column, cases)
    if column.dtype.kind == "m":
        name, column = f"{name} in days", column / pd.Timedelta(days=1)
    typed = np.float32 if column.dtype == np.float32 else float
    return Ordered(name, column.to_numpy(float, na_value=np.nan), cases, typed)
