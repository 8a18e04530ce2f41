import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binomtest

import calibridge as cb
from tests.helpers.contests import words
from tests.helpers.diagnoses import diagnosis
from tests.helpers.inputs import COUNTED, GRADES
from tests.helpers.rates import at_least

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
RATINGS = {"p": [0.25, 0.002, 0.04, 0.1], "n": [180, 700, 1600, 620], "y": [25, 0, 96, 58]}
#: In order of the score: `binom.test`, `p.adjust`, and `pbeta(p, y + 0.5, n - y + 0.5)`.
FROM_R = [
    [0.654557000864336, 0.000121758974652, 0.639513189226035, 0.000380545563371],
    [1.00000000000000, 0.00048703589861, 1.00000000000000, 0.00114163669011],
    [9.05959113524e-01, 6.44097073616e-05, 6.99376015874e-01, 9.99868086448e-01],
]


@pytest.mark.parametrize("stream", [False, True])
def test_each_value_has_its_exact_interval_and_test(stream):
    found = diagnosis(RATINGS, trials="n", stream=stream)
    grades, (p, n, y) = found.grades, np.array(list(RATINGS.values()))[:, [1, 2, 3, 0]]
    assert " ".join(grades) == (
        "score value rows events observed lower upper p_value holm_p name jeffreys_p"
    )
    assert_allclose(grades[["value", "rows", "events", "observed"]].T, [p, n, y, y / n])
    exact = [binomtest(int(k), int(m)).proportion_ci() for k, m in zip(y, n, strict=True)]
    assert_allclose(grades[["lower", "upper"]], exact, atol=1e-11)
    assert_allclose(grades[["p_value", "holm_p", "jeffreys_p"]].T, FROM_R, rtol=1e-9)
    assert "scores of 0.04 are too low, and scores of 0.25 are too high." in words(found)


@pytest.mark.parametrize(
    ("values", "each", "options", "is_graded"),
    [
        (600, 30, {}, True),
        (3, 10, {}, True),
        (12, 2, {}, False),
        (30, 20, {"cluster": "p_again"}, False),
        (20_000, 1, {"stream": True}, False),
    ],
)
def test_few_values_means_many_independent_rows_at_each(values, each, options, is_graded):
    p = np.linspace(0.2, 0.8, values).repeat(each)
    rows = {"p": p, "p_again": p, "y": np.arange(len(p)) % 2}
    assert (diagnosis(rows, metrics="brier", **options).grades is not None) == is_graded


@pytest.mark.parametrize("values", [19, 400])
def test_gaps_that_alternate_are_found_and_bounded(values):
    p = np.linspace(0.05, 0.95, values)
    rows = {"p": p, "n": [300] * values, "y": np.rint(300 * p) + 12 * (-1) ** np.arange(values)}
    rows["y"] = np.random.default_rng(0).binomial(300, rows["y"] / 300)
    found = diagnosis(rows, trials="n", margin=0.035)
    test = found.tests.iloc[0]
    assert test.verdict == "miscalibrated"
    assert 0.01 < test.gap_lower < 0.04 < test.smallest_margin < 0.06
    assert found.metrics.value.iloc[-1] < 0.015  # ici smooths them away, as it always has


def test_copies_within_a_cluster_do_not_narrow_a_grades_interval():
    p, y = np.repeat([0.2, 0.6], 200), np.random.default_rng(0).random(400) < 0.4
    single = diagnosis({"p": p, "y": y}).grades
    copies = {"p": p.repeat(6), "y": y.repeat(6), "c": np.arange(400).repeat(6)}
    clustered = diagnosis(copies, cluster="c").grades
    assert_allclose(clustered[["lower", "upper"]], single[["lower", "upper"]], atol=5e-4)
    assert clustered.rows.tolist() == [1200, 1200]


@pytest.mark.parametrize("stream", [False, True])
def test_a_few_stray_scores_do_not_bring_smoothing_back(stream):
    p = np.concatenate([np.arange(1, 20) / 20, np.linspace(0.111, 0.888, 30), [0.5001]])
    n = np.append([300] * 19, [1] * 31)
    y = np.append(np.rint(300 * p[:19]) + 12 * (-1) ** np.arange(19), p[19:] > 0.5)
    found = diagnosis({"p": p, "n": n, "y": y}, trials="n", margin=0.04, stream=stream)
    assert found.tests.verdict[0] == "miscalibrated"
    assert found.grades.rows.sum() == n.sum()


@pytest.mark.parametrize("seed", range(12))
def test_a_weighted_grade_of_certain_events_is_right(seed):
    draw, p = np.random.default_rng(seed), np.repeat([0, 0.2, 0.5, 1], 50)
    table = {"p": p, "y": draw.random(200) < p, "w": draw.lognormal(size=200)}
    found = cb.diagnose(table, outcome="y", score="p", sampling_weight="w", metrics="brier")
    assert found.grades.p_value[[0, 3]].tolist() == [1, 1]


@pytest.mark.parametrize("certain", [1, 0.9999, 0.999])
def test_a_defaulted_grade_does_not_widen_the_margin(certain):
    table = pd.concat([GRADES, pd.DataFrame([["D", 400, 400, certain]], columns=GRADES.columns)])
    found = cb.diagnose(table, **COUNTED, margin=0.02, relative_margin=0.25)
    assert not found.passed
    assert found.tests.margin[0] == pytest.approx(0.25 * 87 / 7000)
    assert "without the scores of 0 or 1" in words(found)


@pytest.mark.parametrize("copies", [1, 50])
def test_a_grade_with_no_events_takes_the_other_grades_design_effect(copies):
    """Each of 400 people in a grade has so many rows, all alike."""
    table = {"p": np.repeat([0.001, 0.5], 400), "y": [0] * 600 + [1] * 200, "n": [copies] * 800}
    found = diagnosis(table | {"who": range(800)}, weight="n", cluster="who").grades
    assert found.upper[0] == pytest.approx(1 - 0.025 ** (1 / 400), rel=0.02)


def test_so_ten_years_without_a_default_are_not_ten_cases():
    table = {"year": [*range(10)] * 2, "p": np.repeat([0.0001, 0.1], 10), "n": [2500] * 20}
    table["y"] = [0] * 10 + [235, 265] * 5
    assert diagnosis(table, trials="n", cluster="year").grades.upper[0] < 0.0003


@pytest.mark.simulation
@pytest.mark.parametrize("rate", [1e-4, 2e-4, 4e-4])
@pytest.mark.parametrize("spread", [0, 0.5])
def test_the_interval_of_a_grade_that_often_has_no_default_in_ten_years(rate, spread):
    draw, p, held = np.random.default_rng(0), np.array([rate, 0.005, 0.05]), []
    for _ in range(400):
        factors = draw.lognormal(-(spread**2) / 2, spread, (10, 1))
        table = {"year": np.arange(10).repeat(3), "p": np.tile(p, 10), "n": [1000] * 30}
        table["y"] = draw.binomial(1000, factors * p).ravel()
        grade = diagnosis(table, trials="n", cluster="year").grades.iloc[0]
        held.append(grade.lower <= rate <= grade.upper)
    assert np.mean(held) >= at_least(0.95, 400)
