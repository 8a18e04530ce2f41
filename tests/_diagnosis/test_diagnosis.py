import math
import pickle
from dataclasses import replace

import pandas as pd
import pytest

import calibridge as cb
from calibridge._findings.benefit import decision_curves

ROWS = cb.chapter.sim_data(seed=1)


@pytest.mark.parametrize(("margin", "passed"), [(0.2, True), (0.001, False)])
@pytest.mark.parametrize("is_relative", [False, True])
def test_the_state_that_earlier_releases_pickled_opens_whole(margin, passed, is_relative):
    options = {"feature": "x1", "thresholds": 0.3, "margin": margin, "relative_margin": math.inf}
    found = cb.diagnose(ROWS, outcome="d", score="p", **options)
    points = found._drawn["features"].drop(columns=["score", "feature"])
    share = margin / ROWS.d.mean() if is_relative else None
    state = {"settings": replace(found.settings, relative_margin=share), "notes": ()}
    state |= found.frames() | {"tests": found.tests.drop(columns="margin")}
    state |= {"_feature_points": {("p", "x1"): points}, "_all_benefit": decision_curves(found)}
    del state["objections"]
    old = cb.Diagnosis.__new__(cb.Diagnosis)
    old.__setstate__(state)
    assert (old.passed, old.objections.empty) == (passed, passed)
    assert ("The check is passed" in str(old)) == passed
    pd.testing.assert_frame_equal(old.tests, found.tests)
    for name, table in found._drawn.items():
        pd.testing.assert_frame_equal(old._drawn[name], table)
    named = b"ccalibridge._diagnosis.diagnosis_settings\nDiagnosisSettings\n."
    assert pickle.loads(named) is type(found.settings)
