import numpy as np
import pandas as pd
import pytest
from sklearn.isotonic import IsotonicRegression
from sklearn.model_selection import train_test_split

import calibridge as cb
from calibridge._rows.design import Design
from calibridge._rows.splits import draw_split
from tests.helpers.contests import as_taken, run, run_small


def test_costs_equal_a_literal_contest(table):
    costs = run(table, score="bold", cost_ratio=0.25).costs.set_index(["seed", "size", "rule"])
    table = as_taken(table, "bold")
    decision, test = train_test_split(table, train_size=0.5, stratify=table.y, random_state=1)
    held = decision.iloc[np.random.default_rng(5001).permutation(300)[:100]]
    calibrated = IsotonicRegression(out_of_bounds="clip").fit(held.bold, held.y).predict(test.bold)

    def cost(acts):
        return np.where(acts, 0.25 * (1 - test.y), test.y).mean()

    oracle = min(cost(test.bold >= cut) for cut in [*test.bold, 2])
    for rule, acts in [("fixed_half", test.bold >= 0.5), ("isotonic_tstar", calibrated >= 0.2)]:
        assert costs.cost[1, 100, rule] == pytest.approx(cost(acts))
        assert costs.regret[1, 100, rule] == pytest.approx(cost(acts) - oracle)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cost_ratio": 0}, "positive"),
        ({"size": 301}, "300 rows in the decision split"),
        ({"seeds": 1}, "seeds"),
        ({"group": "y"}, "groups are too few"),
        ({"calibrators": {"platt": cb.BetaCalibrator()}}, "belongs to a standard rule"),
        ({"estimators": "logreg"}, "nothing is trained"),
    ],
)
def test_bad_settings(table, options, message):
    with pytest.raises(ValueError, match=message):
        run(table, score="good", **options)


def test_weighted_costs_by_hand_and_at_any_scale(table):
    result = run_small(table, score="bold", sampling_weight="w")
    kept = as_taken(table[table.w > 0], "bold")
    test = kept.iloc[draw_split(Design(), kept.y.to_numpy(), (0.5, 0.5), 0)[1]]
    by_hand = np.average((test.bold >= 0.5) != test.y, weights=test.w)
    assert result.costs.cost[0] == pytest.approx(by_hand)
    assert result.baselines.never_act[0] == pytest.approx(np.average(table.y, weights=table.w))
    scaled = run_small(table.assign(w=table.w * 1234.567), score="bold", sampling_weight="w")
    pd.testing.assert_frame_equal(scaled.costs, result.costs)
    assert str(scaled) == str(result)


@pytest.mark.parametrize(
    ("day", "options", "message"),
    [
        ([1, 2], {"cluster": "site"}, "date and cluster"),
        ([1, 2], {"group": "site"}, "date and group"),
        ([1, 2], {"date": None, "group": "site", "cluster": "site"}, "give only cluster"),
        ([1, 2], {}, "3 test windows"),
        ([1, None], {}, "300 missing"),
        (["2024-01-01", "soon"], {}, "'soon'"),
        (["1/2/2024", "2/1/2024"], {}, "day or the month first"),
    ],
)
def test_bad_designs(table, day, options, message):
    with pytest.raises(cb.InputError, match=message):
        run_small(table.assign(day=day * 300), **{"score": "good", "date": "day"} | options)


def test_too_few_windows_are_laid_to_seeds(table):
    with pytest.raises(cb.InputError, match=r"seeds \(--seeds\) .* at least 3"):
        cb.run_contest(table, outcome="y", score="good", cost_ratio=1, date="bold", seeds=2)
