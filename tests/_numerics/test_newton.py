import numpy as np
import pytest
from numpy.testing import assert_allclose

from calibridge._numerics.newton import Proposal, posterior_mode


def test_halving_reaches_a_mode_that_whole_steps_overshoot():
    # On √(1 + x²), a whole step goes from x to -x³.
    def propose(x):
        return Proposal(-x * (1 + x**2), (x**2 * np.sqrt(1 + x**2))[:, 0], (1 + x**2) ** -1.5, 0)

    start = np.array([[0.5], [30]])
    mode, loss, curvature = posterior_mode(lambda x: np.hypot(1, x[:, 0]), propose, start, 0)
    assert_allclose(mode, 0, atol=1e-6)
    assert_allclose([loss, curvature[:, 0]], 1)


@pytest.mark.parametrize(("takes_last_step", "mode", "loss"), [(True, 1, 6), (False, 0, 8)])
def test_a_step_within_the_tolerance_is_taken_only_on_request(takes_last_step, mode, loss):
    # An observation of 4 with variance 1, and a prior of precision 3, have their mode at 1.
    def propose(x):
        return Proposal(1 - x, 2 * (1 - x) @ (1 - x), np.array([[4.0]]), 3)

    def misfit(x):
        return (4 - x) @ (4 - x) / 2

    found = posterior_mode(misfit, propose, np.zeros(1), 5, takes_last_step=takes_last_step)
    assert (found[0][0], found[1]) == (mode, loss)
