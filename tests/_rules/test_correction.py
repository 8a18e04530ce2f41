"""Rules that correct by features. Expected values are the planted truths, or hand arithmetic."""

import json
import pickle
import shlex

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit

import calibridge as cb
from benchmarks import corrections
from benchmarks.designs import followed_up
from tests.correction_cases import BY_HAND, FEATURES, ODDS, ROWS, corrected_rule, planted
from tests.helpers.rates import at_least

NAMED = {"outcome": "y", "score": "p"}
OLD, NEW = planted(0), planted(1, 20_000)
COSTS = {"cost_fp": 1, "cost_fn": 3}


@pytest.fixture(scope="module")
def mended():
    return cb.fit_rule(OLD, **NAMED, **COSTS, feature=FEATURES)


def gap(rule, rows, where):
    """Of the mean log-odds in these rows, from the truth."""
    return np.mean(logit(rule.predict(rows.p, features=rows)[where]) - logit(rows.risk[where]))


@pytest.mark.parametrize(
    "where",
    ["age > 71 and not insured", "shop == 'west'", "income != income", "day > '2024-11-01'"],
)
def test_each_kind_of_pocket_is_mended(mended, where):
    chosen = NEW.eval(where).to_numpy()
    assert abs(np.mean((logit(NEW.p) - logit(NEW.risk))[chosen])) > 0.5
    assert abs(gap(mended, NEW, chosen)) < 0.35
    assert abs(gap(mended, NEW, ~chosen)) < 0.1


def test_it_says_what_it_corrects_and_gains(mended):
    text = " ".join(str(mended).split())
    told = mended.frames()["corrections"].set_index("where")
    pocket = told.loc["insured = FALSE and age above 71"]
    assert told.odds.filter(like="shop = west").item() < 0.5 < 4 < pocket.odds < np.exp(2)
    assert pocket.share == pytest.approx(((OLD.age > 71) & ~OLD.insured).mean())
    assert f"age above 71: odds \u00d7 {pocket.odds:.3g}" in text
    plain = cb.fit_rule(OLD, **NAMED).predict(NEW.p)
    losses = [
        corrections.log_loss(NEW.risk, p) for p in (mended.predict(NEW.p, features=NEW), plain)
    ]
    saving = mended._correction.saving
    assert saving.lower < 1 - losses[0] / losses[1] < saving.upper
    assert f"saved {saving.value:.2%} of the log loss" in text
    costs = mended.frames()["performance"].set_index("measure").value
    assert costs["cost"] < costs["cost_uncorrected"]
    assert (mended.raw_threshold, mended.threshold) == (None, 0.25)
    assert "raw score of" not in text


def test_with_nothing_to_mend_it_is_the_plain_rule():
    right = OLD.assign(p=OLD.risk)
    for options in COSTS, {"min_recall": 0.8}:
        rule, plain = (cb.fit_rule(right, **NAMED, **options, feature=f) for f in (FEATURES, ()))
        assert_allclose(rule.predict(NEW.p, features=NEW), plain.predict(NEW.p), rtol=1e-13)
        assert (rule.feature, rule.raw_threshold) == ((), pytest.approx(plain.raw_threshold))
        assert "None is shown to help" in str(rule)


def test_the_order_of_the_rows_plays_no_part(mended):
    again = cb.fit_rule(OLD.sample(frac=1, random_state=0), **NAMED, **COSTS, feature=FEATURES)
    assert again._correction.trees == mended._correction.trees


def test_a_file_written_by_hand(rule_path):
    rule = corrected_rule(rule_path)
    with pytest.warns(cb.CalibrationWarning, match="missing or has a new label"):
        assert_allclose(rule.predict(ROWS["p"], features=ROWS), ODDS / (1 + ODDS))
    one = {"age": 72, "shop": "west", "day": "2024-04-01"}
    assert_allclose(rule.predict(0.5, features=one), expit(1 + 0.25 + 0.5))


