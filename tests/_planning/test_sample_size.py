import re

import numpy as np
import pytest
from scipy.special import expit, ndtri

import calibridge as cb
from benchmarks import planning
from tests.reference import read_csv

NORMAL = ndtri((np.arange(20_000) + 0.5) / 20_000)
SCORES = expit(NORMAL - 1.5)


@pytest.mark.parametrize("case", [*read_csv("size_answers.csv").itertuples()], ids=lambda c: c.mean)
def test_rileys_sizes_equal_pmvalsampsizes(case):
    """It searches a grid of standard errors, and simulates the scores."""
    widths = {
        "observed_expected": case.width,
        "calibration_slope": case.width,
        "auc": case.width / 2,
    }
    plan = cb.sample_size(expit(case.mean + case.sd * NORMAL), margin=0.05, widths=widths)
    found = plan.criteria.set_index("criterion").rows[list(widths)]
    assert found.tolist() == pytest.approx([getattr(case, name) for name in widths], rel=0.01)


def test_a_plan_is_told_with_its_terms():
    plan = cb.sample_size(SCORES, margin=0.03, true_gap=-0.01, power=0.9)
    assert plan.events == pytest.approx(plan.rows * (SCORES.mean() - 0.01), abs=1)
    assert plan.rows > cb.sample_size(SCORES, margin=0.03, power=0.9).rows
    assert plan.rows > cb.sample_size(SCORES, margin=0.03, true_gap=-0.01).rows
    said = "3 percentage points with 90% power, if the scores are too high by 1 percentage point."
    assert said in " ".join(str(plan).split())


@pytest.mark.parametrize(("copies", "design"), [(1, {}), (3, {"cluster": "person"})])
def test_the_finding_asks_for_the_same_rows_in_its_own_design(copies, design):
    draw = np.random.default_rng(3)
    p = draw.choice(SCORES, 500, replace=False)
    table = {"y": draw.random(500) < p, "p": p, "person": np.arange(500)}
    table = {name: column.repeat(copies) for name, column in table.items()}
    words = " ".join(str(cb.diagnose(table, outcome="y", score="p", margin=0.02, **design)).split())
    asked = re.search(
        r"(\S+) (?:such )?rows,? would show it, with 80% power, if it is calib", words
    )
    expected = copies * cb.sample_size(p, margin=0.02).rows
    assert int(asked[1].replace(",", "")) == pytest.approx(expected, rel=0.08)


@pytest.mark.parametrize(
    ("scores", "options", "cause"),
    [
        (SCORES, {}, "Give the margin"),
        (SCORES, {"margin": 0.02, "true_gap": 0.02}, "not within the margin"),
        (SCORES, {"margin": 0.02, "true_gap": 0.019}, "some stretch of the scores is beyond"),
        (SCORES, {"margin": 0.02, "power": 80}, "power"),
        (SCORES, {"margin": 0.02, "widths": {"slope": 0.1}}, "Each key of widths"),
        ([0, 1, 1], {"margin": 0.02}, "not outcomes"),
    ],
)
def test_refusals(scores, options, cause):
    with pytest.raises(cb.InputError, match=cause):
        cb.sample_size(scores, **options)


@pytest.mark.simulation
@pytest.mark.parametrize(("name", "options"), planning.PLANS, ids=str)
def test_a_planned_study_has_its_power(name, options):
    _, power = planning.power_of(name, options, 1000)
    assert power == pytest.approx(options.get("power", 0.8), abs=0.07)


def test_a_few_rounded_scores_stand_for_all_the_values_that_a_study_would_have():
    few, many = (cb.sample_size(p.round(3), margin=0.02) for p in (SCORES[50::100], SCORES))
    assert few.rows == pytest.approx(many.rows, rel=0.1)
    assert many.rows == pytest.approx(cb.sample_size(SCORES, margin=0.02).rows, rel=0.1)
