import numpy as np
import pandas as pd
import pytest

import calibridge as cb


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_a_rule_that_beats_the_oracle_stays_in_the_figure():
    draw = np.random.default_rng(2)
    rows = pd.DataFrame({"age": draw.integers(18, 80, 4000), "p": draw.uniform(0.05, 0.4, 4000)})
    rows["y"] = draw.random(4000) < rows.p + 0.35 * (rows.age > 65)
    contest = cb.run_contest(rows, outcome="y", score="p", feature="age", cost_fp=1, cost_fn=3)
    ax = cb.plots.cost_by_ratio(contest)
    assert ax.get_ylim()[0] <= min(np.nanmin(line.get_ydata()) for line in ax.lines) < -0.05
