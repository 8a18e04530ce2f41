"""The user's table, as the inputs of the comparisons."""

import hashlib
from collections.abc import Iterable, Mapping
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
from calibridge._tables.columns import column_of
from calibridge._tables.design_columns import DesignColumns
from calibridge._tables.loading import Table, file_of, load_table
from calibridge._tables.selection import select_columns
from calibridge._tables.spambase import load_spambase
from calibridge._validation.inputs import Constant, Frame, Inputs
from calibridge._validation.named_inputs import as_frame, read_input

NAME_THE_COLUMNS = "Name the columns with outcome and score (--outcome, --score)."


@dataclass(frozen=True)
class Given:
    table: pd.DataFrame
    outcome: str | None
    #: The outcomes with each score column. Empty if none was named.
    by_score: dict[str, Inputs]
    file: FilePath | None
    #: What the option ``inputs`` gives.
    further: dict[str, Frame | Constant]

    @classmethod
    def read(
        cls,
        data: Table | None,
        outcome: str | None,
        scores: list[str],
        is_whole: bool,
        inputs: Mapping[str, Any] | None = None,
        **reading: Any,
    ) -> "Given":
        """With `is_whole`, every column is read, and none need be named."""
        further = {name: read_input(name, value) for name, value in (inputs or {}).items()}
        if data is None:
            if outcome or scores:
                raise InputError(
                    "outcome and score name the columns of a table, but none was given."
                )
            if any(isinstance(one, Frame) for one in further.values()):
                return cls(pd.DataFrame(), None, {}, None, further)
            data, outcome, scores = _spambase_scores(), "spam", ["logistic"]
        is_whole |= bool(further and not scores)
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
            return cls(data, None, {}, file, further)
        as_given = DesignColumns(independent=True)  # R is to compute the same, repeats and all
        columns = select_columns(
            data, outcome=outcome, scores=scores, design=as_given, may_be_mixed=True, **reading
        )
        obs = columns.sampling.events.astype(float)
        by_score = {
            name: Inputs({"obs": obs, "scores": values}).keyed()
            for name, values in columns.scores.items()
        }
        return cls(columns.table, outcome, by_score, file, further)

    @cached_property
    def whole(self) -> Inputs:
        """The table alone."""
        if self.table.empty:
            raise InputError("A pair uses data, but only inputs were given. Give a table as data.")
        frame = as_frame(self.table, is_from_file=self.file is not None)
        return Inputs(frames={"data": frame}).keyed()

    def with_further(self, inputs: Inputs, names: Iterable[str]) -> Inputs:
        """In the order of their names, so that a record does not depend on that of ``inputs``."""
        chosen = {name: self.further[name] for name in sorted(names)}
        frames = {name: one for name, one in chosen.items() if isinstance(one, Frame)}
        constants = {name: one for name, one in chosen.items() if isinstance(one, Constant)}
        return (
            replace(inputs.with_frames(frames), constants=constants).keyed() if chosen else inputs
        )

    def with_table(self, score: str) -> Inputs:
        table = self.whole.frames["data"].table
        behind = tuple(column_of(table, name).name for name in (self.outcome, score))
        vectors = self.by_score[score].vectors
        return replace(self.whole, vectors=vectors, behind_vectors=behind).keyed()

    @property
    def sha256(self) -> str:
        """Of the outcomes and scores, or else of the table. Empty if there is none."""
        if not self.by_score:
            return "" if self.table.empty else self.whole.key
        columns = [inputs.vectors for inputs in self.by_score.values()]
        both = [columns[0]["obs"], *(vectors["scores"] for vectors in columns)]
        return checksum(np.array(both, dtype="<f8").tobytes())


def file_hashes(files: Iterable[FilePath | None]) -> dict[str, str]:
    hashes = {}
    for file in (file for file in files if file is not None and Path(file).is_file()):
        with Path(file).open("rb") as opened:
            hashes[str(file)] = hashlib.file_digest(opened, "sha256").hexdigest()
    return hashes


def _spambase_scores() -> pd.DataFrame:
    spam = load_spambase()
    outcomes, features = spam.pop("spam"), np.log1p(spam)
    model = LogisticRegression(solver="newton-cholesky").fit(features[::2], outcomes[::2])
    scores = model.predict_proba(features[1::2])[:, 1]
    return pd.DataFrame({"spam": outcomes[1::2], "logistic": scores})
