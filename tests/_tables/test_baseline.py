"""Censoring is estimated within a column that would bias it, though it is no `group`."""

import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from benchmarks.follow_up import HOSPITALS, hospital_data, hospital_rates
from tests._rows.test_censoring_strata import TWO
from tests.helpers.contests import words
from tests.helpers.rates import at_least, at_most

TIMING = {"outcome": "y", "score": "p", "follow_up": "t", "horizon": 5}
ROWS = TWO.loc[TWO.index.repeat(TWO.cases // 10)].drop(columns="cases").reset_index(drop=True)
WITHIN, POOLED = 0.7 * 0.2 + 0.3 * 0.5, 170 / 760
pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")


def risk(table, **options):
    return cb.diagnose(table, **TIMING | options, metrics="brier").follow_up.observed.item()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hospital", "Site ID", "study_centre", "siteId", "inst"])
@pytest.mark.parametrize("labels", [{}, {"old": 7, "new": 3}])
def test_a_site_is_found_by_its_name(tmp_path, name, labels):
    rows = ROWS.assign(g=[labels.get(label, label) for label in ROWS.g]).rename(columns={"g": name})
    rows[name] = rows[name].mask((rows.index < 700) & (rows.index % 35 == 0))
    rows.to_csv(tmp_path / "rows.csv", index=False)
    assert [risk(rows), risk(tmp_path / "rows.csv")] == pytest.approx([WITHIN] * 2)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("dxyr", 2001, 2019),
        ("entry_date", "2001-05-30", "2019-01-20"),
        ("year", 1991, 1992),
        ("entry", "2001Q1", "2019Q3"),
        ("enrolled_at", 20010530, 20190120),
        ("dx_year", 2001.0, 2019.0),
    ],
)
def test_so_is_a_date_of_entry(tmp_path, name, old, new):
    rows = ROWS.drop(columns="g").assign(**{name: np.where(ROWS.g == "old", old, new)})
    rows.to_csv(tmp_path / "rows.csv", index=False)
    assert [risk(rows), risk(tmp_path / "rows.csv")] == pytest.approx([WITHIN] * 2)


@pytest.mark.parametrize("role", ["cluster", "strata", "feature"])
def test_a_column_with_a_role_may_have_any_name(role):
    assert risk(ROWS, **{role: "g"}) == pytest.approx(WITHIN)


@pytest.mark.parametrize("name", ["g", "visits", "hospital_days", "visits_per_year"])
def test_a_column_that_may_be_a_result_of_the_follow_up_is_left_alone(name):
    assert risk(ROWS.rename(columns={"g": name})) == pytest.approx(POOLED)


@pytest.mark.parametrize("name", ["diagnosis_date", "admission_year", "site", "last_seen_date"])
@pytest.mark.parametrize("others", ["missing", "filled"])
def test_so_is_one_that_tells_how_or_when_the_follow_up_ended(name, others):
    years = 2000 + ROWS.t
    values = pd.Series("liver", ROWS.index) if name == "site" else years
    filler = None if others == "missing" else "none" if name == "site" else years
    rows = ROWS.drop(columns="g").assign(**{name: values.where(ROWS.y == 1, filler)})
    assert risk(rows) == pytest.approx(POOLED)
    assert risk(rows, feature=name) == pytest.approx(POOLED)


def test_nor_does_a_mark_of_cases_of_whom_some_came_after_the_horizon():
    rows = ROWS.drop(columns="g").assign(y=ROWS.y | (ROWS.t > 5) & (ROWS.index % 10 == 0))
    assert risk(rows.assign(case=rows.y), feature="case") == pytest.approx(POOLED)


def test_nor_does_a_feature_serve_that_grows_with_the_follow_up():
    draw = np.random.default_rng(0)
    table, options = hospital_data(draw, 1, 1, excess=1)
    table |= {"visits": draw.poisson(8 * table["t"].clip(max=3))}
    found = cb.diagnose(table, outcome="y", score="p", feature="visits", **options)
    assert found.settings.censored_within == ()


