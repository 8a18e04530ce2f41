import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binomtest

import calibridge as cb
from tests.helpers.constraints import TEN, fit


def test_performance_is_exact_for_a_rule_that_fits_nothing(tmp_path):
    rule = fit(TEN, method="none", cost_fp=1, cost_fn=1)
    found = rule.frames()["performance"].set_index("measure")
    for name, hits, rows in [("recall", 15, 20), ("precision", 15, 25), ("rate", 25, 50)]:
        assert_allclose(found.loc[name], [hits / rows, *binomtest(hits, rows).proportion_ci()])
    assert found.value["cost"] == pytest.approx(0.3)
    assert "50 rows with 20 events" in str(rule)
    cb.save_rule(rule, tmp_path / "r")
    assert str(cb.load_rule(tmp_path / "r")) == str(rule)


def test_performance_is_not_that_on_the_fitted_rows():
    generator = np.random.default_rng(0)
    noise = {"p": generator.random(300), "y": generator.random(300) < 0.5}
    with pytest.warns(cb.CalibrationWarning):
        rule = fit(noise, cost_fp=1, cost_fn=1, method="locfit_2", cutoff="empirical")
    fitted = np.mean(rule.decide(noise["p"]) != noise["y"])
    assert rule.frames()["performance"].value.iloc[-1] > fitted


def test_a_fold_that_fails_costs_only_the_performance():
    with pytest.warns(cb.CalibrationWarning, match="rarer class"):
        rule = fit({"y": [0, 0, 1, 0], "p": [0.1, 0.2, 0.3, 0.4]}, cost_fp=1, cost_fn=1)
    assert "Not measured" in str(rule)
