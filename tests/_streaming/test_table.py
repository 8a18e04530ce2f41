import re

import numpy as np
import pytest

import calibridge as cb
from tests.helpers.streaming import ASKED, rows

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")


def test_crowded_scores_are_flagged_with_a_bound_that_holds():
    table = rows().assign(p=lambda t: 0.51 + t.p / 400)
    whole, found = (cb.diagnose(table, **ASKED, metrics="auc", stream=s) for s in (False, True))
    bound = float(re.search(r"off by (0\.\d+)", " ".join(found.notes))[1])
    assert 0.005 < abs(whole.metrics.value[0] - found.metrics.value[0]) < bound
    assert not cb.diagnose(rows(), **ASKED, metrics="auc", stream=True).notes


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("y", 2, r"has 3 values: .* 2 \(2 rows\)"),
        ("p", np.nan, "'p' has 2 missing values in 4,000 rows"),
        ("p", 1.5, r"'p' has 2 values outside \[0, 1\]"),
        ("w", -1, "'w' has 2 values below 0"),
    ],
)
def test_faults_are_counted_over_the_whole_table(column, value, message, small_parts):
    table = rows(4000).astype({"w": float})
    table.loc[[0, 3999], column] = value
    with pytest.raises(cb.InputError, match=message):
        cb.diagnose(table, **ASKED, weight="w", stream=True)


def test_labels_are_judged_over_the_whole_table(small_parts):
    table = {"y": ["no"] * 1500 + [1] * 1500, "p": [0.5] * 3000}
    with pytest.raises(cb.InputError, match=r"labels 'no' \(1,500 rows\), 1 \(1,500 rows\)"):
        cb.diagnose(table, **ASKED, stream=True)
    notes = cb.diagnose(rows(), **ASKED, pos_label=0, stream=True).notes
    assert any("clearly lower" in note for note in notes)


@pytest.mark.parametrize(
    "option", [{"cluster": "g"}, {"strata": "g"}, {"follow_up": "w", "horizon": 1}]
)
def test_designs_that_need_rows_are_refused(option):
    with pytest.raises(cb.InputError, match=f"{next(iter(option))} .* cannot be streamed"):
        cb.diagnose(rows(50), **ASKED, **option, stream=True)
    with pytest.raises(cb.InputError, match=r"cost_fp \(--cost-fp\) cannot be streamed"):
        cb.fit_rule(rows(50), **ASKED, cost_fp="w", cost_fn=1, stream=True)
