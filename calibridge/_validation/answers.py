"""The answer of either side to a pair, in one form."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from calibridge._numerics.arrays import Floats, Indices
from calibridge._validation.whole_results import InR


@dataclass
class Answer:
    """An array of floats or of text, or a list of answers. Either may have names."""

    #: An array, or a list.
    content: Any
    names: Sequence[Any] = ()
    #: Whether the names may be no more than row numbers.
    is_loose: bool = False
    #: The names of a matrix's columns.
    columns: Sequence[str] = ()
    #: Whether the names are the groups of an R table, and so no row numbers.
    is_table: bool = False
    #: A factor's levels, and whether it is an ordered one.
    levels: Sequence[str] = ()
    is_ordered: bool = False
    #: Whether it is R's NULL, or Python's None.
    is_null: bool = False
    #: In R, which test or model it is. In Python, the one that an adapter took its fields from.
    whole: Any = None
    #: Why that test or model has nothing to estimate, if it has not.
    doubt: str = ""
    #: The fields of R's that a pair did not ask for.
    others: Sequence[str] = ()
    #: In a test or a model of R's: for each value, the least size that its gap is a share of.
    least_size: Any = None
    #: For an array, the absolute tolerance of each value for round-off.
    round_off_tolerance: Any = None

    def __post_init__(self) -> None:
        if self.round_off_tolerance is None and not self.is_list:
            self.round_off_tolerance = np.zeros(self.content.shape)

    @property
    def is_list(self) -> bool:
        return isinstance(self.content, list)

    @property
    def fields(self) -> "dict[str, Answer]":
        return dict(zip(self.names, self.content, strict=False)) if self.is_list else {}

    @property
    def rows(self) -> int | None:
        """If it has the form of a data frame."""
        columns = [None if part.is_list else part.content.shape for part in self.fields.values()]
        shape, *others = set(columns) or [None]
        return shape[0] if shape and len(shape) == 1 and not others else None

    def take(self, order: Indices) -> "Answer":
        names = tuple(self.names[i] for i in order) if self.names else ()
        if self.is_list:
            return replace(self, content=[self.content[i] for i in order], names=names)
        arrays = {
            name: getattr(self, name) for name in ("content", "round_off_tolerance", "least_size")
        }
        return replace(
            self, names=names, **{k: v[order] for k, v in arrays.items() if v is not None}
        )

    def parts(self) -> "list[Answer]":
        if self.is_list:
            return self.content
        both = map(np.atleast_1d, self.content, self.round_off_tolerance)
        return [Answer(values, round_off_tolerance=own) for values, own in both]

    def by_column(self) -> "Answer":
        """A matrix, in the form of a data frame."""
        turned = Answer(self.content.T, round_off_tolerance=self.round_off_tolerance.T)
        parts = [replace(part, names=self.names, is_table=self.is_table) for part in turned.parts()]
        return Answer(parts, self.columns, is_table=self.is_table)

    def arrays(self) -> "Iterator[Answer]":
        """Those that hold numbers, at any depth. A test or a model has no use for round-off."""
        if self.is_list:
            for part in self.content if self.whole is None else ():
                yield from part.arrays()
        elif self.content.dtype.kind == "f":
            yield self

    def doubts(self) -> list[str]:
        inner = [doubt for part in self.content for doubt in part.doubts()] if self.is_list else []
        return [self.doubt] if self.doubt else inner

    def shapes(self) -> list[tuple[int, ...]]:
        return [array.content.shape for array in self.arrays()]

    def numbers(self) -> Floats:
        """All of them, in R's order."""
        return np.concatenate([np.empty(0), *(array.content.ravel("F") for array in self.arrays())])

    def set_round_off(self, tolerances: Mapping[str, float]) -> None:
        """Take round-off tolerances by their position, from 1, among `numbers`."""
        rest = np.zeros(len(self.numbers()))
        rest[[int(position) - 1 for position in tolerances]] = list(tolerances.values())
        for array in self.arrays():
            own, rest = np.split(rest, [array.content.size])
            array.round_off_tolerance = own.reshape(array.content.shape, order="F")


def from_r(described: dict[str, Any], row_names: Sequence[str] = ()) -> Answer:
    """From what ``describe`` in ``bridge_values.R`` gives, or a record holds."""
    names = tuple(described.get("names", ()))
    if "items" in described:
        rows = tuple(described.get("row_names", ()))
        about = ("result", "method", "level", "doubt")
        kind, method, level, doubt = (described.get(key, [""])[0] for key in about)
        items = [from_r(item, rows) for item in described["items"]]
        found = Answer(items, names, doubt=doubt, others=tuple(described.get("others", ())))
        if kind:
            numbers = {name: part.numbers() for name, part in found.fields.items()}
            found.whole = InR(kind, method, level, numbers)
        return found
    kind = "text" if "text" in described else "numbers"
    values = np.array(described[kind], dtype=str if kind == "text" else float)
    return Answer(
        values.reshape(np.array(described.get("shape", [-1]), dtype=int), order="F"),
        names or row_names,
        is_loose=not names,
        columns=tuple(described.get("columns", ())),
        is_table="table" in described,
        levels=tuple(described.get("levels", ())),
        is_ordered="ordered" in described,
        is_null="null" in described,
    )
