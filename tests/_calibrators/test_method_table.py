import pandas as pd

import calibridge as cb
from calibridge._calibrators.method_table import METHODS
from tests.helpers.results import NAMED


def test_a_new_method_changes_no_line_up(table, monkeypatch):
    def tables():
        contest = cb.run_contest(table, **NAMED, cost_ratio=1, size=100, seeds=3, n_jobs=1)
        return contest.contrasts, cb.diagnose(table, **NAMED, compare_calibrators=True).calibrators

    before = tables()
    monkeypatch.setitem(METHODS, "beta_am", ("beta", "BetaCalibrator", {"parameters": "am"}))
    for then, now in zip(before, tables(), strict=True):
        pd.testing.assert_frame_equal(then, now)
