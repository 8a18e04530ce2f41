import pytest
from numpy.testing import assert_allclose
from sklearn.naive_bayes import GaussianNB

import calibridge as cb
from tests.helpers.results import EQUAL_COSTS, NAMED


class Capped(cb.PlattCalibrator):
    def predict(self, X):
        return super().predict(X).clip(0, 0.25)


def test_a_subclasss_own_predict_is_used_everywhere(table, tmp_path):
    rule = cb.fit_rule(table, **NAMED, **EQUAL_COSTS, method=Capped())
    assert (rule.method, rule.predict([0.99])[0]) == ("Capped", 0.25)
    with pytest.raises(cb.InputError, match="Capped predicts by its own code"):
        cb.save_rule(rule, tmp_path / "rule.json")
    model = cb.CalibratedClassifier(GaussianNB(), calibrator=Capped()).fit(table[["good"]], table.y)
    assert model.predict_proba(table[["good"]])[:, 1].max() == 0.25
    assert model.calibrator_.slope_ > 0
    options = {"calibrators": Capped(), "cost_ratio": 1, "seeds": 2, "n_jobs": 1}
    costs = cb.run_contest(table, **NAMED, **options).costs.query("rule == 'Capped_tstar'")
    assert_allclose(costs.cost, table.y.mean(), atol=0.002)  # it never acts
