"""Columns that cannot be what they were named as."""

import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.contests import words
from tests.helpers.inputs import COUNTED, GRADES

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("name", [".pred_class", "y_pred", "Predicted"])
def test_a_models_own_classes_are_no_outcome(name, stream):
    p = np.linspace(0.05, 0.95, 200)
    for named in {"score": "p"}, {"score": ["q", "p"], "classes": [0, 1]}:
        rows = {"p": p, "q": 1 - p, name: (p > 0.5) * 1}
        with pytest.raises(cb.InputError, match="the model's own predictions"):
            cb.diagnose(rows, outcome=name, **named, stream=stream)
        rows[name] = (np.random.default_rng(0).random(200) < p) * 1
        assert cb.diagnose(rows, outcome=name, **named, stream=stream).tests.rows[0] == 200


@pytest.mark.parametrize("stream", [False, True])
def test_a_defaulted_grade_with_no_new_defaults(stream):
    table = pd.concat([GRADES, pd.DataFrame([["D", 400, 0, 1]], columns=GRADES.columns)])
    with pytest.raises(cb.InputError, match="400 cases a probability of 100%, and none"):
        cb.diagnose(table, **COUNTED, stream=stream)


@pytest.mark.parametrize(("factor", "is_said"), [(100, True), (10, False)])
def test_scores_a_hundred_times_too_high_may_be_per_cent(factor, is_said):
    found = cb.diagnose(GRADES.assign(pd=factor * GRADES.pd / 4, n=4 * GRADES.n), **COUNTED)
    assert ("If the scores are per cent" in words(found)) == is_said