def test_it_is_stored_whole(mended, rule_path):
    cb.save_rule(mended, rule_path)
    assert json.loads(rule_path.read_text())["version"] == 4
    for opened in cb.load_rule(rule_path), pickle.loads(pickle.dumps(mended)):
        assert str(opened) == str(mended)
        assert_array_equal(*(of.predict(NEW.p, features=NEW) for of in (opened, mended)))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"feature": "other"}, "not among its features"),
        ({"above": "3"}, "'above' cannot be"),
        ({"yes": None}, "'yes' cannot be"),
        ({"yes": 601}, "over 600"),
    ],
)
def test_a_damaged_tree_is_refused(rule_path, change, cause):
    with pytest.raises(cb.InputError, match=f"damaged.*{cause}"):
        corrected_rule(rule_path, correction=BY_HAND | {"trees": [BY_HAND["trees"][0] | change]})


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx"])
def test_apply_gives_the_same(mended, ending, tmp_path):
    rows, path = NEW[:400], tmp_path / f"new.{ending}"
    getattr(rows, f"to_{ending.replace('xlsx', 'excel')}")(path, index=False)
    cb.apply_rule(mended, path, out=tmp_path / "out.parquet")
    found = pd.read_parquet(tmp_path / "out.parquet")
    assert_allclose(found.probability, mended.predict(rows.p, features=rows), atol=1e-12)
    assert_array_equal(found.decision, mended.decide(rows.p, features=rows))


def test_values_are_read_however_they_are_typed(mended):
    rows = NEW[:400]
    typed = rows.assign(
        income=rows.income.map("${:,.2f}".format, na_action="ignore").fillna("n/a"),
        age=rows.age.astype("float32"),
        shop=pd.Categorical(" " + rows.shop),
        insured=rows.insured.map({True: "true", False: "FALSE"}),
        day=rows.day.dt.strftime("%d %b %Y"),
    ).rename(columns=str.upper)
    assert_array_equal(*(mended.predict(rows.p, features=of) for of in (typed, rows)))


def test_percentages_and_words_mean_the_same_in_a_frame_and_a_file(tmp_path):
    text = (OLD.age + 0.5).map("{}%".format)
    for cells in text, text.mask(OLD.income.isna(), "unknown"):
        rows = OLD.assign(rate=cells, y=OLD.y | (OLD.age > 60))
        with pytest.warns(cb.CalibrationWarning, match="taken as numbers"):
            rule = cb.fit_rule(rows, **NAMED, feature="rate")
        rows.to_csv(tmp_path / "t.csv", index=False)
        cb.apply_rule(rule, tmp_path / "t.csv", out=tmp_path / "out.csv")
        found = pd.read_csv(tmp_path / "out.csv").probability
        assert_allclose(found, rule.predict(rows.p, features=rows))
        assert found[(OLD.age > 60) & OLD.income.notna()].mean() > 0.9


def test_a_new_label_gets_what_labels_without_a_correction_get(mended):
    rows = NEW[:200]
    with pytest.warns(cb.CalibrationWarning, match="'shop' is missing or has a new label in 200"):
        new = mended.predict(rows.p, features=rows.assign(shop="far"))
    usual, west = (mended.predict(rows.p, features=rows.assign(shop=s)) for s in ("north", "west"))
    assert abs(np.mean(new - usual)) < 0.2 * np.mean(usual - west)


def test_what_is_wrong_with_the_features_is_named(mended, tmp_path):
    for features, cause in [
        (None, "needs each row's 'age'.*as features"),
        (NEW.drop(columns="shop"), "no column.*'shop'"),
        (NEW[:9], "length"),
        (NEW.assign(age="old"), "'age' must hold numbers.*'old'"),
        (NEW.assign(day="soon"), "'day' must hold dates"),
    ]:
        with pytest.raises(cb.InputError, match=f"(?i){cause}"):
            mended.predict(NEW.p, features=features)
    NEW.drop(columns="shop").to_csv(tmp_path / "t.csv")
    with pytest.raises(cb.InputError, match="'shop'"):
        cb.apply_rule(mended, tmp_path / "t.csv", out=tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()
    with pytest.raises(cb.InputError, match="fitted without feature"):
        cb.fit_rule(OLD, **NAMED).predict(NEW.p, features=NEW)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"feature": "y"}, "tells the outcome"),
        ({"feature": "height"}, "'height'"),
        ({"feature": "age", "stream": True}, "feature .* cannot be streamed"),
        ({"feature": "age", "score": ["p", "risk"], "classes": [0, 1]}, "feature .* classes"),
    ],
)
def test_what_cannot_be_fitted_is_refused(options, cause):
    with pytest.raises(cb.InputError, match=cause):
        cb.fit_rule(OLD, **NAMED | options)


