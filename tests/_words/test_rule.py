import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit

import calibridge as cb


@pytest.mark.parametrize("method", ["platt", "logistic", "beta", "intercept", "platt_chapter"])
@pytest.mark.parametrize("prevalence", [None, 0.1])
def test_the_printed_equation_gives_the_rules_probabilities(table, method, prevalence):
    rule = cb.fit_rule(table, outcome="y", score="bold", method=method, prevalence=prevalence)
    (equation,) = re.findall(r"logit\(probability\) = (.*)", str(rule))
    scores = np.array([0.02, 0.4, 0.9])
    written = eval(equation, {"logit": logit, "ln": np.log, "bold": scores})
    assert_allclose(expit(written), rule.predict(scores), rtol=1e-4)


def test_each_group_has_its_equation_and_other_maps_have_none(table):
    text = str(cb.fit_rule(table, outcome="y", score="bold", method="intercept", group="site"))
    assert re.findall(r"\+ logit\(bold\), in group '(..)'", text) == ["EU", "NA"]
    assert "logit" not in str(cb.fit_rule(table, outcome="y", score="bold", method="isotonic"))
