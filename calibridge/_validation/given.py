"""The user's table, as the inputs of the comparisons."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from calibridge._errors import InputError
from calibridge._files import FilePath
from calibridge._report.ownership import checksum
from calibridge._tables.columns import column_of, select_columns
from calibridge._tables.loading import Table, file_of, load_table
from calibridge._tables.spambase import load_spambase
from calibridge._validation.crossing import classes_in_r
from calibridge._validation.inputs import Inputs

NAME_THE_COLUMNS = "Name the columns with outcome and score (--outcome, --score)."


@dataclass(frozen=True)
class Given:
    table: pd.DataFrame
    outcome: str | None
    #: The outcomes with each score column. Empty if none was named.
    by_score: dict[str, Inputs]
    file: FilePath | None

    @classmethod
    def read(
        cls,
        data: Table | None,
        outcome: str | None,
        scores: list[str],
        is_whole: bool,
        **reading: Any,
    ) -> "Given":
        """With `is_whole`, every column is read, and none need be named."""
        if data is None:
            if outcome or scores:
                raise InputError(
                    "outcome and score name the columns of a table, but none was given."
                )
            data, outcome, scores = _spambase_scores(), "spam", ["logistic"]
        if (outcome is None) != (not scores) or not (scores or is_whole):
            raise InputError(NAME_THE_COLUMNS + " A pair that uses data needs neither." * is_whole)
        file = file_of(data)
        if is_whole:
            named = [] if outcome is None else [outcome, *scores]
            data = load_table(data, named, [], keep_others=True, keep_types=True)
        if outcome is None:
            assert isinstance(data, pd.DataFrame)
            if reading["pos_label"] is not None or reading["drop_missing"]:
                option = "drop_missing" if reading["drop_missing"] else "pos_label"
                raise InputError(f"{option} is for outcome and score, and neither is named.")
            if data.empty:
                raise InputError("The table has no rows.")
            return cls(data, None, {}, file)
        columns = select_columns(data, outcome=outcome, scores=scores, **reading)
        obs = columns.sampling.events.astype(float)
        by_score = {
            name: Inputs({"obs": obs, "scores": values}).keyed()
            for name, values in columns.scores.items()
        }
        return cls(columns.table, outcome, by_score, file)

    @cached_property
    def whole(self) -> Inputs:
        """The table alone. Its rows are numbered afresh, and an index with a name is a column."""
        named = [name for name in self.table.index.names if name not in (None, *self.table)]
        table = (self.table.reset_index(named) if named else self.table).reset_index(drop=True)
        if "X" not in table:  # R's row names, in a file. No formula can use a nameless column.
            table = table.rename(columns={"": "X"})
        classes = classes_in_r(table)
        if self.file is not None:  # as pandas reads them, since many libraries refuse its Int64
            gappy = [name for name, column in table.items() if column.dtype == "Int64"]
            table = table.astype(dict.fromkeys(gappy, float))
        return Inputs({}, table, classes).keyed()

    def with_table(self, score: str) -> Inputs:
        assert self.whole.data is not None
        behind = tuple(column_of(self.whole.data, name).name for name in (self.outcome, score))
        vectors = self.by_score[score].vectors
        return replace(self.whole, vectors=vectors, behind_vectors=behind).keyed()

    @property
    def file_hash(self) -> dict[str, str]:
        if self.file is None or not Path(self.file).is_file():
            return {}
        with Path(self.file).open("rb") as opened:
            return {str(self.file): hashlib.file_digest(opened, "sha256").hexdigest()}

    @property
    def vectors_sha256(self) -> str:
        columns = [inputs.vectors for inputs in self.by_score.values()]
        both = [columns[0]["obs"], *(vectors["scores"] for vectors in columns)]
        return checksum(np.array(both, dtype="<f8").tobytes())


def _spambase_scores() -> pd.DataFrame:
    spam = load_spambase()
    outcomes, features = spam.pop("spam"), np.log1p(spam)
    model = LogisticRegression(solver="newton-cholesky").fit(features[::2], outcomes[::2])
    scores = model.predict_proba(features[1::2])[:, 1]
    return pd.DataFrame({"spam": outcomes[1::2], "logistic": scores})
