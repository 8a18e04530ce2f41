import numpy as np
import pytest
from numpy.testing import assert_array_equal

import calibridge as cb
from calibridge._calibrators.method_table import METHODS
from tests.helpers.constraints import ROWS, fit


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize("method", METHODS)
def test_the_raw_threshold_gives_the_rules_decisions(method):
    rule = fit(cost_fp=1, cost_fn=3, method=method)
    scores = np.append(ROWS.p, [rule.raw_threshold, np.nextafter(rule.raw_threshold, 0)])
    assert_array_equal(rule.decide(scores), scores >= rule.raw_threshold)


def test_a_falling_map_and_a_gap_are_named():
    generator = np.random.default_rng(0)
    p = generator.random(2000)
    rows = {"p": p, "y": generator.random(2000) < 4 * (p - 0.5) ** 2}
    with pytest.warns(cb.CalibrationWarning) as caught:
        rule = fit(rows, cost_fp=3, cost_fn=1, method="locfit_2")
    assert [warning.message.code for warning in caught] == ["map_falls", "rule_has_gaps"]
    assert "not act on scores from 0.0" in str(caught[1].message)
    assert rule.raw_threshold is None
