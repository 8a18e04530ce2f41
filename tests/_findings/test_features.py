import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import binomtest

import calibridge as cb

DRAW, N = np.random.default_rng(0), 12_000
ROWS = pd.DataFrame(
    {
        "age": DRAW.integers(18, 80, N),
        "income": np.where(DRAW.random(N) < 0.1, np.nan, DRAW.lognormal(10, 1, N)),
        "shop": DRAW.choice([f"$s{i}$" for i in range(30)], N),
        "code": DRAW.integers(60, size=N),
        "day": np.datetime64("2024-01-01") + DRAW.integers(366, size=N).astype("m8[D]"),
        "luck": DRAW.random(N),
    }
)
ROWS["p"] = expit(-1 + (ROWS.age - 50) / 20 + DRAW.normal(size=N))
FEATURES = ["age", "income", "shop", "code", "day"]


def scan(shift=0, slope=1, rows=ROWS, **options):
    rows = rows.assign(y=rows.luck < expit(slope * logit(rows.p) + shift))
    options = {"feature": FEATURES, "metrics": "brier"} | options
    return rows, cb.diagnose(rows, outcome="y", score="p", **options)


def text(found):
    return " ".join(str(found).split())


@pytest.mark.parametrize(
    ("words", "query"),
    [
        ("age above 71", "age > 71"),
        ("income missing", "income != income"),
        ("shop = $s7$", "shop == '$s7$'"),
        ("code = 31", "code == 31"),
    ],
)
def test_a_planted_segment_is_found_and_no_other_feature_is_blamed(words, query):
    rows, found = scan(1.5 * ROWS.eval(query))
    (worst, *others), inside = found.features.itertuples(), rows.query(query)
    assert (worst.segment, worst.rows) == (words, len(inside))
    assert (worst.observed, worst.expected) == pytest.approx((inside.y.mean(), inside.p.mean()))
    plain = binomtest(inside.y.sum(), len(inside)).proportion_ci(0.999)
    assert worst.expected < worst.lower < plain.low < plain.high < worst.upper
    assert worst.holm_p < 1e-6 < 0.05 < min(row.holm_p for row in others)
    assert f"faults along {worst.feature}. It is off with {words} ({len(inside):,} rows)" in text(
        found
    )


@pytest.mark.parametrize(("shift", "slope"), [(0.7, 1), (0, 0.5), (np.sin(12 * ROWS.p), 1)])
def test_a_fault_of_the_whole_model_is_blamed_on_no_feature(shift, slope):
    found = scan(shift, slope, margin=0.02)[1]
    assert found.features.holm_p.min() > 0.05
    assert set(found.objections.reason) == {"miscalibrated", "scores"}
    assert "No fault of its own is found along" in text(found)


def test_a_u_shape_is_found_at_both_ends():
    segment = scan(((ROWS.age - 48.5) / 30) ** 2)[1].features.segment[0]
    assert re.fullmatch(r"age at or below [23]\d or above [67]\d", segment)


def test_a_tail_is_found_beside_a_shift_and_set_against_like_scores():
    found = scan(0.7 + 1.0 * (ROWS.day > "2024-11-30"))[1]
    assert found.features.segment[0][:18] in ("day after 2024-11-", "day after 2024-12-")
    assert "in all rows with like scores (p < 0.001)" in text(found)


def test_a_shift_the_other_way_does_not_turn_the_blame_on_all_other_rows():
    assert scan(-1.2 + 2.0 * (ROWS.age > 71))[1].features.segment[0] == "age above 71"


def test_of_two_sides_the_one_where_the_scores_are_wrong_is_named():
    rows = ROWS.assign(kind=np.where(ROWS.code < 10, "trained", "new"))
    for wrong in ("trained", "new"):
        found = scan(0.7 * (rows.kind == wrong), rows=rows, feature="kind")[1]
        assert found.features.segment[0] == f"kind = {wrong}"