def test_later_dates_get_the_mean_of_the_dates_that_were_seen(mended):
    with pytest.warns(cb.CalibrationWarning, match="no correction by date"):
        later = mended.predict(NEW.p, features=NEW.assign(day=pd.Timestamp("2025-03-01")))
    assert logit(later).mean() == pytest.approx(
        logit(mended.predict(NEW.p, features=NEW)).mean(), abs=0.03
    )
    assert later[NEW.shop == "west"].mean() < 0.6 * later.mean()
    assert "after 2024-12-31 get no correction" in " ".join(str(mended).split())


def test_another_unit_is_noticed(mended):
    with pytest.warns(cb.CalibrationWarning, match="'age' is outside its fitted range, 18 to 84"):
        mended.predict(NEW.p, features=NEW.assign(age=12 * NEW.age))
    rule = cb.fit_rule(OLD.assign(stay=pd.to_timedelta(OLD.age, "D")), **NAMED, feature="stay")
    assert np.diff(rule.predict([0.2, 0.2], features={"stay": ["30 days", "80 days"]})) > 0.05
    with pytest.raises(cb.InputError, match="in 'hours', but was fitted with 'days'"):
        rule.predict(0.2, features={"stay": "80 hours"})


def test_yes_and_no_are_also_true_and_false():
    rule = cb.fit_rule(
        OLD.assign(w=np.where(OLD.shop == "west", "Yes", "No")), **NAMED, feature="w"
    )
    spelt = ["Yes", "No"], [True, False], ["t", "f"], [1, 0]
    (yes, no), *others = (rule.predict([0.2, 0.2], features={"w": own}).tolist() for own in spelt)
    assert yes < no
    assert others == [[yes, no]] * 3


@pytest.mark.parametrize("leak", [OLD.y * OLD.age, OLD.day.where(OLD.y), np.where(OLD.y, 1, 10)])
def test_a_feature_that_tells_the_outcome_is_refused(leak):
    with pytest.raises(cb.InputError, match=r"'leak' has one value .* tells the outcome"):
        cb.fit_rule(OLD.assign(leak=leak), **NAMED, feature=["age", "leak"])


def test_figures_allow_for_censoring_that_follows_a_risky_feature():
    rows = planted(6, 20_000)
    truth = expit(logit(rows.p) + 1.5 * rows.insured).to_numpy()
    loss = np.where(rows.insured, 1.5, 0.05)
    table, options = followed_up(np.random.default_rng(0), rows.p.to_numpy(), truth, loss)
    rule = cb.fit_rule(rows.assign(**table), **NAMED, **options, **COSTS, feature="insured")
    never = rule.frames()["performance"].set_index("measure").loc["cost_never"]
    assert never.lower < 3 * truth.mean() < never.upper


def test_an_id_is_passed_over():
    with pytest.warns(cb.CalibrationWarning, match="'key' is passed over"):
        assert not cb.fit_rule(OLD.assign(key=OLD.index), **NAMED, feature="key").feature


def test_counts_weights_and_prevalence_find_the_same_truth():
    west = (NEW.shop == "west").to_numpy()
    many = planted(2, 20_000)
    kept = many[many.y | (many.index % 4 == 0)]
    counted = many.round({"p": 1}).groupby(["p", "shop"], as_index=False).y.agg(y="sum", n="size")
    for rows, options in [
        (kept.assign(w=np.where(kept.y, 1, 4)), {"sampling_weight": "w"}),
        (kept, {"prevalence": many.y.mean()}),
        (counted, {"trials": "n"}),
        (many, {"group": "insured", "method": "platt"}),
    ]:
        rule = cb.fit_rule(rows, **NAMED, feature="shop", **options)
        found = rule.predict(NEW.p, features=NEW, group=NEW.insured if rule.group else None)
        for own in west, ~west:
            assert found[own].mean() == pytest.approx(NEW.risk[own].mean(), rel=0.12), options


