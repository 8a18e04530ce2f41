import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.streaming import rows


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_periods_and_alarms_are_those_of_the_rows(small_parts):
    table = pd.concat([rows(6000, shift=0), rows(3000, shift=0.5, seed=1)])
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(9000) * 40, "min")
    for dates in (days.tz_localize("Asia/Tokyo"), days.strftime("%d/%m/%Y %H:%M")):
        asked = {"outcome": "y", "score": ["p", "q"], "date": "day", "weight": "w"}
        whole = cb.diagnose(table.assign(day=dates), **asked, cluster=False).periods
        assert 0 < whole.alarm.mean() < 1
        streamed = cb.diagnose(table.assign(day=dates), **asked, stream=True, cluster=False).periods
        pd.testing.assert_frame_equal(streamed, whole, rtol=2e-3)
