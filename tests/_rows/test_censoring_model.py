"""Censoring that jumps at a score, or follows it in one group's own way."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from calibridge._rows.censoring import Censoring
from calibridge._rows.censoring_model import dependence
from calibridge._rows.design import Design
from calibridge._rows.follow_up import followed
from tests.helpers.rates import at_most

SCORES = np.linspace(-2, 2, 40)


def weights_of_the_followed(*lost, groups=None):
    """Of 1,000 cases at each score, so many are lost at times 1, 2 and so on."""
    cases = np.concatenate([*lost, 1000 - np.sum(lost, axis=0)]) * 1.0
    times = np.repeat([*range(1, len(lost) + 1), 9.0], len(lost[0]))
    scores, groups = np.resize(SCORES, len(times)), groups and np.arange(len(times)) // 40 % groups
    censoring = Censoring.of(5, times, times < 0, scores[None], groups, Design(cases))
    return followed(censoring, cases).weights[times == 9]


@pytest.mark.parametrize(
    "is_high", [SCORES > 0.3, SCORES < -1.5, abs(SCORES) < 0.5], ids=["up", "down", "band"]
)
def test_each_side_of_a_jump_gets_its_own_chance_of_loss(is_high):
    found = weights_of_the_followed(np.where(is_high, 600, 200))
    assert_allclose(found, np.where(is_high, 1 / 0.4, 1 / 0.8))


def test_so_it_does_where_the_hazards_are_not_proportional():
    is_high = SCORES > 0.3
    found = weights_of_the_followed(np.where(is_high, 450, 50), np.where(is_high, 50, 350))
    assert_allclose(found, np.where(is_high, 1 / 0.5, 1 / 0.6))


def test_a_jump_in_one_group_leaves_the_other_alone():
    lost = np.append(np.where(SCORES > 0, 600, 200), np.full(40, 500))
    assert_allclose(weights_of_the_followed(lost, groups=2), 1000 / (1000 - lost))


def test_a_side_that_is_all_lost_is_unreached():
    draw = np.random.default_rng(0)
    z = draw.normal(size=5000)
    times = np.where(z > 1, draw.uniform(0, 0.3, 5000), draw.exponential(2.5, 5000))
    follow_up = followed(Censoring.of(1, times, times < 0, z[None]), None)
    assert follow_up.positivity_violation == pytest.approx(np.mean(z > 1), abs=0.01)


@pytest.mark.parametrize("are_clusters", [False, True])
@pytest.mark.parametrize("rises", [(0, 0.8), (-0.5, 0.5), (0, 0)])
def test_dependence_in_some_groups_is_not_hidden_by_the_others(rises, are_clusters):
    draw, codes = np.random.default_rng(0), np.repeat([0, 1, 2], [500, 500, 60_000])
    z = draw.normal(size=len(codes))
    times = draw.exponential(np.exp(-z * np.append(rises, 0)[codes]))
    design = Design(clusters=codes if are_clusters else None)
    p_value = dependence(Censoring.of(1, times, times < 0, z[None], codes), design)
    assert (p_value < 0.001) == any(rises)


@pytest.mark.simulation
@pytest.mark.parametrize("groups", [2, 6, 20])
def test_groups_that_differ_in_both_scores_and_loss_show_no_dependence(groups):
    draw, codes, p_values = np.random.default_rng(0), np.arange(2000) % groups, []
    for _ in range(3000):
        z = draw.normal(size=2000) + codes % 2
        event, loss = draw.exponential(8 * np.exp(-z)), draw.exponential(4 - 3 * (codes % 2))
        censoring = Censoring.of(1, np.minimum(event, loss), event <= loss, z[None], codes)
        p_values.append(dependence(censoring, Design()))
    for level in (0.001, 0.05):
        assert np.mean(np.array(p_values) < level) <= at_most(level, 3000)
