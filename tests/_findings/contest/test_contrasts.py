import pandas as pd
import pytest
from scipy.stats import spearmanr

from calibridge._findings.contest import contrasts
from calibridge._findings.contest.contrasts import trend


def test_verdicts_rest_on_the_corrected_tests(contest):
    rows = contest.contrasts.query("sd_diff > 0")
    widening = (rows.upper - rows.mean_diff) / (rows.study_upper - rows.mean_diff)
    assert widening.to_numpy() == pytest.approx(2)  # sqrt(1 + 3 seeds * 1/2 / (1/2))
    assert ((rows.verdict == "equivalent") == (rows.holm_tost_p < 0.05)).all()
    assert (rows.holm_p >= rows.p_value).all()
    assert (rows.p_value >= rows.study_p_value).all()
    assert (rows.smallest_margin > rows.study_smallest_margin).all()
    assert ((rows.tost_p < 0.05) == (rows.smallest_margin < rows.margin)).all()
    assert ((rows.verdict == "inconclusive") & (rows.study_verdict != "inconclusive")).any()


def test_margins_and_baselines_by_hand(contest):
    row = contest.contrasts.iloc[0]
    costs = contest.costs.query("size == 100 and cost_ratio == 1").groupby("rule").cost.mean()
    assert row.margin == pytest.approx(0.05 * costs[row.rule_b])
    assert row.mean_diff == pytest.approx(costs[row.rule_a] - costs[row.rule_b])
    rate = contest.settings.events / 2000
    assert contest.baselines.iloc[-1].tolist() == pytest.approx([5, rate, 5 * (1 - rate)])


def test_the_trend_has_the_sign_of_the_differences(contest):
    rising = contest.contrasts.assign(mean_diff=contest.contrasts.cost_ratio)
    assert trend(rising, 100)[0] == pytest.approx(1)


@pytest.mark.parametrize("gaps", [[1, 3, 2], [1, 2, 3, 4, 5], [5, 2, 2, 3, 0], [1, 2, 2, 1]])
def test_the_trend_is_spearmans(gaps):
    ratios = [1, 2, 5, 10, 20][: len(gaps)]
    keys = dict(zip(["rule_a", "rule_b"], contrasts.PRIMARY, strict=True), family="(pooled)")
    table = pd.DataFrame({"cost_ratio": ratios, "mean_diff": gaps, "size": 9, **keys})
    assert contrasts.trend(table, 9) == pytest.approx(tuple(spearmanr(ratios, gaps)), abs=1e-12)
