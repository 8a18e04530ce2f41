import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import calibridge as cb
from calibridge._rows.complex_design import Layers
from calibridge._rows.design import MANY_ROWS
from calibridge._rows.sampling import Sampling
from calibridge._rows.shares import RunningShares
from tests.helpers.rates import at_least, at_most
from tests.reference import read_csv

ANSWERS, PEOPLE = read_csv("clinical_answers.csv"), read_csv("survey_rows.csv")
SURVEY = {"outcome": "y", "score": "p", "sampling_weight": "w", "strata": "stratum"}


@pytest.mark.parametrize(("package", "cluster"), [("survey", "unit"), ("survey of rows", None)])
def test_strata_equal_rs_survey_in_all_rows_and_in_a_domain(package, cluster):
    expected = ANSWERS[ANSWERS.package == package]
    named = {"metrics": expected.metric.unique(), "cluster": cluster, "group": "part"}
    found = cb.diagnose(PEOPLE, **SURVEY, **named)
    both = expected.merge(found.metrics, left_on=["part", "metric"], right_on=["group", "metric"])
    assert len(both) == 8
    assert_allclose(both[["value_y", "standard_error"]], both[["value_x", "error"]], rtol=1e-6)
    assert found.settings.clusters == (20 if cluster else None)
    assert "within the strata of stratum" in " ".join(str(found).split())


def test_a_stratum_with_one_cluster_is_named():
    lonely = PEOPLE.assign(unit=PEOPLE.unit * (PEOPLE.stratum != 6))
    with pytest.raises(cb.InputError, match="In 'stratum', stratum '6' has only one cluster"):
        cb.diagnose(lonely, **SURVEY, cluster="unit")


@pytest.mark.parametrize("weight", [None, 1.0, 0.37], ids=["plain", "cases", "fractions"])
@pytest.mark.parametrize("is_clustered", [False, True])
@pytest.mark.parametrize("is_stratified", [False, True])
def test_every_variance_is_rubins_of_the_copies_own(weight, is_clustered, is_stratified):
    draw, m, n = np.random.default_rng(0), 3, 60
    one = {"weight": weight and weight * draw.integers(2, 6, n)}
    one["clusters"] = np.arange(n) % 12 if is_clustered else None
    strata, layers = np.arange(n) % 3, Layers()
    if is_stratified:
        cases = np.bincount(strata, one["weight"] if weight == 1 else None)
        layers = Layers(strata, np.full(3, 4.0) if is_clustered else cases * 1.0)
    y, p = draw.integers(2, size=(m, n)).astype(np.int8), draw.random((m, n))
    copies = [Sampling(y[j], **one, layers=layers).rows(p[j]) for j in range(m)]
    every = np.tile(np.arange(n), m)
    layers = layers.take(every)._replace(copies=np.arange(m).repeat(n), imputations=m)
    tiled = {role: None if column is None else column[every] for role, column in one.items()}
    stack = Sampling(y.ravel(), **tiled, layers=layers).rows(p.ravel())
    cases = one["weight"].astype(int) if weight == 1 else np.ones(n, int)
    sums, within = [], []
    for j in range(m):
        totals = pd.Series((p[j] * (one["weight"] if weight else 1) / cases).repeat(cases))
        units = one["clusters"].repeat(cases) if is_clustered else totals.index
        by_stratum = (
            totals.groupby([(strata * is_stratified).repeat(cases), units]).sum().groupby(level=0)
        )
        sums.append(totals.sum())
        within.append(by_stratum.var() @ by_stratum.size())
    total, terms = np.mean(within) + (1 + 1 / m) * np.var(sums, ddof=1), p.ravel()
    assert stack.design.spread(terms).error ** 2 == pytest.approx(total)
    assert stack.effective_units() == pytest.approx(copies[0].effective_units())
    parts = draw.integers(9, size=m * n)
    assert stack.design.products(terms, parts).sum() == pytest.approx(total)
    for found, expected in zip(stack.imputed_copies(), copies, strict=True):
        assert found.mean(found.squared_errors())[1] == pytest.approx(
            expected.mean(expected.squared_errors())[1]
        )


def test_a_shares_limits_have_the_variance_between_copies():
    """Two copies of four rows have 1 and 3 good ones: W is 2, and (1 + 1 / 2) B is 3."""
    good = np.array([1, 0, 0, 0, 1, 1, 1, 0]) / 2
    layers = Layers(copies=np.arange(2).repeat(4), imputations=2)
    design = Sampling(np.zeros(8, np.int8), layers=layers).rows(np.zeros(8)).design
    share = RunningShares(design, 8).at(good, 0.5 - good, np.zeros(8), np.array([8]), (1, 1))
    assert_allclose(share.products.ravel(), [5, 5, -3])


@pytest.mark.simulation
@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize(("strata", "each"), [(6, 2), (16, 2), (4, 10)])
def test_a_stratified_surveys_alarms_and_intervals(strata, each):
    """The strata are off in opposite ways, and the clusters by chance. All together are right."""
    sets, alarms, held = 1000, 0, 0
    for seed in range(sets):
        draw, unit = np.random.default_rng([52, seed]), np.arange(strata * each).repeat(60)
        p, stratum = 0.25 + expit(draw.normal(size=len(unit))) / 2, unit // each
        off = 0.1 * (-1) ** stratum + draw.uniform(-0.1, 0.1, strata * each)[unit]
        table = {"y": draw.random(len(p)) < p + off, "p": p, "unit": unit, "stratum": stratum}
        table = pd.DataFrame(table).assign(w=draw.uniform(1, 3, len(p)))
        found = cb.diagnose(table, **SURVEY, cluster="unit", metrics="observed_expected")
        alarms += found.tests.p_value[0] < 0.05
        held += found.metrics.lower[0] <= 1 <= found.metrics.upper[0]
    print(strata, each, alarms / sets, held / sets)
    assert alarms / sets <= at_most(0.05, sets)
    assert held / sets >= at_least(0.95, sets)


def test_merged_rows_keep_their_standard_errors():
    draw, size = np.random.default_rng(0), MANY_ROWS + 10
    layers = Layers(np.arange(size) // 2 % 3, np.full(3, size / 6), np.arange(size) % 2, 2)
    codes, weights = draw.integers(40, size=size), draw.uniform(1, 3, size)
    sampling = Sampling(np.zeros(size, np.int8), sampling_weight=weights, layers=layers)
    design = sampling.rows(np.zeros(size)).design
    which, merged = design.merged(codes)
    (mean, spread), (expected, theirs) = merged.mean(codes[which] * 1.0), design.mean(codes * 1.0)
    assert len(which) == 40
    assert (mean, spread.error) == pytest.approx((expected, theirs.error))
