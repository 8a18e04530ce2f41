import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.round_trips import fitted_labels, rows_for
from tests.helpers.sql import constant_groups


def test_big_whole_numbers_beside_a_missing_label(tmp_path):
    frame = rows_for(pd.array([2**53, 2**53 + 1, None], dtype="Int64"))
    frame.to_parquet(tmp_path / "in.parquet")
    for data in (frame, tmp_path / "in.parquet"):
        with pytest.warns(cb.CalibrationWarning, match="Dropped 60"):
            labels = fitted_labels(data, drop_missing=True)
        assert labels == ["9007199254740992", "9007199254740993"]


@pytest.mark.parametrize("missing", [None, np.nan, np.float32("nan"), pd.NA, pd.NaT])
def test_each_kind_of_missing_label_is_refused(rule_path, missing):
    group = np.array(["a", missing, missing], dtype=object)
    with pytest.raises(cb.InputError, match="2 missing values"):
        constant_groups(rule_path, ["a", None]).predict(
            [0.5] * 3, group=group, unseen_group="pooled"
        )
