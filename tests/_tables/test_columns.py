import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.diagnoses import diagnose
from tests.helpers.formats import DATA
from tests.helpers.inputs import NAMED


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


@pytest.mark.parametrize("role", ["follow_up", "weight", "sampling_weight", "score", "trials"])
def test_dates_where_numbers_belong(table, role):
    days = pd.date_range("2024-01-01", periods=600)
    named = {"outcome": "y", "score": "good", role: "day"} | (
        {"horizon": 5} if role == "follow_up" else {}
    )
    for cells in days, days.tz_localize("UTC"), days.date, days.to_period("M"):
        with pytest.raises(cb.InputError, match=r"'day' must hold numbers.*'2024-01"):
            cb.diagnose(table.assign(day=cells), **named)


def test_per_cent_with_no_sign(table):
    with pytest.raises(cb.InputError, match="per cent, divide them by 100"):
        cb.diagnose(table.assign(good=100 * table.good), outcome="y", score="good")
    with pytest.raises(cb.InputError) as refusal:
        cb.diagnose(table.assign(good=table.good - 0.5), outcome="y", score="good")
    assert "per cent" not in str(refusal.value)


def test_very_many_labels_are_refused_before_they_are_sorted():
    labels = np.arange(100_001)
    with pytest.raises(cb.InputError, match="100,001 different values"):
        cb.MulticlassCalibrator().fit(np.full((len(labels), 3), 1 / 3), labels)
    with pytest.raises(cb.InputError, match="100,001 different values"):
        cb.CalibratedClassifier().fit(labels[:, None], labels)


def test_nested_predictions_of_tidymodels():
    with pytest.raises(cb.InputError, match=r"collect_predictions\(\)"):
        cb.diagnose({"id": ["Fold1"], ".predictions": ["{}"]}, **NAMED)
