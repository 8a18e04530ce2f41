"""The contest's advice, and the contest under each design."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.naive_bayes import GaussianNB

import calibridge as cb
from benchmarks.false_advice import DESIGNS, errors, tied_contest
from calibridge._contest.advice import cost_text
from calibridge._contest.evidence import Saving
from calibridge._contest.splits import plan_splits
from calibridge._inference.paired import overlap_inflation
from calibridge._rows.design import Independent
from calibridge._tables.date_order import date_order


def run(table, **options):
    defaults = {"outcome": "y", "seeds": 3, "cost_ratio": 1, "size": 100, "n_jobs": 1}
    return cb.run_contest(table, **defaults | options)


def words(result):
    return " ".join(str(result).split())


class Spy(GaussianNB):
    fits = []  # noqa: RUF012

    def fit(self, X, y, sample_weight=None):
        Spy.fits.append((X, sample_weight))
        return super().fit(X, y, sample_weight)


def test_a_lucky_rule_is_not_advised(contest):
    chosen = contest.recommendation
    assert chosen.cheapest != chosen.rule == "shrinkage_tstar"
    assert f"that of {chosen.cheapest}, but any lead may be luck" in words(contest)


def test_local_regression_is_advised_with_its_warning_where_the_truth_is_u_shaped():
    draw = np.random.default_rng(0)
    p = draw.random(2000)
    rows = {"p": p, "y": draw.random(2000) < 0.05 + 3.6 * (p - 0.5) ** 2}
    with pytest.warns(cb.CalibrationWarning) as caught:
        result = run(rows, score="p", seeds=8, size=1000)
    chosen = result.recommendation
    assert chosen.rule.startswith("locfit")
    assert {"map_falls", "rule_has_gaps"} <= {warning.message.code for warning in caught}
    assert result.rule.decide([0.02, 0.5, 0.98]).tolist() == [True, False, True]
    assert set(chosen.warnings) <= set(result.notes)
    assert " ".join(f"Warning: {chosen.warnings[0]}".split()) in words(result)
    assert f"default? Yes: {chosen.rule}" in words(result)


def test_calibrated_scores_are_shown_to_need_no_fitting():
    draw = np.random.default_rng(0)
    p = draw.random(6000)
    result = run({"p": p, "y": draw.random(6000) < p}, score="p", seeds=6, size=3000)
    assert result.recommendation.raw_is_as_good
    assert "Does fitting pay? Not by enough to matter: raw scores at t* are shown" in words(result)


def test_beating_raw_scores_is_not_paying_when_never_acting_is_as_cheap(table):
    result = run(table, score="good", seeds=8)
    assert result.recommendation.rule in result.recommendation.beat_blind
    result = run(table.assign(p=0.99), score="p", cost_ratio=10)
    chosen = result.recommendation
    assert chosen.saving_on_raw.lower > 0
    assert (chosen.unfitted_rule, chosen.pays_from, chosen.beat_blind) == ("never", None, ())
    assert "No rule is shown to beat ignoring the scores and never acting" in words(result)


@pytest.mark.parametrize(
    ("saving", "others", "answer"),
    [
        ((2, 1, 3), {}, "Yes. shrinkage_tstar costs 2.0000 (1.0000 to 3.0000) less"),
        ((2, 1, 3), {"tuning_is_as_good": True}, "Yes, but by little"),
        ((1, -1, 3), {}, "That is not shown."),
        ((-2, -3, -1), {}, "No. Tuning looks cheaper, but not once the search"),
        ((-2, -3, -1), {"shown_cheaper": ("empirical_raw",)}, "No, tuning is cheaper."),
    ],
)
def test_the_tuning_question_in_words(contest, saving, others, answer):
    fields = {"saving_on_tuning": Saving(*saving), "tuning_is_as_good": False} | others
    result = replace(contest, recommendation=replace(contest.recommendation, **fields))
    assert f"tuning the cut-off? {answer}" in words(result)


@pytest.mark.slow
def test_little_is_shown_where_all_rules_are_tied():
    results = [tied_contest(design, seed, seeds=8) for design in DESIGNS for seed in range(5)]
    counts = pd.DataFrame(map(errors, results)).sum()
    assert counts.pop("plain test of the cheapest") > 3
    assert (counts <= 3).all()


def test_windows_that_resemble_their_neighbours_widen_the_error():
    # Lag-one autocorrelation 1/4, so (1 + 4 * 1/4) * (5/4) / (3/4).
    assert overlap_inflation(np.array([1.0, 1, -1, -1]), 0.2, True) ** 2 == pytest.approx(10 / 3)
    assert overlap_inflation(np.array([1.0, -1, 1, -1]), 0.2, True) ** 2 == pytest.approx(2)


def test_weighted_costs_by_hand_and_at_any_scale(table):
    result = run(table, score="bold", sampling_weight="w")
    kept = table[table.w > 0]
    test = kept.iloc[Independent().split(kept.y.to_numpy(), (0.5, 0.5), 0)[1]]
    by_hand = np.average((test.bold >= 0.5) != test.y, weights=test.w)
    assert result.costs.cost[0] == pytest.approx(by_hand)
    assert result.baselines.never_act[0] == pytest.approx(np.average(table.y, weights=table.w))
    scaled = run(table.assign(w=table.w * 1234.567), score="bold", sampling_weight="w")
    pd.testing.assert_frame_equal(scaled.costs, result.costs)
    assert str(scaled) == str(result)


@pytest.mark.parametrize("design", [{"cluster": "id"}, {"date": "id"}])
def test_design_columns_are_not_features_and_models_are_weighted(table, design):
    Spy.fits.clear()
    rows = table[["y", "good"]].assign(id=np.arange(600) // 4, w=1 + table.y)
    result = run(rows, estimators=Spy(), sampling_weight="w", size=50, **design)
    assert result.costs.cost.notna().all()
    assert [(X.shape[1], w.max() / w.min()) for X, w in Spy.fits] == [(1, pytest.approx(2))] * 3


def test_a_cluster_is_split_as_a_group_is(table):
    table["id"] = np.arange(600) // 6
    clustered, grouped, plain = (
        run(table, score="good", **design).costs.query("rule == 'raw_tstar'").cost.tolist()
        for design in ({"cluster": "id"}, {"group": "id"}, {})
    )
    assert clustered == grouped != plain


@pytest.mark.parametrize("trains", [False, True])
def test_each_part_is_later_than_the_last_and_no_row_is_tested_twice(table, trains):
    dates = np.random.default_rng(0).integers(70, size=600)
    splits = plan_splits(table.y.to_numpy(), Independent(), dates, 6, trains=trains)
    drawn = [splits.draw(seed) for seed in range(6)]
    for split in drawn:
        parts = [dates[part] for part in vars(split).values() if len(part)]
        assert len(parts) == (4 if trains else 2)
        assert all(parts[i].max() < parts[i + 1].min() for i in range(len(parts) - 1))
    tested = np.concatenate([split.test for split in drawn])
    assert sorted(tested) == list((dates >= dates[tested].min()).nonzero()[0])
    assert len(tested) == pytest.approx(300, abs=10)


def test_few_dates_give_few_windows(table, tmp_path):
    table.assign(day=[f"2024-{i % 8 + 1:02}-01" for i in range(600)]).to_csv(tmp_path / "t.csv")
    with pytest.warns(cb.CalibrationWarning, match="4 test windows"):
        result = run(tmp_path / "t.csv", score="good", date="day", seeds=15)
    assert "From 4 test windows by day" in words(result)


@pytest.mark.parametrize(
    "dates",
    [
        ["2024-01-13", "2023-12-02", "2024-02-01 10:00"],
        ["13/01/2024", "2/12/2023", "1/2/2024"],
        ["1/13/2024", "12/2/2023", "2/1/2024"],
        ["10", "9", "11"],
        pd.to_datetime(["2024-01-13", "2023-12-02", "2024-02-01"]),
    ],
)
def test_dates_are_ordered_by_time_and_not_as_text(dates):
    assert date_order(pd.Series(dates)).tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    ("day", "options", "message"),
    [
        ([1, 2], {"cluster": "site"}, "date and cluster"),
        ([1, 2], {"group": "site"}, "date and group"),
        ([1, 2], {"date": None, "group": "site", "cluster": "site"}, "give only cluster"),
        ([1, 2], {}, "3 test windows"),
        ([1, None], {}, "300 missing"),
        (["2024-01-01", "soon"], {}, "'soon'"),
        (["1/2/2024", "2/1/2024"], {}, "day or the month first"),
    ],
)
def test_bad_designs(table, day, options, message):
    with pytest.raises(cb.InputError, match=message):
        run(table.assign(day=day * 300), **{"score": "good", "date": "day"} | options)


def test_small_costs_keep_their_digits():
    assert [cost_text(cost, 0.0012) for cost in (0.001234, 0.001241)] == ["0.001234", "0.001241"]


def test_size_labels_do_not_collide(contest):
    sizes = (100, 250, 500, 1000, 2500, 5000, 10_000, 25_000, 29_000)
    ax = Figure(figsize=(3.5, 3)).subplots()
    cb.plots.cost_by_size(replace(contest, settings=replace(contest.settings, size=sizes)), ax=ax)
    ax.figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert len(boxes) > 2
    assert all(boxes[i].x1 < boxes[i + 1].x0 for i in range(len(boxes) - 1))


def test_the_page_gives_a_planned_question_no_second_verdict(contest, tmp_path):
    cb.write_report(contest, tmp_path / "report.html")
    lines = (tmp_path / "report.html").read_text(encoding="utf-8").split("<tr")
    (row,) = [
        line
        for line in lines[1:]
        if ">shrinkage_tstar \u2212 raw_tstar</t" in line.split("</tr>")[0]
    ]
    assert "see the advice" in row.split("</tr>")[0]
