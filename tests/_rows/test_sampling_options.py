from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

import calibridge as cb

NAMED = {"outcome": "y", "score": "good", "follow_up": "stay"}


@pytest.fixture
def stays(table):
    return table.assign(stay=np.random.default_rng(1).integers(1, 120, 600) / 2)


@pytest.mark.slow
@pytest.mark.parametrize("horizon", [28, timedelta(weeks=4), np.timedelta64(672, "h")])
def test_durations_are_days(stays, tmp_path, horizon):
    expected = cb.diagnose(stays, **NAMED, horizon=28, metrics="brier")
    assert "days" not in str(expected)
    spans = stays.assign(stay=pd.to_timedelta(stays.stay, "D"))
    spans.to_csv(tmp_path / "t.csv")
    spans.to_parquet(tmp_path / "t.parquet")
    for data in spans, spans.astype({"stay": object}), tmp_path / "t.csv", tmp_path / "t.parquet":
        found = cb.diagnose(data, **NAMED, horizon=horizon, metrics="brier")
        pd.testing.assert_frame_equal(found.metrics, expected.metrics)
        assert "stay = 28 days" in " ".join(str(found).split())
    assert "'days'" in str(cb.fit_rule(spans, **NAMED, horizon={"good": horizon}))
    timed = [
        {"follow_up": spans.stay, "horizon": horizon},
        {"follow_up": stays.stay, "horizon": 28},
    ]
    first, second = (
        cb.calibration_metrics(stays.y, stays.good, metrics="brier", **timing) for timing in timed
    )
    assert first["brier"] == second["brier"]


def test_a_duration_is_no_horizon_for_plain_numbers(stays):
    with pytest.raises(cb.InputError, match="horizon is a duration, but Column 'stay' is not"):
        cb.diagnose(stays, **NAMED, horizon=timedelta(days=28))
