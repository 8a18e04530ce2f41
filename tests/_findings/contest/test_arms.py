import numpy as np
import pytest
from sklearn.isotonic import IsotonicRegression

from calibridge._decisions.costs import Costs
from calibridge._findings.contest.arms import HeldOut, choose_arms
from calibridge._rows.rows import Rows
from calibridge._rules.pricing import Pricing


def test_a_crossfitted_map_is_the_mean_of_five(table):
    held = HeldOut(
        Rows(table.good.to_numpy(), table.y.to_numpy(np.int8)), Pricing(Costs(1, 1), 1, 1), seed=0
    )
    remainders = [rows for rows, _ in held._remainders]
    assert [len(rest) for rest in remainders] == [480] * 5
    peers = [IsotonicRegression(out_of_bounds="clip").fit(r.scores, r.events) for r in remainders]
    at = np.linspace(0, 1, 21)
    expected = np.mean([peer.predict(at) for peer in peers], axis=0)
    assert held.map(choose_arms(())["isotonic_crossfit_tstar"])(at) == pytest.approx(expected)
