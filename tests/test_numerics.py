"""The fast searches and fits against their literal definitions."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from calibridge._metrics.sample import GRID
from calibridge._numerics.arrays import Locator
from calibridge._numerics.binomial import binomial_interval
from calibridge._numerics.locfit import fit_locfit, place_vertices
from calibridge._numerics.sorted_scores import sort_scores
from calibridge._numerics.windows import NearestDistance, nearest_events
from tests.generated import generate


@given(st.integers(0, 10**6), st.floats(0.01, 1))
def test_windows_are_exact_on_tied_scores(seed, share):
    _, outcomes, scores = generate(seed)
    outcomes, k = outcomes.astype(np.int8), max(1, int(share * len(scores)))
    view, distances = sort_scores(scores, outcomes), abs(scores - GRID[:, None])
    assert_array_equal(NearestDistance(view, k)(GRID), np.sort(distances)[:, k - 1])
    assert [NearestDistance(view, k).at(t) for t in GRID] == np.sort(distances)[:, k - 1].tolist()
    nearest = distances.argsort(kind="stable")[:, :k]
    assert_array_equal(
        nearest_events(view, scores, outcomes, GRID, k), outcomes[nearest].sum(axis=1)
    )


@given(st.integers(0, 10**6))
def test_the_locator_equals_a_binary_search(seed):
    knots = np.unique(generate(seed)[2])
    values = np.resize(np.concatenate([knots, np.nextafter(knots, -1), GRID * 3 - 1]), 9000)
    assert_array_equal(Locator(knots)(values), knots.searchsorted(values, side="right"))


def exact_parabola(offsets, outcomes):
    """Value and slope at 0, by Gauss-Jordan elimination in rational numbers."""
    powers = np.array([[x**j for j in range(3)] for x in offsets], dtype=object)
    system = np.column_stack([powers.T @ powers, powers.T @ outcomes.astype(int).astype(object)])
    for i in range(3):
        system[i] /= system[i, i]
        for j in {0, 1, 2} - {i}:
            system[j] -= system[j, i] * system[i]
    return float(system[0, 3]), float(system[1, 3])


# On these score sets R's locfit is off by 1e-6 to 1, from its own round-off.
@pytest.mark.parametrize("seed", [15, 185, 319, 437, 559, 774])
def test_local_parabolas_equal_exact_arithmetic(seed):
    _, outcomes, scores = generate(seed)
    view = sort_scores(scores, outcomes.astype(np.int8))
    fitted, expected = fit_locfit(view, 0.15, 2, "rect"), []
    for vertex, bandwidth in zip(*place_vertices(view, 0.15), strict=True):
        inside = abs(scores - vertex) <= bandwidth
        offsets = [Fraction(score) - Fraction(vertex) for score in scores[inside]]
        expected.append(exact_parabola(offsets, outcomes[inside]))
    assert_allclose(np.column_stack([fitted.values, fitted.slopes]), expected, rtol=1e-9, atol=1e-9)


def test_the_bayes_interval_is_the_highest_density_one():
    _, lower, upper = binomial_interval(np.array([1.0, 7, 150]), 200, 0.95, "bayes")
    posterior = stats.beta([1.5, 7.5, 150.5], [199.5, 193.5, 50.5])
    assert_allclose(posterior.cdf(upper) - posterior.cdf(lower), 0.95, rtol=1e-12)
    assert_allclose(posterior.pdf(upper), posterior.pdf(lower), rtol=1e-10)