def test_short_follow_up_is_not_taken_for_risk():
    draw, rows = np.random.default_rng(0), planted(3, 12_000)
    loss = np.where(rows.insured, 0.1, 2.5)
    truth = expit(logit(rows.p) - (rows.shop == "west")).to_numpy()
    table, options = followed_up(draw, rows.p.to_numpy(), truth, loss, competing=0.2)
    rule = cb.fit_rule(rows.assign(**table), **NAMED, **options, feature=["insured", "shop"])
    found = rule.predict(rows.p, features=rows)
    for own in rows.insured, ~rows.insured, rows.shop == "west":
        assert found[own].mean() == pytest.approx(truth[own].mean(), rel=0.15)


@pytest.mark.parametrize(
    "options", [{}, {"group": "insured"}, {"group": "insured", "limits": "shared"}]
)
def test_limits_rank_by_the_corrected_probability(options):
    recalls = []
    for feature in FEATURES, ():
        rule = cb.fit_rule(planted(4, 12_000), **NAMED, max_rate=0.15, feature=feature, **options)
        group = NEW.insured if options else None
        acts = rule.decide(NEW.p, features=NEW if feature else None, group=group)
        assert acts.mean() < 0.155
        recalls.append(np.average(acts, weights=NEW.risk))
    assert recalls[0] > 1.1 * recalls[1]


def test_the_findings_command_mends_what_it_found(run):
    OLD.to_csv("old.csv", index=False)
    found = cb.diagnose("old.csv", **NAMED, feature=["shop", "noise"], metrics="brier")
    (line,) = [line for line in str(found).splitlines() if line.startswith("calibridge fit")]
    assert "--feature shop --out" in line
    run(*shlex.split(line.replace("FILE", "old.csv"))[1:])
    fresh = NEW[:4000].assign(q=cb.load_rule("rule.json").predict(NEW.p, features=NEW)[:4000])
    again = cb.diagnose(fresh, outcome="y", score=["p", "q"], feature="shop", metrics="brier")
    assert (again.features.holm_p < 0.05).tolist() == [True, False]
    assert "--score q" not in str(again)


def test_the_contest_enters_the_corrected_rule():
    given = NAMED | COSTS | {"feature": FEATURES, "seeds": 8, "size": 6000, "n_jobs": 1}
    found = cb.run_contest(planted(5, 12_000), **given)
    assert found.recommendation.rule == "corrected_tstar"
    assert "correct by the features" in " ".join(str(found).split())
    acts = found.rule.decide(NEW.p, features=NEW)
    assert np.where(acts, 1 - NEW.risk, 3 * NEW.risk).mean() == pytest.approx(
        found.recommendation.cost, rel=0.05
    )
    with pytest.raises(cb.InputError, match=r"feature .* needs score"):
        cb.run_contest(OLD, **given | {"score": ()})


@pytest.mark.simulation
@pytest.mark.parametrize("design", corrections.NULL_DESIGNS)
def test_useless_features_cost_little(design):
    found = corrections.scans.rate(corrections.useless, 200, design)
    assert found["extra loss"] < 0.003
    assert found["corrected"] < 0.1


@pytest.mark.simulation
@pytest.mark.parametrize("case", corrections.POCKETS)
def test_a_mended_pocket_is_seldom_found_again(case):
    assert corrections.scans.rate(corrections.pocket, 200, *case).drop("found").max() <= 0.2


@pytest.mark.simulation
@pytest.mark.parametrize("case", corrections.PROMISES)
def test_its_interval_and_its_limit_hold(case):
    found = corrections.scans.rate(corrections.promise, 200, *case)
    assert found.drop("corrected").min() >= at_least(0.95, 200)
