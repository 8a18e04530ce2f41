import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.diagnoses import diagnose
from tests.helpers.formats import DATA


def test_every_fault_is_named_with_its_column_and_count(table):
    table.loc[:70, "good"], table.loc[:135, "bold"] = np.nan, -0.01
    with pytest.raises(ValueError, match=r"(?s)'good' has 71 missing.*'bold'.*136 values outside"):
        diagnose(table)
    with pytest.warns(cb.CalibrationWarning, match="Dropped 71 of 600 rows"):
        found = diagnose(table, score="good", drop_missing=True)
    assert found.metrics.value[0] == pytest.approx(((table.good - table.y) ** 2).mean())


def test_scores_named_by_a_frames_columns(tmp_path):
    frame = pd.DataFrame({"y": DATA["y"] * 20, "p": DATA["p"] * 20})
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    found = cb.diagnose(path, outcome="y", score=frame.columns[1:], metrics="brier", n_resamples=0)
    assert set(found.metrics.score) == {"p"}
