import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import logit

import calibridge as cb
from calibridge._numerics import logistic


@pytest.mark.parametrize("shape", [(2, 3), (0.5, 60)])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_start_from_cells_reaches_the_maximum_in_two_passes(shape, weighted, monkeypatch):
    draw = np.random.default_rng(2)
    s = draw.beta(*shape, 60_000).clip(1e-6)
    y, w = draw.random(len(s)) < s**1.1, draw.integers(1, 4, len(s)) if weighted else None
    passes, one_pass = [], logistic._Likelihood.gradient_and_information

    def counted(self, coefficients):
        passes.append(len(self.events))
        return one_pass(self, coefficients)

    monkeypatch.setattr(logistic._Likelihood, "gradient_and_information", counted)
    platt = cb.PlattCalibrator(smooth_targets=False).fit(s, y, w)
    assert passes.count(len(s)) <= 2
    glm = sm.GLM(y, sm.add_constant(logit(s)), sm.families.Binomial(), freq_weights=w)
    wanted = glm.fit(tol=1e-10).params
    assert [platt.intercept_, platt.slope_] == pytest.approx(wanted, abs=1e-9)
