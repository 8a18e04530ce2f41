import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import calibridge as cb
from benchmarks import corrections, tails


def branches(seed, shifts, each=100):
    draw, branch = np.random.default_rng(seed), np.repeat(range(len(shifts)), each)
    z = draw.normal(-1.5, 1, len(branch))
    y = draw.random(len(z)) < expit(z + np.array(shifts)[branch])
    return pd.DataFrame({"p": expit(z), "y": y, "g": branch})


def at_a_fifth(table, **options):
    rule, labels = (
        cb.fit_rule(table, outcome="y", score="p", group="g", **options),
        table.g.unique(),
    )
    return rule.predict(np.full(len(labels), 0.2), group=labels)


def test_alike_groups_cost_next_to_nothing():
    assert corrections.groups(20, 2000, 0, seed=0)["over pooled"] < 0.005


def test_an_odd_group_is_let_go_and_the_others_are_not():
    *others, odd = at_a_fifth(branches(0, [0] * 19 + [2.5]))
    assert odd == pytest.approx(expit(np.log(0.25) + 2.5), abs=0.12)
    assert np.std(others) < 0.01


def test_groups_that_all_differ_keep_their_own_risks():
    shifts = [-1.5, 0, 1.5]
    assert at_a_fifth(branches(1, shifts, 2000)) == pytest.approx(
        expit(np.log(0.25) + shifts), rel=0.2
    )


def test_a_grade_without_defaults_gets_a_low_risk_that_is_not_0():
    grades = {"g": [*"ABC"], "p": [0.001, 0.02, 0.1], "n": [500, 2000, 1000], "y": [0, 45, 95]}
    named = {"outcome": "y", "score": "p", "trials": "n", "group": "g"}
    risks = cb.fit_rule(grades, **named).predict(grades["p"], group=grades["g"])
    assert risks == pytest.approx(grades["p"], rel=0.5)
    with pytest.raises(cb.InputError, match=r"Group 'A'.*both classes.*default method"):
        cb.fit_rule(grades, **named, method="platt")


@pytest.mark.parametrize("flipped", [False, True])
def test_a_forests_zeros_are_not_taken_at_their_word(flipped):
    """None of 400 zeros has the event, which rules out only risks above 0.7%."""
    draw = np.random.default_rng(0)
    p = np.append(np.zeros(400), draw.integers(1, 60, 600) / 100)
    y = draw.random(1000) < p
    fitted = cb.ShrinkageCalibrator().fit(abs(flipped - p), y != flipped)
    assert 5e-4 < abs(flipped - fitted.predict([float(flipped)])[0]) < 7e-3


def test_tiny_scores_claim_what_the_rows_support_and_keep_their_order():
    draw = np.random.default_rng(1)
    p = np.append(10 ** draw.uniform(-30, -6, 300), draw.uniform(0, 0.4, 700))
    found = cb.ShrinkageCalibrator().fit(p, draw.random(1000) < p).predict(np.sort(p[:300]))
    # Half an event in 300 + 250 / 0.14 rows, and at most e times less.
    assert 2.4e-4 / 3.2 < found[0] < found[-1] < 2.4e-4 * 1.2
    assert (np.diff(found) > 0).all()


def test_a_right_model_of_very_rare_events_is_left_alone():
    draw = np.random.default_rng(2)
    p = np.sort(expit(draw.normal(-9, 1.5, 20_000)))
    found = cb.ShrinkageCalibrator().fit(p, draw.random(len(p)) < p).predict(p)
    assert found[:2000].sum() == pytest.approx(p[:2000].sum(), rel=0.5)
    assert np.nanmean([tails.rare_excess(-9, 1.5, 20_000, seed) for seed in range(10)]) < 0.01
