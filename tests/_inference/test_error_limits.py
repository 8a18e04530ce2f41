import numpy as np
import pytest

import calibridge as cb
from tests.helpers.rates import at_most, simulated


@pytest.mark.simulation
@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_intervals_and_margins_hold_for_wrong_scores():
    designs = ["independent", "centres", "downsampled", "censored"]
    rates = simulated([(d, curve) for d in designs for curve in ("shift", "slope", "wiggle")], 10)
    assert rates.equivalent <= at_most(0.05, 120)
    assert rates[["ece", "ici", "miscalibration", "band"]].min() >= 1 - at_most(0.05, 120)


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize(
    ("rows", "gap", "verdict"),
    [(400_000, 0.008, "equivalent"), (400_000, 0.03, "miscalibrated"), (100, 0, "inconclusive")],
)
def test_the_verdict_follows_the_margin(rows, gap, verdict):
    draw = np.random.default_rng(1)
    p = draw.uniform(0.1, 0.8, rows)
    table = {"y": draw.random(rows) < p + gap, "p": p}
    test = cb.diagnose(table, outcome="y", score="p", margin=0.02, metrics="brier").tests.iloc[0]
    assert test.verdict == verdict
    assert gap < test.smallest_margin < gap + 3 / np.sqrt(rows)
    assert (test.p_value < 0.05) == (gap > 0)
