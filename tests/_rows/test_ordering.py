"""Neither the order of a table's rows nor the names of its clusters move a result."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression

import calibridge as cb
from calibridge._rows.ordering import numbered_by_content

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
NAMED, COSTS = {"outcome": "y", "score": "p"}, {"cost_fp": 1, "cost_fn": "amount"}


def twins(rows=400, size=4, decimals=12):
    """A table, and the same in another order and with other names for its clusters."""
    draw = np.random.default_rng(rows)
    p = draw.uniform(0.1, 0.9, rows).round(decimals)
    table = pd.DataFrame({"p": p, "y": draw.random(rows) < p**1.2, "ward": np.arange(rows) // size})
    table = table.assign(
        w=draw.integers(1, 5, rows),
        amount=draw.integers(1, 6, rows),
        x=draw.integers(0, 3, rows),
        site=np.array(["a", "b"])[table.ward % 2],
        time=draw.integers(1, 30, rows),
    )
    names = draw.permutation(table.ward.max() + 1).astype(str)
    return table, table.assign(ward=names[table.ward]).sample(frac=1, random_state=1)


def assert_alike(first, second):
    for name, frame in first.frames().items():
        assert_frame_equal(frame, second.frames()[name], rtol=1e-6, obj=name)


DESIGNS = [
    ({}, {}),
    ({"decimals": 1}, {"group": "site", "feature": "x"}),
    ({"rows": 45}, {"sampling_weight": "w"}),
    ({"size": 20}, {"cluster": "ward", "group": "site"}),
    ({"size": 2, "decimals": 1}, {"cluster": "ward", "sampling_weight": "w", "feature": "x"}),
    ({"size": 10}, {"cluster": "ward", "strata": "site"}),
    ({"decimals": 1}, {"follow_up": "time", "horizon": 15}),
]


@pytest.mark.slow
@pytest.mark.parametrize(("shape", "design"), DESIGNS)
def test_a_diagnosis_and_a_rule(shape, design):
    asked = {"margin": 0.1, "n_resamples": 50, "metrics": ["ece", "brier"]}
    asked["compare_calibrators"] = "feature" not in design
    tables = twins(**shape)
    first, second = (cb.diagnose(table, **NAMED, **COSTS, **design, **asked) for table in tables)
    for name in ("tests", "metrics", "features", "calibrators", "regret"):
        if getattr(first, name) is not None:
            assert_frame_equal(getattr(first, name), getattr(second, name), rtol=1e-6, obj=name)
    assert_alike(*(cb.fit_rule(table, **NAMED, **COSTS, **design) for table in tables))


def test_very_many_clusters():
    options = {"cluster": "ward", "feature": "x", "metrics": "brier", "margin": 0.1}
    first, second = (cb.diagnose(table, **NAMED, **options) for table in twins(51_000, 3, 1))
    assert_frame_equal(first.tests, second.tests, rtol=1e-6)
    assert_frame_equal(first.features, second.features, rtol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"score": "p"},
        {"score": "p", "cluster": "ward"},
        {"score": "p", "date": "time", "feature": "x"},
        {"group": "ward", "estimators": [LogisticRegression()]},
    ],
)
def test_a_contest(options):
    given = {"outcome": "y", "seeds": 3, "n_jobs": 1} | COSTS | options
    first, second = (cb.run_contest(table, **given) for table in twins(600, 2, 1))
    assert_frame_equal(first.costs, second.costs)


@pytest.mark.slow
@pytest.mark.parametrize("cluster", [False, "ward"])
def test_an_internal_validation(cluster):
    model, columns = LogisticRegression(tol=1e-10), ["y", "p", "x", *["ward"] * bool(cluster)]
    first, second = (
        cb.internal_validation(model, table[columns], "y", cluster=cluster, n_resamples=5).metrics
        for table in twins(200, 2, 1)
    )
    assert_frame_equal(first, second, rtol=1e-5)


def test_clusters_that_are_dealt_out_in_turn_make_groups_that_differ_by_chance():
    outcomes = np.arange(10_000) < 5000
    codes = numbered_by_content(np.arange(10_000), outcomes * 1, None, None, [])
    # A hundred groups of a hundred: the binomial's variance is 25.
    assert 18 < np.bincount(codes % 100, outcomes).var() < 33


def test_a_users_calibrator_is_not_given_sorted_rows():
    seen = []

    class Spy(LogisticRegression):
        def fit(self, X, y):
            seen.append(np.corrcoef(X[:, 0], np.arange(len(X)))[0, 1])
            return super().fit(X, y)

        def predict(self, X):
            return self.predict_proba(X)[:, 1]

    cb.fit_rule(twins()[0], **NAMED, method=Spy())
    assert 0 < np.abs(seen).max() < 0.3
