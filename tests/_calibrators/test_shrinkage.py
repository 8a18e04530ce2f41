import numpy as np
import pytest
from numpy.testing import assert_allclose

import calibridge as cb
from tests.generated import generate
from tests.helpers.calibrators import GRID, predictions


@pytest.mark.parametrize("seed", range(18))
def test_shrinkage_is_monotone_even_against_the_data(seed):
    _, outcomes, scores = generate(seed)
    found = predictions("shrinkage", scores, outcomes if seed % 2 else 1 - outcomes)
    assert (np.diff(found) >= 0).all()


def test_shrinkage_leaves_the_identity_as_evidence_grows():
    draw = np.random.default_rng(0)
    scores = draw.random(100_000)
    outcomes = draw.random(100_000) < scores**2
    assert_allclose(predictions("shrinkage", scores, outcomes), GRID**2, atol=0.015)
    with pytest.warns(cb.CalibrationWarning, match="10 rows as only 0.001"):
        faint = predictions("shrinkage", scores[:10], outcomes[:10], np.full(10, 1e-4))
    assert_allclose(faint, GRID, atol=1e-3)
