import pickle

import pandas as pd
import pytest

import calibridge as cb
from calibridge._findings.benefit import decision_curves

ROWS = cb.chapter.sim_data(seed=1)


@pytest.mark.parametrize(("margin", "passed"), [(0.2, True), (0.001, False)])
def test_the_state_that_earlier_releases_pickled_opens_whole(margin, passed):
    found = cb.diagnose(ROWS, outcome="d", score="p", feature="x1", thresholds=0.3, margin=margin)
    points = found._drawn["features"].drop(columns=["score", "feature"])
    state = {"settings": found.settings, "notes": (), **found.frames()}
    state |= {"_feature_points": {("p", "x1"): points}, "_all_benefit": decision_curves(found)}
    old = cb.Diagnosis.__new__(cb.Diagnosis)
    old.__setstate__(state)
    assert (old.passed, str(old)) == (passed, str(found))
    for name, table in found._drawn.items():
        pd.testing.assert_frame_equal(old._drawn[name], table)
    named = b"ccalibridge._diagnosis.diagnosis_settings\nDiagnosisSettings\n."
    assert pickle.loads(named) is type(found.settings)
