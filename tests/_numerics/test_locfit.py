from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose

import calibridge as cb
from calibridge._numerics.locfit import fit_locfit, place_vertices
from calibridge._numerics.sorted_scores import sort_scores
from calibridge._validation import catalogue
from calibridge._validation.session import RSession
from tests.generated import generate


def exact_parabola(offsets, outcomes):
    """Value and slope at 0, by Gauss-Jordan elimination in rational numbers."""
    powers = np.array([[x**j for j in range(3)] for x in offsets], dtype=object)
    system = np.column_stack([powers.T @ powers, powers.T @ outcomes.astype(int).astype(object)])
    for i in range(3):
        system[i] /= system[i, i]
        for j in {0, 1, 2} - {i}:
            system[j] -= system[j, i] * system[i]
    return float(system[0, 3]), float(system[1, 3])


# On these score sets R's locfit is off by 1e-6 to 1, from its own round-off.
@pytest.mark.parametrize("seed", [15, 185, 319, 437, 559, 774])
def test_local_parabolas_equal_exact_arithmetic(seed):
    _, outcomes, scores = generate(seed)
    view = sort_scores(scores, outcomes.astype(np.int8))
    fitted, expected = fit_locfit(view, 0.15, 2, "rect"), []
    for vertex, bandwidth in zip(*place_vertices(view, 0.15), strict=True):
        inside = abs(scores - vertex) <= bandwidth
        offsets = [Fraction(score) - Fraction(vertex) for score in scores[inside]]
        expected.append(exact_parabola(offsets, outcomes[inside]))
    assert_allclose(np.column_stack([fitted.values, fitted.slopes]), expected, rtol=1e-9, atol=1e-9)


@pytest.mark.r
def test_an_ordinary_locfit_call_ports(tmp_path):
    bare = tmp_path / "bare.R"
    bare.write_text("library(locfit)\nbare <- function(y, s) fitted(locfit(y ~ lp(s)))\n")
    _, obs, scores = generate(0, rows=300)
    with RSession([bare], timeout=30) as session:
        theirs = session.ask("call_function", "bare", {"y": obs, "s": scores}, 1)["values"][""]
    ours = cb.LocalCalibrator(nn=0.7, degree=2, kernel="tricube").fit(scores, obs).predict(scores)
    assert_allclose(ours, np.clip(theirs, 0, 1), atol=catalogue.SOLVED)