def test_a_segment_beyond_the_margin_fails_the_check():
    shift = 2.0 * (ROWS.shop == "$s7$")
    unseen, seen, sound = (
        scan(by, margin=0.05, feature=of)[1]
        for by, of in [(shift, None), (shift, "shop"), (0, "shop")]
    )
    assert (unseen.passed, seen.passed, sound.passed) == (True, False, True)
    assert "The check fails: p is beyond the margin with shop = $s7$. " in text(seen)
    assert seen.objections[["part", "rows"]].values.tolist() == [["shop = $s7$", sum(shift > 0)]]
    assert re.search("too small to judge: .*with shop .* and in other segments", text(sound))


def test_a_feature_that_is_the_score_is_not_cleared_and_still_counts_in_the_check():
    rows = ROWS.assign(age=ROWS.age // 5 * 5, p=expit((ROWS.age // 5 - 12) / 2))
    found = scan(1.0 * (rows.age == 60), rows=rows, feature="age", margin=0.05)[1]
    assert np.isnan(found.features.p_value[0])
    assert (found.features.segment[0], found.tests.verdict[0]) == ("age = 60", "equivalent")
    assert not found.passed
    assert "could not be tested along age" in text(found)
    assert "Its widest gap there is with age = 60" in text(found)
    assert "No fault" not in text(found)


def test_a_model_of_a_few_labels_is_scanned_along_them():
    rows = ROWS.assign(code=ROWS.code % 8, band=ROWS.age // 10)
    rows["p"] = expit(np.sin(rows.code) + rows.band / 4.1 - 2)
    found = scan(0.6 * (rows.code == 5), rows=rows, feature=["code", "band"])[1].features
    assert (found.segment[0], found.holm_p[0] < 0.001) == ("code = 5", True)


def test_in_millions_of_cases_a_wrong_slope_is_still_no_features_fault():
    rows = ROWS[:300].assign(n=10**5, near=logit(ROWS.p) + ROWS.luck)
    rows["y"] = np.random.default_rng(0).binomial(rows.n, expit(0.6 * logit(rows.p)))
    options = {"trials": "n", "feature": ["near", *FEATURES], "metrics": "brier"}
    assert cb.diagnose(rows, outcome="y", score="p", **options).features.holm_p.min() > 0.05


def test_a_label_that_is_its_own_cluster_cannot_be_tested():
    found = scan(1.5 * (ROWS.shop == "$s7$"), feature="shop", cluster="shop")[1]
    assert "could not be tested along shop" in text(found)
    assert "shop: untested" in text(found)
    assert not cb.plots.feature(found).patches


@pytest.mark.parametrize("value", [1.0, "yes"])
def test_with_one_value_and_gaps_the_gaps_can_be_the_segment(value):
    rows = ROWS.assign(x=pd.Series(value, ROWS.index).mask(ROWS.income.isna()))
    assert scan(1.0 * rows.x.isna(), rows=rows, feature="x")[1].features.segment[0] == "x missing"


def test_three_rows_cannot_fail_the_check():
    rows = ROWS.assign(p=0.05, x=np.where(ROWS.index < 3, "c", ROWS.shop))
    assert scan(50.0 * (rows.x == "c"), rows=rows, feature="x", margin=0.03)[1].passed


def followed(risk, left, rows=ROWS):
    event = np.log1p(-rows.luck) / np.log1p(-risk)
    rows = rows.assign(t=np.minimum(event, left), y=event <= left)
    options = {"follow_up": "t", "horizon": 1, "metrics": "brier", "feature": FEATURES}
    return cb.diagnose(rows, outcome="y", score="p", **options)


def test_a_fault_is_found_where_rows_are_lost_and_events_are_few():
    rows = ROWS[:4000].assign(p=ROWS.p / 10)
    left = np.random.default_rng(0).uniform(0, 3, 4000)
    worst = followed(rows.p + 0.2 * rows.income.isna(), left, rows).features.iloc[0]
    assert (worst.segment, worst.holm_p < 1e-6) == ("income missing", True)
    assert 0.1 < worst.lower - worst.expected < 0.2 < worst.upper - worst.expected < 0.35


def test_the_interval_of_a_segment_that_is_soon_lost_allows_for_that():
    is_off = ROWS.income.isna()
    left = np.random.default_rng(0).exponential(np.where(is_off, 0.5, 9))
    worst = followed(risk := ROWS.p + 0.4 * (1 - ROWS.p) * is_off, left).features.iloc[0]
    assert worst.segment == "income missing"
    assert worst.expected < worst.lower < risk[is_off].mean() < worst.upper


def test_loss_that_follows_a_feature_raises_no_alarm():
    """Those who came late are seldom followed for long, except to an early event."""
    found = followed(ROWS.p, (np.datetime64("2025-01-01") - ROWS.day).dt.days / 180).features
    assert found.holm_p.min() > 0.05
    assert not found.gap_lower.any()


def test_trials_give_the_same_as_single_rows():
    rows, single = scan(ROWS.age / 80, rows=ROWS.assign(p=ROWS.p.round(1)), feature="age")
    counts = rows.groupby(["age", "p"]).y.agg(["sum", "size"]).reset_index()
    options = {"trials": "size", "feature": "age", "metrics": "brier"}
    counted = cb.diagnose(counts, outcome="sum", score="p", **options)
    pd.testing.assert_frame_equal(counted.features, single.features, rtol=1e-6)


def test_an_id_and_a_constant_are_named_and_passed_over():
    rows = ROWS.assign(id=ROWS.index, k="a")
    with pytest.warns(cb.CalibrationWarning, match="is passed over"):
        found, empty = (
            scan(rows=rows, feature=of, margin=0.1)[1] for of in (["id", "age", "k"], "k")
        )
    assert (found.features.feature.tolist(), len(empty.features)) == (["age"], 0)
    assert "looks like an ID: id. Passed over, since it has one value: k." in text(found)
    assert "No fault" not in text(empty)
    with pytest.raises(cb.InputError, match="'id' was passed over"):
        cb.plots.feature(found, "id")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"feature": "Y"}, "tells the outcome"),
        ({"feature": "agee"}, "agee"),
    ],
)
def test_what_cannot_be_scanned_is_refused(options, message):
    with pytest.raises(cb.InputError, match=message):
        scan(**options)


