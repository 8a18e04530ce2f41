import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import calibridge as cb
from tests.generated import generate


@given(st.integers(0, 10**6), st.sampled_from([0.1, 0.5, 1, 3, 10]), st.booleans())
def test_no_threshold_is_cheaper_than_the_best(seed, ratio, weighted):
    _, y, p = generate(seed)
    w = np.random.default_rng(seed).random(len(y)) if weighted else None
    acts = p >= np.append(np.unique(p), np.inf)[:, None]
    least = np.average(np.where(acts, ratio * (1 - y), y), axis=1, weights=w).min()
    options = {"cost_fp": ratio, "cost_fn": 1, "sample_weight": w}
    threshold = cb.best_threshold(y, p, **options)
    assert cb.expected_cost(y, p, threshold=threshold, **options) == pytest.approx(least, abs=1e-12)


def test_never_and_always_acting():
    y, p, costs = [0, 0, 1], [1, 1, 0.4], {"cost_fp": 10, "cost_fn": 1}
    assert cb.best_threshold(y, p, **costs) == np.inf
    assert cb.expected_cost(y, p, threshold=np.inf, **costs) == pytest.approx(1 / 3)
    assert cb.best_threshold(y, p, cost_fp=1, cost_fn=10) == -np.inf


def test_a_midpoint_that_rounds_down_becomes_the_upper_score():
    upper = np.nextafter(0.5, 1)
    assert cb.best_threshold([0, 1], [0.5, upper], cost_fp=1, cost_fn=1) == upper


@pytest.mark.parametrize("cost", [0, -1, np.nan, np.inf, "1"])
def test_costs_must_be_positive(cost):
    with pytest.raises(ValueError, match="cost_fp"):
        cb.bayes_threshold(cost_fp=cost, cost_fn=1)


def test_a_score_at_the_threshold_is_acted_on():
    assert cb.expected_cost([0], [0.5], threshold=0.5, cost_fp=3, cost_fn=1) == 3
