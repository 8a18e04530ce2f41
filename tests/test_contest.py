"""The contest on users' data."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import calibridge as cb
from calibridge._contest.arms import HeldOut, choose_arms
from calibridge._contest.contrasts import trend
from calibridge._contest.splits import plan_splits
from calibridge._rows.rows import Rows
from calibridge._rows.survey import Survey


def run(table, **options):
    return cb.run_contest(
        table, **{"outcome": "y", "seeds": 3, "cost_ratio": 4, "n_jobs": 1} | options
    )


class Counting(GaussianNB):
    fits = 0

    def fit(self, X, y):
        Counting.fits += 1
        return super().fit(X, y)


class Fussy(IsotonicRegression):
    def fit(self, X, y):
        if len(X) < 200:
            raise RuntimeError("too few for me")
        return super().fit(X, y)


def test_costs_equal_a_literal_contest(table):
    costs = run(table, score="bold", cost_ratio=0.25).costs.set_index(["seed", "size", "rule"])
    decision, test = train_test_split(table, train_size=0.5, stratify=table.y, random_state=1)
    held = decision.iloc[np.random.default_rng(5001).permutation(300)[:100]]
    calibrated = IsotonicRegression(out_of_bounds="clip").fit(held.bold, held.y).predict(test.bold)

    def cost(acts):
        return np.where(acts, 0.25 * (1 - test.y), test.y).mean()

    oracle = min(cost(test.bold >= cut) for cut in [*test.bold, 2])
    for rule, acts in [("fixed_half", test.bold >= 0.5), ("isotonic_tstar", calibrated >= 0.2)]:
        assert costs.cost[1, 100, rule] == pytest.approx(cost(acts))
        assert costs.regret[1, 100, rule] == pytest.approx(cost(acts) - oracle)


def test_the_recommendation_and_its_rule(table):
    table["high"] = table.good**0.25
    result = run(table, score="high", cost_ratio=[1, 0.25], seeds=10)
    chosen, costs = result.recommendation, result.costs.query("cost_ratio == 1 and size == 300")
    means = costs.groupby("rule").cost.mean()
    assert means[chosen.cheapest] == pytest.approx(means.min())
    assert chosen.rule == result.rule.method + "_tstar" == "shrinkage_tstar"
    assert chosen.saving_on_raw.mean == pytest.approx(means["raw_tstar"] - means[chosen.rule])
    assert chosen.pays_from == chosen.surely_pays_from == 100
    assert "raw_tstar" not in chosen.indistinguishable
    assert result.rule.decide([0.3**0.25, 0.7**0.25]).tolist() == [False, True]


def test_it_compares_with_ignoring_the_scores_on_the_same_test_rows(table):
    chosen = run(table.assign(flat=0.5), score="flat", cost_ratio=50).recommendation
    assert (chosen.blind_rule, chosen.saving_on_blind.upper) == ("never", 0)


def test_verdicts_rest_on_the_corrected_tests(contest):
    rows = contest.contrasts.query("sd_diff > 0")
    widening = (rows.corrected_upper - rows.mean_diff) / (rows.upper - rows.mean_diff)
    assert widening.to_numpy() == pytest.approx(2)  # sqrt(1 + 3 seeds * 1/2 / (1/2))
    assert ((rows.verdict == "equivalent") == (rows.holm_tost_p < 0.05)).all()
    assert (rows.holm_p >= rows.corrected_p_value).all()
    assert ((rows.verdict == "inconclusive") & (rows.study_verdict != "inconclusive")).any()


def test_a_crossfitted_map_is_the_mean_of_five(table):
    held = HeldOut(Rows(table.good.to_numpy(), table.y.to_numpy(np.int8)), seed=0)
    assert [len(rest) for rest in held._remainders] == [480] * 5
    peers = [
        IsotonicRegression(out_of_bounds="clip").fit(r.scores, r.events) for r in held._remainders
    ]
    at = np.linspace(0, 1, 21)
    expected = np.mean([peer.predict(at) for peer in peers], axis=0)
    assert held.map(choose_arms(())["isotonic_crossfit_tstar"])(at) == pytest.approx(expected)


@pytest.mark.parametrize("trains", [False, True])
def test_a_group_stays_in_one_split(table, trains):
    groups = np.arange(600) // 7
    parts = vars(
        plan_splits(table.y.to_numpy(), Survey(None, groups), None, 1, trains=trains).draw(0)
    ).values()
    assert sorted(np.concatenate(list(parts))) == list(range(600))
    assert sum(len(set(groups[rows])) for rows in parts) == groups.max() + 1
    shares = [0.45, 0.15, 0.2, 0.2] if trains else [0, 0, 0.5, 0.5]
    assert [len(rows) / 600 for rows in parts] == pytest.approx(shares, abs=0.03)


def test_features_with_categories_missing_values_and_an_id(table):
    table = table.assign(id=range(600), good=table.good.where(table.w > 0))
    table["site"] = table.site.where(table.w < 3)
    own = make_pipeline(make_column_transformer((OneHotEncoder(), ["site"])), LogisticRegression())
    options = {"estimators": {"study": "logreg", "bayes": GaussianNB(), "own": own}, "seeds": 2}
    with pytest.warns(cb.CalibrationWarning, match="'id' looks like an ID"):
        run(table, **options)
    result = run(table, **options, ignore="id")
    assert result.costs.cost.notna().all()
    assert result.settings.size == (100, 120)
    assert result.diagnostics.groupby("family").auc.mean()["study"] > 0.75


def test_a_stray_word_among_numbers_is_mentioned(table):
    table["w"] = table.w.astype(str).where(table.index != 3, "three")
    with pytest.warns(cb.CalibrationWarning, match="'w' is taken as categories.*'three'"):
        run(table, estimators=GaussianNB())


def test_a_failing_arm_or_model_is_reported(table):
    estimators = {"fine": GaussianNB(), "broken": GaussianNB(var_smoothing=-1)}
    with pytest.warns(cb.CalibrationWarning, match="failed 3 times on 'broken'"):
        result = run(table, estimators=estimators)
    assert result.costs.cost.isna().equals(result.costs.family == "broken")
    with pytest.warns(cb.CalibrationWarning, match="Fussy_tstar failed 3 times.*too few for me"):
        result = run(table, score="good", calibrators=Fussy(out_of_bounds="clip"))
    costs = result.costs.set_index("rule")
    assert costs.cost["Fussy_tstar"].isna().tolist() == [True, False, False] * 3
    assert "failed" in set(result.contrasts.verdict)


def test_kept_scores_are_used_only_when_whole_and_current(table, tmp_path):
    def fits(rows=table, model=None, **options):
        Counting.fits = 0
        result = run(rows, estimators=[model or Counting()], cache=tmp_path, size=100, **options)
        return Counting.fits, result.costs

    count, costs = fits()
    assert count == 3
    assert fits(cost_ratio=9, calibrators="beta_chapter")[0] == 0
    cut, flipped, _ = sorted(tmp_path.iterdir())
    cut.write_bytes(cut.read_bytes()[:500])
    flipped.write_bytes(flipped.read_bytes()[:900] + b"12345678" + flipped.read_bytes()[908:])
    count, again = fits()
    assert count == 2
    pd.testing.assert_frame_equal(again, costs)
    assert fits(seeds=4)[0] == 1
    assert fits(model=Counting(var_smoothing=0.1))[0] == 3
    assert fits(table.assign(w=table.w.where(table.index != 5, 9)))[0] == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cost_ratio": 0}, "positive"),
        ({"size": 301}, "300 rows in the decision split"),
        ({"seeds": 1}, "seeds"),
        ({"group": "y"}, "groups are too few"),
        ({"calibrators": {"platt": cb.BetaCalibrator()}}, "belongs to a standard rule"),
        ({"estimators": "logreg"}, "nothing is trained"),
    ],
)
def test_bad_settings(table, options, message):
    with pytest.raises(ValueError, match=message):
        run(table, score="good", **options)


def test_a_family_keeps_its_best_configuration(table):
    blind, good = DummyClassifier(), LogisticRegression()
    result = run(table, estimators={"both": [blind, good, blind], "good": good})
    auc = result.diagnostics.pivot(index="seed", columns="family", values="auc")
    assert auc["both"].tolist() == auc["good"].tolist()


@pytest.mark.parametrize(
    ("verdict", "words"),
    [("lower", "is cheaper than"), ("higher", "is dearer than"), ("equivalent", "costs the same")],
)
def test_the_studys_question_in_words(contest, verdict, words):
    result = replace(contest, contrasts=contest.contrasts.assign(verdict=verdict))
    assert f"(empirical_raw) {words}" in str(result)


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


def test_the_better_score_column_is_recommended(table):
    result = run(
        table.assign(noise=table.good.to_numpy()[::-1]), score=["noise", "good"], cost_ratio=1
    )
    assert result.recommendation.family == "good"
    assert "ignoring the scores" not in " ".join(str(result).split())


def test_useless_scores_are_called_so(table):
    result = run(table.assign(flat=0.5), score="flat", cost_ratio=0.02)
    text, chosen = " ".join(str(result).split()), result.recommendation
    assert (chosen.blind_rule, chosen.saving_on_blind.mean) == ("always", pytest.approx(0))
    assert "ignoring the scores" in text
    assert "Does fitting pay? No." in text