@pytest.mark.parametrize(("name", "old", "new"), [("region", "n", "s"), ("treat_year", 2001, 2019)])
def test_one_that_could_be_either_is_asked_about(name, old, new):
    rows = ROWS.drop(columns="g").assign(**{name: np.where(ROWS.g == "old", old, new)})
    with pytest.raises(cb.InputError, match=f"differ by column '{name}'. If it was known"):
        risk(rows)
    assert risk(rows, feature=name) == pytest.approx(WITHIN)
    assert risk(rows, censoring="score") == pytest.approx(POOLED)
    assert risk(rows.assign(centre=ROWS.g)) == pytest.approx(WITHIN)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hospital", "site"])
def test_so_is_a_site_that_may_have_changed_at_the_event(name):
    draw = np.random.default_rng(0)
    table, options = hospital_data(draw, 1, 1, rows=20_000, excess=1)
    is_moved = (table["y"] == 1) & (draw.random(20_000) < 0.4)
    rows = pd.DataFrame(table).drop(columns="hospital")
    pooled = risk(rows, **options)
    rows[name] = np.where(is_moved, 0, draw.integers(5, size=20_000))
    with pytest.raises(cb.InputError, match=f"differ by column '{name}'"):
        risk(rows, **options)
    assert risk(rows, censoring="score", **options) == pytest.approx(pooled, abs=0.002)
    assert risk(rows, cluster=name, **options) != pytest.approx(pooled, abs=0.002)


def test_a_small_excess_of_risk_is_allowed_for_though_no_test_shows_it():
    rows = ROWS.rename(columns={"g": "site"})
    rows.loc[rows.index[(rows.site == "new") & (rows.y == 1)][:15], ["y", "t"]] = 0, 9
    assert risk(rows) == pytest.approx(0.7 * 0.2 + 0.3 * 15 / 60)
    assert risk(rows.rename(columns={"site": "region"})) == pytest.approx(155 / 760)


def late_entrants(name, early_events=115):
    rows = [(2001, 1, 0.5, 100), (2001, 1, 3, 100), (2001, 0, 9, 800)]
    rows += [(2019, 1, 0.5, early_events), (2019, 0, 1, 1000 - early_events)]
    return pd.DataFrame(rows, columns=[name, "y", "t", "n"]).assign(p=0.2)


def test_no_other_hospital_vouches_for_one_that_stops_short():
    rows, given = late_entrants("hospital", 100), TIMING | {"weight": "n"}
    found = cb.diagnose(rows, **given, margin=0.05)
    assert found.follow_up.unreached.item() == pytest.approx(900 / 2000)
    assert not found.passed
    with pytest.raises(cb.InputError, match=r"45% of the rows .* by hospital"):
        cb.fit_rule(rows, **given, cost_fp=1, cost_fn=4)
    assert cb.diagnose(rows, **given, margin=0.05, censoring="independent").passed
    assert cb.fit_rule(rows, **given, where={"hospital": 2001}).predict([0.2]) == pytest.approx(0.2)


@pytest.mark.parametrize(("score", "verdict"), [(0.2, "inconclusive"), (0.3, "miscalibrated")])
def test_borrowed_outcomes_prove_nothing_against_a_model(score, verdict):
    """The newer hospital has no early events, and may yet have its fifth by the horizon."""
    found = cb.diagnose(late_entrants("hospital", 0).assign(p=score), **TIMING, weight="n")
    assert found.tests.verdict[0] == verdict
    assert found.tests.gap_lower[0] == 0
    assert "The test leaves out any group that stops short" in words(found)


def test_but_earlier_entrants_do_stand_for_the_latest():
    found = cb.diagnose(late_entrants("entry_year"), **TIMING, weight="n").follow_up
    assert found.unreached.item() == 0
    assert found.observed.item() == pytest.approx(1 - (1 - 215 / 2000) * 8 / 9)


def test_columns_that_hold_no_labels_or_dates_are_passed_over():
    rows = ROWS.assign(site=[[1, 2]] * len(ROWS), entry_date=None, start_year="soon")
    assert risk(rows, feature="entry_date") == pytest.approx(POOLED)


