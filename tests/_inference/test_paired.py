import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import DescrStatsW

import calibridge as cb
from calibridge._inference.paired import compare, holm, overlap_inflation


def test_windows_that_resemble_their_neighbours_widen_the_error():
    # Lag-one autocorrelation 1/4, so (1 + 4 * 1/4) * (5/4) / (3/4).
    assert overlap_inflation(np.array([1.0, 1, -1, -1]), 0.2, True) ** 2 == pytest.approx(10 / 3)
    assert overlap_inflation(np.array([1.0, -1, 1, -1]), 0.2, True) ** 2 == pytest.approx(2)


@pytest.mark.parametrize("n", [6, 15, 80])
def test_paired_tests_equal_scipys(n):
    a, b = np.random.default_rng(n).normal(size=(2, n))
    found, t_test = cb.paired_comparison(a, b, margin=0.5), stats.ttest_rel(a, b)
    assert_allclose([found.lower, found.upper], t_test.confidence_interval())
    assert_allclose([found.p_value, found.wilcoxon_p], [t_test.pvalue, stats.wilcoxon(a, b).pvalue])
    sides = [
        stats.ttest_1samp(a - b, m, alternative=s) for m, s in [(-0.5, "greater"), (0.5, "less")]
    ]
    assert found.tost_p == pytest.approx(max(side.pvalue for side in sides))
    assert cb.paired_comparison(a, b, margin=found.smallest_margin).tost_p == pytest.approx(0.05)


def test_the_overlap_correction():
    # Differences 1, 2, 3, 6 have variance 14/3, and a fifth in test adds 1/4 to 1/n.
    found = cb.paired_comparison([1, 2, 3, 6], [0] * 4, margin=9, test_share=0.2)
    error = np.sqrt(14 / 3 * (1 / 4 + 1 / 4))
    assert found.t_stat == pytest.approx(3 / error)
    assert found.tost_p == pytest.approx(stats.t.sf(6 / error, 3))


@pytest.mark.parametrize("df", [1, 2.5, 3])
def test_the_tost_takes_capped_degrees_of_freedom(df):
    found = compare(np.array([1.0, 2, 3, 6]), np.zeros(4), 9, 0.2, df=df)
    assert found.tost_p == pytest.approx(stats.t.sf(6 / np.sqrt(7 / 3), df), rel=1e-12)


@pytest.mark.parametrize("test_share", [0, 0.2])
def test_the_tost_is_statsmodels_answer(test_share, monkeypatch):
    monkeypatch.setattr(DescrStatsW, "ttost_mean", lambda self, low, upp: (0.123, None, None))
    found = cb.paired_comparison([1, 2, 3, 6], [0] * 4, margin=9, test_share=test_share)
    assert found.tost_p == 0.123


@pytest.mark.slow
def test_only_a_comparison_loads_statsmodels():
    program = """if True:
        import sys
        import calibridge as cb

        rows, columns = cb.chapter.sim_data(seed=1), {"outcome": "d", "score": "p"}
        str(cb.diagnose(rows, **columns, margin=0.1))
        cb.fit_rule(rows, **columns, cost_fp=1, cost_fn=2).decide(rows.p)
        assert "statsmodels" not in sys.modules
        cb.paired_comparison(rows.p, rows.x1, margin=0.1)
        assert "statsmodels" in sys.modules
    """
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("scale", [1, 100])
def test_differences_at_the_margin_are_not_equivalent(scale):
    differences = scale * np.array([0.09, 0.10, 0.11, 0.12])
    found = cb.paired_comparison(differences, [0] * 4, margin=0.1 * scale)
    assert found.verdict == "higher"
    assert found.tost_p == pytest.approx(stats.t.cdf(np.sqrt(0.6), 3))


def test_identical_costs_are_equivalent():
    found = cb.paired_comparison([0.1, 0.2, 0.3], [0.1, 0.2, 0.3], margin=0.01)
    assert (found.verdict, found.p_value, found.wilcoxon_p, found.tost_p) == ("equivalent", 1, 1, 0)
    assert found.t_stat == found.cohens_dz == 0


def test_round_off_does_not_split_wilcoxons_ties():
    steps, base = np.array([1, 1, -1, 2, 2, -2, 3, 0, 1, 1, 2, -1, 3, 3, 1]), np.arange(15) * 7
    found = cb.paired_comparison((base + steps) / 921, base / 921, margin=1)
    assert found.wilcoxon_p == pytest.approx(stats.wilcoxon(steps).pvalue)


def test_holm_equals_statsmodels():
    p_values = [0.01, 0.04, 0.03, 0.005, 0.9]
    assert_allclose(holm([*p_values, np.nan])[:-1], multipletests(p_values, method="holm")[1])


def test_the_verdict_has_the_sign_of_the_difference():
    a, b = [1.0, 1.1, 1.2, 1.05], [2, 2, 2, 2]
    verdicts = [cb.paired_comparison(*pair, margin=0.1).verdict for pair in [(a, b), (b, a)]]
    assert verdicts == ["lower", "higher"]


def test_a_paired_comparison_by_hand():
    # Differences 1, 2, 3, -2 have mean 1 and variance 14/3, so p is 0.42.
    found = cb.paired_comparison([1, 2, 3, -2], [0] * 4, margin=0.1)
    assert (found.n_higher, found.verdict) == (3, "inconclusive")
    assert found.cohens_dz == pytest.approx((3 / 14) ** 0.5)


def test_a_huge_pair_does_not_turn_the_other_differences_into_ties():
    a, b = [1.3, 1.4, 1.2, 1.35, 1.25, 1e12], [1, 1, 1, 1, 1, 1e12]
    found = cb.paired_comparison(a, b, margin=0.05)
    assert (found.mean_diff, found.n_higher, found.verdict) == (pytest.approx(0.25), 5, "higher")


def test_differences_whose_squares_underflow_are_refused():
    with pytest.raises(cb.InputError, match="under 1e-150"):
        cb.paired_comparison([1e-170, 3e-170], [2e-170, 2e-170], margin=1e-171)
