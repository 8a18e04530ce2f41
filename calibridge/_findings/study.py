"""The rows of a diagnosis, ready to be measured, whether they were loaded or streamed."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from calibridge._errors import InputError
from calibridge._findings.settings import ALL_ROWS, DiagnosisSettings
from calibridge._findings.target import Groups, Samples, Target
from calibridge._numerics.arrays import Indices
from calibridge._rows.rows import Rows
from calibridge._tables.columns import Columns, column_of

MOST_PERIODS = 4000


class Periods(NamedTuple):
    """Each row's place among the periods that have rows, and their labels in order of time."""

    codes: Indices
    labels: list[str]

    @classmethod
    def of(cls, codes: Indices, labels: list[str]) -> "Periods":
        present, codes = np.unique(codes, return_inverse=True)
        if len(present) > MOST_PERIODS:
            raise InputError(
                f"There are {len(present):,} periods, and the limit is {MOST_PERIODS:,}. Choose a "
                "longer period."
            )
        return cls(codes, [labels[code] for code in present])


@dataclass(frozen=True)
class Study:
    target: Target
    #: With the target's parts as scores, and with what the table has shown.
    settings: DiagnosisSettings
    metrics: list[str]
    groups: Groups
    #: By score. A streamed table keeps coarser rows for these.
    dated: dict[str, tuple[Rows, Periods]]
    #: None if the table was streamed.
    columns: Columns | None = None
    #: Whether some scores are no probabilities, and so can show only how well they rank.
    ranks_only: bool = False
    #: From `Target.split`.
    whole_metrics: pd.DataFrame | None = None

    @property
    def overall(self) -> Samples:
        return self.groups[ALL_ROWS]

    def column(self, name: str) -> pd.Series:
        """Its values in the rows of `overall`."""
        assert self.columns is not None
        return column_of(self.columns.table, name).iloc[self.columns.sampling.counted()]


def check_labels(labels: list[str]) -> None:
    if ALL_ROWS in labels:
        raise InputError(f"The label {ALL_ROWS!r} stands for all rows; rename that group.")