def test_one_curve_can_be_asked_for_and_is_kept_where_sites_fare_alike():
    rows = ROWS.rename(columns={"g": "site"})
    assert risk(rows, censoring="independent") == pytest.approx(POOLED)
    assert risk(rows, censoring="score") == pytest.approx(WITHIN)
    rows.loc[rows.index[(rows.site == "new") & (rows.y == 1)][:18], ["y", "t"]] = 0, 9
    found = cb.diagnose(rows, **TIMING)
    assert found.settings.censored_within == ()
    assert "site, so" not in words(found)


def test_the_finding_the_methods_and_a_rule_name_the_column(tmp_path):
    rows = ROWS.rename(columns={"g": "site"})
    found, rule = cb.diagnose(rows, **TIMING), cb.fit_rule(rows, **TIMING, method="isotonic")
    assert "weights within each stratum of site allow" in words(found)
    assert "Loss differs by site" in words(found)
    cb.write_report(found, tmp_path / "report.html")
    assert "stratified Kaplan-Meier" in (tmp_path / "report.html").read_text()
    cb.save_rule(rule, tmp_path / "rule.json")
    assert "censored_within 'site'" in words(cb.load_rule(tmp_path / "rule.json"))
    assert rule.predict([0.2]) == pytest.approx(WITHIN)


def test_it_is_crossed_with_a_group_and_counts_are_rows():
    rows = pd.concat([TWO.assign(sex="f"), TWO.assign(sex="m")]).rename(columns={"g": "site"})
    found = cb.diagnose(rows, **TIMING, weight="cases", group="sex", metrics="observed_expected")
    assert found.metrics.value.tolist() == pytest.approx([WITHIN / 0.2] * 3)


def test_a_site_with_more_competing_events_counts_too():
    rows = [("old", 1, 3, 200), ("old", 0, 9, 800), ("new", 0, 1, 800)]
    rows += [("new", 2, 2, 100), ("new", 1, 3, 20), ("new", 0, 9, 80)]
    rows = pd.DataFrame(rows, columns=["site", "y", "t", "n"]).assign(p=0.15)
    assert risk(rows, weight="n", pos_label=1, competing=2) == pytest.approx((0.2 + 0.1) / 2)


def test_the_rows_of_one_person_do_not_stand_for_each_other():
    table, options = hospital_data(np.random.default_rng(0), 1, 1, rows=300, excess=1)
    rows = pd.DataFrame(table).drop(columns="hospital").rename_axis("who").reset_index()
    found = cb.diagnose(pd.concat([rows] * 30), outcome="y", score="p", cluster="who", **options)
    assert found.settings.censored_within == ()


@pytest.mark.simulation
@pytest.mark.parametrize("case", HOSPITALS)
@pytest.mark.parametrize("excess", [1, 1.1, 1.2, 1.4])
def test_the_risks_interval_holds_whatever_the_newer_hospitals_excess(case, excess):
    assert hospital_rates(case, None, 300, excess=excess)["risk"] >= at_least(0.94, 300)


@pytest.mark.simulation
@pytest.mark.parametrize("group", ["hospital", None])
def test_a_right_model_is_not_blamed_for_a_hospital_whose_events_come_late(group):
    draw, alarms = np.random.default_rng(0), []
    for _ in range(300):
        p, is_new = draw.uniform(0.05, 0.5, 3000), np.arange(3000) < 1000
        times = np.where(draw.random(3000) < p, 5 * draw.random(3000) ** (1 - 0.6 * is_new), np.inf)
        ends = np.where(is_new, draw.uniform(1, 3, 3000), draw.uniform(3, 12, 3000))
        rows = {"hospital": is_new, "p": p, "y": times < ends, "t": np.minimum(times, ends)}
        found = cb.diagnose(rows, **TIMING, group=group, metrics="brier")
        alarms.append(found.tests.verdict[0] == "miscalibrated")
    assert np.mean(alarms) <= at_most(0.05, 300)
