import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.results import NAMED


@pytest.mark.parametrize(
    "line",
    [
        "metrics table.csv --outcome y --score good --report r.html",
        "fit table.csv --outcome y --score good --group site --cost-fp 1 --cost-fn 1 --out r.json",
        "contest table.csv --outcome y --score good --cost-ratio 2 --seeds 2 --jobs 1",
    ],
)
def test_a_bug_is_not_taken_for_bad_input(line, run, table, monkeypatch):
    table.to_csv("table.csv", index=False)
    monkeypatch.setattr(cb.ShrinkageCalibrator, "_fit_map", lambda *_: np.ones(2) + np.ones(3))
    with pytest.raises(ValueError, match="broadcast") as caught:
        run(line)
    assert not isinstance(caught.value, cb.InputError)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"y": [0, 1], "bold": [0.5]}, {}, "not a table"),
        ({"y": [0, 1], "bold": [0.5, 0.5]}, {"outcome": pd.Series([0, 1])}, "name of a column"),
        ({"y": [0, 1], "bold": [0.5, 0.5]}, {"score": np.ones(2)}, "name of a column"),
        ({"y": [0, 1], "bold": [0.5, 0.5]}, {"score": [["bold"]]}, "flat list"),
    ],
)
def test_bad_input_is_an_input_error(data, options, message):
    with pytest.raises(cb.InputError, match=message):
        cb.diagnose(data, **NAMED | options)
