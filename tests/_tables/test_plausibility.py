"""Columns that cannot be what they were named as."""

import numpy as np
import pytest

import calibridge as cb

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
