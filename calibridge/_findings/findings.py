"""All that a diagnosis has found: settings, tables and objections."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, TypeAlias

import pandas as pd

from calibridge._decisions.stakes import Stakes
from calibridge._findings.settings import ALL_ROWS, DiagnosisSettings
from calibridge._inference.power import Population
from calibridge._numerics.arrays import Floats

#: Any stands for None, so that a caller who knows that the topic applies need not check.
_Table: TypeAlias = pd.DataFrame | Any


class Objection(NamedTuple):
    """A reason not to pass."""

    #: A code, which the topic that raised it puts into words.
    reason: str
    #: `ALL_ROWS` for a whole model of several classes.
    score: str
    part: str = ALL_ROWS
    rows: float = math.nan
    #: The part's event rate and its mean score; and the rate's limits, which hold for all parts.
    observed: float = math.nan
    expected: float = math.nan
    lower: float = math.nan
    upper: float = math.nan


class Part(NamedTuple):
    """Some rows, set against their own margin."""

    #: What would be objected. For all the rows, its reason is `ALL_ROWS`.
    objection: Objection
    #: By how many margins they are shown to be off; and whether they are shown to be within one.
    excess: float
    is_clear: bool


@dataclass(frozen=True, eq=False)
class Findings:
    """Every table is an attribute, which is None if its topic does not apply. A field gives it a
    type, but is not needed.
    """

    _kind = "diagnosis"
    settings: DiagnosisSettings
    notes: tuple[str, ...]
    metrics: pd.DataFrame = field(repr=False)
    differences: pd.DataFrame = field(repr=False)
    tests: pd.DataFrame = field(repr=False)
    curves: pd.DataFrame = field(repr=False)
    net_benefit: _Table = field(default=None, repr=False)
    calibrators: _Table = field(default=None, repr=False)
    coefficients: _Table = field(default=None, repr=False)
    periods: _Table = field(default=None, repr=False)
    grades: _Table = field(default=None, repr=False)
    heterogeneity: _Table = field(default=None, repr=False)
    follow_up: _Table = field(default=None, repr=False)
    features: _Table = field(default=None, repr=False)
    top_label: _Table = field(default=None, repr=False)
    passed: bool = field(default=False, repr=False)
    objections: _Table = field(default=None, repr=False)
    regret: _Table = field(default=None, repr=False)
    _judged: tuple[Part, ...] = field(default=(), repr=False)
    #: The tables that have no field, and those that serve only the figures.
    _further: dict[str, pd.DataFrame | None] = field(default_factory=dict, repr=False)
    _drawn: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False)
    #: By score, what the curve of regret is worked out from, and its thresholds.
    _stakes: dict[str, tuple[Stakes, Floats]] | None = field(default=None, repr=False)
    #: By score, what the size of a further study is worked out from.
    _populations: dict[str, Population] | None = field(default=None, repr=False)
    #: With classes, the findings of the top label and of each class, as so many scores.
    _parts: "Findings | None" = field(default=None, repr=False)

    def __getattr__(self, name: str) -> Any:
        further = vars(self).get("_further", {})
        return further[name] if name in further else super().__getattribute__(name)

    def frames(self) -> dict[str, pd.DataFrame]:
        """The tables, by name."""
        held = vars(self) | self._further
        return {name: table for name, table in held.items() if isinstance(table, pd.DataFrame)}

    @property
    def _of_parts(self) -> "Findings":
        return self._parts or self

    @property
    def _wholes(self) -> dict[str, Part]:
        """By score, the part that is all its rows."""
        return {p.objection.score: p for p in self._judged if p.objection.reason == ALL_ROWS}

    def _with(self, **tables: pd.DataFrame | None) -> Self:
        further = {name: tables.pop(name) for name in list(tables) if name not in vars(self)}
        return replace(self, **tables, _further=self._further | further)  # type: ignore[arg-type]

    def _with_drawn(self, **tables: pd.DataFrame) -> Self:
        return replace(self, _drawn=self._drawn | tables)

    def _only(self, scores: list[str]) -> Self:
        """As if these were the only scores."""
        kept = {name: table[table["score"].isin(scores)] for name, table in self.frames().items()}
        return replace(self._with(**kept), settings=replace(self.settings, score=tuple(scores)))


def overall(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of a table that are for no one group."""
    return table[table["group"] == ALL_ROWS]


def by_group(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["group"] != ALL_ROWS]


def of_model(table: pd.DataFrame, score: str) -> pd.DataFrame:
    return table[table["score"] == score]
