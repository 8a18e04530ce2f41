import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.stats.multitest import multipletests

import calibridge as cb
from tests.helpers.diagnoses import diagnose


def test_it_tells_a_calibrated_model_from_one_that_is_not(table):
    found = diagnose(table, metrics=["brier", "ece"], n_resamples=199, compare_calibrators=True)
    good, bold = found.tests.p_value
    assert good > 0.05
    assert bold < 0.005
    changes = found.calibrators.set_index(["score", "method"])
    assert changes.upper["bold", "platt"] < 0 < changes.upper["good", "platt"]
    assert changes.brier["bold", "none"] == pytest.approx(((table.bold - table.y) ** 2).mean())


def test_weights_count_as_frequencies():
    counts = {"y": [0, 1, 0, 1], "p": [0.2, 0.2, 0.7, 0.7], "w": [800, 200, 300, 700]}
    found = cb.diagnose(counts, outcome="y", score="p", weight="w", metrics="brier", n_resamples=20)
    losses = pd.Series([0.04, 0.64, 0.49, 0.09]).repeat(counts["w"])
    row = found.metrics.iloc[0]
    assert row.standard_error == pytest.approx(losses.sem())
    assert row.upper - row.lower == pytest.approx(2 * 1.96 * losses.sem(), rel=0.01)


@pytest.mark.slow
def test_results_depend_on_the_seed_alone(table):
    options = {"metrics": ["auc", "lcs"], "n_resamples": 40}
    both = diagnose(table, **options).metrics
    pd.testing.assert_frame_equal(diagnose(table, **options, n_jobs=2).metrics, both)
    pd.testing.assert_frame_equal(diagnose(table, **options, score="good").metrics, both[:2])
    assert not diagnose(table, **options, random_state=1).metrics.equals(both)


def test_tests_are_holm_adjusted_among_models_and_among_groups(table):
    tests = diagnose(table, metrics="brier", group="site", n_resamples=99).tests
    for _, family in tests.groupby(tests.group == "(all)"):
        assert_allclose(family.holm_p, multipletests(family.p_value, method="holm")[1])
