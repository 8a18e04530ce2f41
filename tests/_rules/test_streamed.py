import numpy as np
import pytest

import calibridge as cb
from tests.helpers.streaming import ASKED, rows


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize("method", ["shrinkage", "platt", "beta"])
def test_a_streamed_rule_is_that_of_the_rows(method, small_parts, tmp_path):
    table, asked = rows(), {"cost_fp": 1, "cost_fn": 3, "method": method, "group": "g"}
    whole = cb.fit_rule(table, **ASKED, **asked, weight="w")
    cb.save_rule(cb.fit_rule(table, **ASKED, **asked, weight="w", stream=True), tmp_path / "r.json")
    streamed = cb.load_rule(tmp_path / "r.json")
    gaps = streamed.predict(table.p, group=table.g) - whole.predict(table.p, group=table.g)
    assert abs(gaps).max() < 2e-3
    basis = ["rows", "events", "lowest_score", "highest_score"]
    assert streamed.frames()["parts"][basis].equals(whole.frames()["parts"][basis])
    assert "pooled" in str(streamed)


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize("costs", [{}, {"cost_fp": 1, "cost_fn": 1}])
def test_limits_hold_on_the_single_rows(costs):
    table = rows(200_000)
    for recall in np.linspace(0.3, 0.9, 5):
        asked = {"min_recall": recall, "confidence": None, "method": "platt", "stream": True}
        acts = cb.fit_rule(table, **ASKED, **asked, **costs).decide(table.p)
        assert recall <= acts[table.y == 1].mean() < (1 if costs else recall + 0.003)


@pytest.mark.simulation
@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_confidence_keeps_its_guarantee():
    kept = []
    for seed in range(150):
        table = rows(1500, shape=(1, 1), shift=0, seed=seed)
        rule = cb.fit_rule(
            table, **ASKED, min_recall=0.8, confidence=0.9, method="none", stream=True
        )
        kept.append(1 - rule.raw_threshold**2 >= 0.8)  # the true recall of uniform scores
    assert 0.85 <= np.mean(kept) < 1
