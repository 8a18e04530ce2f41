"""Rows with all else that a rule is fitted to: their costs, groups and features."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from calibridge._decisions.constraints import WITHOUT_CONFIDENCE
from calibridge._decisions.cost_table import CostTable
from calibridge._decisions.costs import Costs
from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Indices
from calibridge._rows.labels import members_of
from calibridge._rows.rows import Rows
from calibridge._rows.splits import FOLDS
from calibridge._rules.coded_features import CodedFeatures

#: Of the five folds, those that fit the map when the others must test the cut-off.
_FOLDS_FOR_THE_MAP = 2
#: No further fold is left out once so many independent cases of each class have been.
_ENOUGH = 5000


@dataclass(frozen=True)
class CostedRows:
    rows: Rows
    costs: Costs | CostTable | None
    #: Each row's place among the `Procedure`'s labels.
    groups: Indices | None = None
    features: CodedFeatures | None = None

    def take(self, which: Indices | Flags) -> "CostedRows":
        return self._with(self.rows.take(which), which)

    def in_folds(self, seed: int = 0) -> tuple["CostedRows", Indices, int]:
        """Pieces of the rows, their folds, and how many of those cross-validation needs."""
        pieces, folds, source = self.rows.in_folds(np.random.default_rng(seed))
        needed = min(FOLDS, int(np.ceil(FOLDS * _ENOUGH / max(pieces.rarer_class(), 1))))
        return self if pieces is self.rows else self._with(pieces, source), folds, needed

    def _with(self, rows: Rows, source: Indices | Flags) -> "CostedRows":
        groups = None if self.groups is None else self.groups[source]
        features = None if self.features is None else self.features.take(source)
        return CostedRows(rows, self.costs and self.costs.take(source), groups, features)

    def members(self) -> dict[int, Indices]:
        if self.groups is None:
            return {0: np.arange(len(self.rows))}
        return {code: rows for code, rows in enumerate(members_of(self.groups)) if len(rows)}

    def ordered(self) -> "CostedRows":
        """So that what is drawn from them does not depend on the order of the table."""
        by_row = [*self.costs.varying.values()] if self.costs else []
        by_row += [] if self.groups is None else [self.groups]
        by_row += [] if self.features is None else [self.features.fingerprints()]
        return self.take(self.rows.order_by_content(*by_row))

    @contextmanager
    def set_aside(self) -> Iterator[tuple["CostedRows", "CostedRows"]]:
        """Rows to fit the map, and others to test the cut-off: a ranking flatters its own rows.

        Either share may fail where all rows would not, so any refusal says that they were split.
        """
        ordered = self.ordered()
        # Counted cases are dealt out by rank, so one seed would skew every table's scores alike.
        pattern = zlib.crc32((ordered.rows.outcomes > 0).tobytes())
        try:
            pieces, folds, _ = ordered.in_folds(1 if self.rows.design.cases is None else pattern)
            fits = folds < _FOLDS_FOR_THE_MAP
            for_map, for_test = pieces.take(fits), pieces.take(~fits)
            if not (for_map.rows.has_both_classes and for_test.rows.has_both_classes):
                raise InputError("The rows, or their clusters, are too few to split.")
            yield for_map, for_test
        except InputError as error:
            raise InputError(
                f"{str(error).removesuffix(WITHOUT_CONFIDENCE).rstrip()} For confidence, two "
                "fifths of the rows fit the map and the others test the cut-off. "
                + WITHOUT_CONFIDENCE
            ) from None
