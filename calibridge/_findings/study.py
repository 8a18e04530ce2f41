"""The rows of a diagnosis, ready to be measured, whether they were loaded or streamed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from calibridge._decisions.costs import Costs
from calibridge._decisions.face_value import FaceValue
from calibridge._errors import InputError
from calibridge._findings.settings import ALL_ROWS, DiagnosisSettings
from calibridge._findings.target import Groups, Samples, Target
from calibridge._numerics.arrays import Indices
from calibridge._rows.rows import Rows
from calibridge._rows.strata import Strata
from calibridge._tables.columns import Columns, column_of
from calibridge._tables.names import names_grades
from calibridge._tables.segments import Cells, cells_of

MOST_PERIODS = 4000


#: By group and by score, rows and each one's period.
DatedRows = dict[str, dict[str, tuple[Rows, Indices]]]


class Dated(NamedTuple):
    #: Of the periods that have rows, in order of time.
    labels: list[str]
    rows: DatedRows

    @classmethod
    def of(cls, labels: list[str], rows: DatedRows) -> "Dated":
        is_present = np.bincount(next(iter(rows[ALL_ROWS].values()))[1]) > 0
        if (count := is_present.sum()) > MOST_PERIODS:
            raise InputError(
                f"There are {count:,} periods, and the limit is {MOST_PERIODS:,}. Choose a "
                "longer period."
            )
        places = is_present.cumsum() - 1
        renumbered = {
            group: {score: (own, places[codes]) for score, (own, codes) in by_score.items()}
            for group, by_score in rows.items()
        }
        return cls([labels[code] for code in np.flatnonzero(is_present)], renumbered)


class Scanned(NamedTuple):
    cells: Cells
    #: By score: its strata, and the cell of each of their rows.
    rows: dict[str, tuple[Strata, Indices]]


@dataclass(frozen=True)
class Study:
    target: Target
    #: With the target's parts as scores, and with what the table has shown.
    settings: DiagnosisSettings
    metrics: list[str]
    groups: Groups
    #: Empty with no `date`. A streamed table keeps coarser rows for these.
    dated: Dated
    #: None if the table was streamed.
    columns: Columns | None = None
    #: Whether some scores are no probabilities, and so can show only how well they rank.
    ranks_only: bool = False
    #: From `Target.split`.
    whole_metrics: pd.DataFrame | None = None
    #: By group and score, the rows of a group that was not followed up to the horizon.
    unfinished: dict[tuple[str, str], Rows] = field(default_factory=dict)
    #: By group, for its own rows. Empty if none were given.
    costs: dict[str, Costs] = field(default_factory=dict)
    #: Of a streamed table with costs by row: by group, score, and the age of a window or None.
    face_values: dict[tuple[str, str, int | None], FaceValue] = field(default_factory=dict)
    #: Of a streamed table, by feature.
    merged_features: dict[str, Scanned | str] = field(default_factory=dict)

    @property
    def overall(self) -> Samples:
        return self.groups[ALL_ROWS]

    def column(self, name: str) -> pd.Series:
        """Its values in the rows of `overall`."""
        assert self.columns is not None
        return column_of(self.columns.table, name).iloc[self.columns.sampling.counted()]

    def features(self) -> Iterator[tuple[str, Scanned | str]]:
        """Each one, or why it cannot be scanned."""
        if self.columns is None:
            yield from self.merged_features.items()
            return
        strata = {
            score: Strata.of(own.cohort, own.smooth.at(own.cohort.scores))
            for score, own in self.overall.items()
        }
        cases = next(iter(self.overall.values())).cohort.design.cases
        for name in self.settings.feature:
            if isinstance(cells := cells_of(self.column(name).rename(name), cases), str):
                yield name, cells
            else:
                yield name, Scanned(cells, {s: (own, cells.codes) for s, own in strata.items()})

    def label_columns(self) -> Iterator[pd.Series]:
        """Those that may hold the names of grades. A streamed table keeps none."""
        if self.columns is not None:
            table, asked = self.columns.table, self.settings
            yield from map(self.column, asked.group_columns)
            for place, name in enumerate(table.columns):
                if names_grades(name) and name not in (asked.outcome, *asked.score):
                    yield table.iloc[self.columns.sampling.counted(), place]


def check_labels(labels: list[str]) -> None:
    if ALL_ROWS in labels:
        raise InputError(f"The label {ALL_ROWS!r} stands for all rows; rename that group.")