def test_the_figure_draws_the_rates_and_shades_only_what_is_flagged(tmp_path):
    rows, found = scan(1.5 * (ROWS.shop == "$s7$"))
    ax = cb.plots.feature(found)
    labels = [label.get_text().replace("\\", "") for label in ax.get_xticklabels()]
    means = rows.groupby("shop")[["y", "p"]].mean().loc[labels]
    assert ax.lines[0].get_ydata() == pytest.approx(means.y)
    assert ax.lines[2].get_ydata() == pytest.approx(means.p)
    assert [patch.get_x() + 0.5 for patch in ax.patches] == [labels.index("$s7$")]
    assert not cb.plots.feature(found, "income").patches
    cb.write_report(found, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert ("p along shop" in page, "p along age" in page) == (True, False)
    assert "Segments of shop, " in page


def test_the_command_scans_a_file_as_diagnose_scans_a_frame(run):
    rows, found = scan(1.5 * ROWS.income.isna())
    rows.to_csv("rows.csv", index=False, sep=";", decimal=",")
    run("metrics rows.csv --outcome y --score p --out out", *(f"--feature={f}" for f in FEATURES))
    written = pd.read_csv("out/features.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(written, found.features, check_dtype=False)


@pytest.mark.parametrize(("scores", "features"), [("p", "a"), ("p", "abc"), ("pq", "abc")])
def test_limits_allow_for_every_segment_of_every_feature_and_model(scores, features):
    row = np.arange(1200)
    table = pd.DataFrame({"a": row % 3 == 0, "b": row % 7 < 3, "c": row % 11 < 5})
    table = table.assign(y=row // 3 % 10 < np.where(table.a, 5, 2), p=0.2, q=0.21)
    found = cb.diagnose(
        table, outcome="y", score=list(scores), feature=list(features), metrics="brier"
    ).features.iloc[0]
    exact = binomtest(200, 400).proportion_ci(1 - 0.05 / (2 * len(scores) * len(features)))
    assert [found.lower, found.upper] == pytest.approx(exact)
    assert found.gap_lower == pytest.approx(exact.low - 0.2)
