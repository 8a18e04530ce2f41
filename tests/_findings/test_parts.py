import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binomtest

import calibridge as cb
from benchmarks import gate
from tests.helpers.contests import words
from tests.helpers.diagnoses import diagnosis

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
#: Grade A defaults at five times its probability.
BOOK = pd.DataFrame(
    {"Rating": list("ABC"), "p": [0.002, 0.02, 0.1], "n": [5000, 40_000, 20_000]}
).assign(y=[50, 790, 2030], analyst=["x", "y", "z"])


def drawn(fault):
    table, options = gate.FAULTS[fault](np.random.default_rng(1))
    return gate.diagnosis(table, options), table, options


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "reason", "part"),
    [
        ("a_fifth", "miscalibrated", "(all)"),
        ("constant", "miscalibrated", "(all)"),
        ("bad_grade", "grade", "A"),
        ("the_young", "group", "TRUE"),
        ("capped", "scores", "score 0.4"),
        ("low_risks_cut", "scores", "scores 0.0001"),
        ("last_month", "latest", "2025-12"),
        ("last_quarter", "latest", "2025-10 to 2025-12"),
        ("opposite_drifts", "latest", "2025-07 to 2025-12 with side = "),
        ("missed_class", "class", "2"),
        ("training_rows", "training_rows", "(all)"),
        ("penalised_training_rows", "training_rows", "(all)"),
    ],
)
def test_a_fault_that_the_mean_gap_hides_is_objected_to(fault, reason, part):
    found = drawn(fault)[0]
    assert not found.passed
    assert found.objections.part[found.objections.reason == reason].str.startswith(part).any()
    assert words(found).startswith("Finding ------- The check fails: ")
    assert "calibrated enough" not in words(found)


@pytest.mark.parametrize("fault", ["constant", "the_young", "low_risks_cut"])
def test_an_infinite_relative_margin_bounds_points_alone(fault):
    _, table, options = drawn(fault)
    assert gate.diagnosis(table, options | {"relative_margin": math.inf}).passed


def test_in_points_alone_a_fifth_of_a_small_risk_is_too_little_only_at_the_top():
    _, table, options = drawn("a_fifth")
    (only,) = gate.diagnosis(table, options | {"relative_margin": math.inf}).objections.itertuples()
    assert only.reason == "scores"
    assert 4 * only.expected > options["margin"]


@pytest.mark.parametrize("ending", [None, "csv", "parquet"])
def test_a_grade_is_judged_against_its_own_rate_and_named(ending, tmp_path):
    data = BOOK if ending is None else tmp_path / f"book.{ending}"
    if ending:
        getattr(BOOK, f"to_{ending}")(data, index=False)
    found = diagnosis(data, trials="n", relative_margin=0.25)
    assert found.grades.name.tolist() == list("ABC")
    # Three grades share half of the level, whose z is 2.39398. Rates from 0.0016 to 0.00267 are
    # accepted, and twice the narrower side is 1.09691 standard errors at the higher of those.
    tail = 0.05 / 2 / 3 / (1 + math.exp(-2.39398 * 1.09691))
    limits = binomtest(50, 5000).proportion_ci(1 - 2 * tail)
    (only,) = found.objections.values.tolist()
    assert only == pytest.approx(["p", "grade", "A", 5000, 0.01, 0.002, *limits])
    assert "The check fails: p is beyond the margin in grade A." in words(found)
    assert "That part has 5,000 rows, where the scores say 0.20% and the event rate is 1.0% (" in (
        words(found)
    )
    assert "all along its curve" not in words(found)
    assert "scores of 0.002 (grade A) are too low" in words(found)


def test_only_a_group_or_a_column_called_like_grades_with_one_label_to_each_names_them():
    def names(table, **options):
        return "".join(diagnosis(table, trials="n", **options).grades.name)

    assert names(BOOK.drop(columns="Rating")) == ""
    assert names(BOOK, group="analyst") == "xyz"
    assert names(BOOK.assign(Rating=list("AAB"))) == ""
    assert names(BOOK.assign(Rating=["A", None, "B"])) == ""
    assert names(BOOK[::-1].assign(Rating=[3, 2, 1])) == "123"


def test_a_grade_that_is_also_a_group_has_its_own_verdict_and_one_objection():
    found = diagnosis(BOOK, trials="n", relative_margin=0.25, group="Rating")
    assert found.tests.verdict.tolist() == ["equivalent", "miscalibrated", *["equivalent"] * 2]
    assert_allclose(found.tests.margin[1:], 0.25 * BOOK.y / BOOK.n)
    assert found.objections.part.tolist() == ["A"]


def test_small_grades_that_are_off_together_are_found():
    p, n = np.append(np.arange(10, 20) / 10_000, [0.05, 0.2]), [2000] * 10 + [20_000] * 2
    y = [*(p[:10] * 8000).round(), 990, 4050]
    found = diagnosis({"p": p, "n": n, "y": y}, trials="n", margin=0.02)
    assert found.objections.part.tolist() == ["scores 0.001 to 0.0019"]


@pytest.mark.parametrize(("values", "passed"), [(10, False), (100, True)])
def test_a_stray_event_at_zero_fails_a_scale_but_not_a_rounded_score(values, passed):
    p = np.arange(values) / values
    found = diagnosis(
        {"p": p, "n": [1000] * values, "y": (1000 * p).round() + 2}, trials="n", margin=0.03
    )
    assert found.passed is passed


@pytest.mark.parametrize(("default", "part"), [(0, "scores 0 to"), (1e-4, "scores 0.0001 to")])
def test_rows_that_were_given_a_default_score_are_found(default, part):
    draw = np.random.default_rng(1)
    p = draw.beta(2, 16, 100_000)
    table = {"y": draw.random(len(p)) < p, "p": np.where(np.arange(len(p)) < 1000, default, p)}
    (only,) = diagnosis(table, metrics="brier", margin=0.02).objections.itertuples()
    assert only.part.startswith(part)
    assert 1000 <= only.rows < 2000  # its whole stretch has over 20,000


def test_a_good_book_does_not_hide_a_bad_grade_in_another():
    good = BOOK.assign(n=BOOK.n * 50, y=[510, 39_900, 100_200], book="retail")
    both = pd.concat([good, BOOK.assign(book="firms")])
    found = diagnosis(both, trials="n", relative_margin=0.25, group="book")
    assert found.objections.part.tolist() == ["A with book = firms"]
    assert "By book, its average gap is shown to be within your margin in every" in words(found)


@pytest.mark.parametrize(("spread", "passed"), [(0.1, False), (1.2, True)])
def test_one_year_is_judged_by_how_the_other_years_vary(spread, passed):
    table = gate.years(np.random.default_rng(0), 40, spread)
    is_last = table.year == table.year.max()
    table.loc[is_last, "y"] = (3.5 * table.p * table.n)[is_last].round()
    found = diagnosis(table, trials="n", cluster="year", date="year", relative_margin=0.5)
    assert ("latest" not in set(found.objections.reason)) is passed


def test_a_group_whose_mean_is_right_fails_if_its_curve_is_wrong():
    rows = {"g": list("aabb"), "p": [0.2, 0.4] * 2, "n": [50_000] * 2 + [1000] * 2}
    found = diagnosis(rows | {"y": [10_050, 19_900, 400, 200]}, trials="n", group="g", margin=0.05)
    assert found.objections.part.tolist() == ["b"]
    assert "near enough on average, but not all along its curve." in words(found)


@pytest.mark.parametrize(("events", "passed"), [(1, True), (30, False)])
def test_a_group_that_is_not_followed_to_the_horizon_fails_on_its_events_so_far(events, passed):
    rows = {"g": ["old", "old", "new", "new"], "y": [1, 0, 1, 0], "t": [2, 9, 0.5, 1], "p": 0.1}
    rows = pd.DataFrame(rows | {"n": [5030, 44_970, events, 60 - events]})
    found = diagnosis(rows, weight="n", group="g", follow_up="t", horizon=5, margin=0.03)
    assert found.passed is passed
    assert ("too briefly followed: in new." in words(found)) == passed


def test_a_silent_alarm_does_not_excuse_the_latest_periods():
    table = pd.DataFrame({"d": pd.date_range("2024", periods=24, freq="MS"), "p": 0.2, "n": 2000})
    table["y"] = [400] * 23 + [510]
    found = diagnosis(table, trials="n", date="d", margin=0.02)
    assert not found.periods.alarm.any()
    assert "fails in the latest periods" in words(found)
    assert "raised no alarm" not in words(found)


def test_streamed_rows_meet_the_same_objections():
    found, table, options = drawn("opposite_drifts")
    streamed = gate.diagnosis(pd.DataFrame(table), options | {"stream": True})
    pd.testing.assert_frame_equal(streamed.objections, found.objections, rtol=1e-9)


def test_repeated_rows_count_once_if_they_are_clusters():
    table = pd.DataFrame({"y": np.arange(100) < 19, "p": 0.1, "id": range(100)})
    repeated = pd.concat([table] * 50)
    reasons = [
        diagnosis(repeated, margin=0.02, cluster=by).objections.reason.tolist()
        for by in (False, "id")
    ]
    assert reasons == [["miscalibrated", "scores"], ["miscalibrated"]]


def test_the_report_lists_each_part_and_the_folder_the_objections(tmp_path):
    cb.save_results(diagnosis(BOOK, trials="n", relative_margin=0.25), tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    listed = page.split("Each part against its margin")[1].split("</table>")[0]
    assert [listed.count(f">{result}<") for result in ("beyond", "within")] == [1, 2]
    assert pd.read_csv(tmp_path / "objections.csv").part.tolist() == ["A"]


@pytest.mark.simulation
@pytest.mark.parametrize("fault", gate.FAULTS)
def test_each_fault_fails_the_gate(fault):
    is_recent = fault in ("last_month", "last_quarter", "opposite_drifts")
    assert gate.rate(gate.fails, fault, sets=200) >= (0.75 if is_recent else 0.95)


@pytest.mark.simulation
@pytest.mark.parametrize("edge", gate.EDGES)
@pytest.mark.parametrize("design", gate.DESIGNS)
def test_a_model_within_its_margin_seldom_meets_an_objection_to_a_part(design, edge):
    for work in (gate.objects_to_a_part, gate.objects_to_the_scores):
        assert gate.rate(work, design, edge, sets=200) <= 0.05


@pytest.mark.simulation
@pytest.mark.parametrize("case", gate.YEARS)
def test_years_that_vary_by_chance_seldom_meet_an_objection(case):
    assert gate.rate(gate.objects_to_a_year, *case, sets=400) <= 0.05


@pytest.mark.simulation
@pytest.mark.parametrize("factor", [2.001, 0.666])
def test_a_model_just_beyond_the_default_share_seldom_passes(factor):
    assert gate.rate(gate.passes_at_the_margin, factor, sets=1000) <= 0.05 + 2 * 0.007


def years_with_a_defaulted_grade(last):
    """Beside 3,000 in default, the rate of 2% is `last` per cent in the last of five years."""
    rows = []
    for year, rate in zip(range(2020, 2025), [2, 2, 2, 2, last], strict=True):
        rows += [(year, 0.01, 30_000, 150 * rate), (year, 0.03, 30_000, 450 * rate)]
        rows += [(year, 1, 3000, 3000)]
    return pd.DataFrame(rows, columns=["year", "p", "n", "y"])


@pytest.mark.slow
@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("role", "reasons"),
    [("date", {"latest", "drift"}), ("feature", {"segment"}), ("group", {"group"})],
)
def test_a_defaulted_grade_hides_no_bad_year(role, reasons, stream):
    given = {role: "year", "trials": "n", "margin": 0.02, "relative_margin": 0.25, "stream": stream}
    assert diagnosis(years_with_a_defaulted_grade(2), **given).passed
    objections = diagnosis(years_with_a_defaulted_grade(3), **given).objections
    assert set(objections.reason) == reasons
    figures = objections.loc[0, ["rows", "expected", "observed"]]
    assert figures.tolist() == pytest.approx([60_000, 0.02, 0.03])


def test_nor_does_it_hide_the_highest_of_continuous_scores():
    p = np.append(np.linspace(0.001, 0.1, 3000), 1)
    y = np.append(np.rint(1000 * p[:-1] * np.where(p[:-1] > 0.095, 1.5, 1)), 200_000)
    table = {"p": p, "y": y, "n": [1000] * 3000 + [200_000]}
    objections = diagnosis(table, trials="n", relative_margin=0.25).objections
    assert objections.reason.tolist() == ["scores"]
    assert objections.expected[0] == pytest.approx(0.0975, abs=0.003)


def test_a_period_may_hold_only_the_defaulted():
    table = years_with_a_defaulted_grade(2)
    table = table[(table.p == 1) | table.year.between(2021, 2023)]
    for role in ("date", "feature"):
        assert diagnosis(table, trials="n", relative_margin=0.25, **{role: "year"}).passed


@pytest.mark.parametrize("values", [3, 3000])
@pytest.mark.parametrize(("cured", "passed"), [(30, True), (150, False)])
def test_the_defaulted_may_be_cured_as_far_as_the_widest_margin(values, cured, passed):
    p, n = np.linspace(0.01, 0.1, values), 3_000_000 // values
    table = {"p": [*p, 1], "y": [*np.rint(n * p), 3000 - cured], "n": [n] * values + [3000]}
    assert diagnosis(table, trials="n", margin=0.02, relative_margin=0.25).passed is passed


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("cured", [0, 90])
def test_a_low_default_book_is_judged_as_without_its_defaulted_grade(cured, stream):
    book = {"p": [0.0005, 0.002, 0.01], "n": [300_000, 150_000, 20_000], "y": [160, 290, 205]}
    given = {"trials": "n", "margin": 0.02, "relative_margin": 0.25, "stream": stream}
    given["metrics"] = ["calibration_intercept", "calibration_slope"]
    alone = diagnosis(book, **given)
    grade = {"p": 1, "n": 9000, "y": 9000 - cured}
    found = diagnosis({name: [*book[name], grade[name]] for name in book}, **given)
    assert found.passed
    figures = ["p_value", "smallest_margin", "margin"]
    assert_allclose(found.tests[figures], alone.tests[figures])
    for name in given["metrics"]:
        ours, theirs = (own.metrics.set_index("metric").loc[name] for own in (found, alone))
        assert ours.value == pytest.approx(theirs.value)
        assert ours.standard_error == pytest.approx(theirs.standard_error, rel=1e-4)


@pytest.mark.parametrize("weight", [None, "w"])
def test_nor_do_cures_set_the_groups_slopes_apart(weight):
    rows = [
        [region, p, n, round(n * p) + shift]
        for region, shift in zip("abcd", (-9, 0, 4, 8), strict=True)
        for p, n in ((0.005, 20_000), (0.02, 9000), (0.1, 2000))
    ]
    grades = [[region, 1, 600, 600 - 12 * k] for k, region in enumerate("abcd")]
    given = {"trials": "n", "group": "region", "sampling_weight": weight}
    given["metrics"] = ["calibration_intercept", "calibration_slope"]
    found, alone = (
        diagnosis(
            pd.DataFrame(own, columns=["region", "p", "n", "y"]).assign(w=2.5), **given
        ).heterogeneity.select_dtypes("number")
        for own in (rows + grades, rows)
    )
    assert len(found) == 2
    assert_allclose(found, alone, atol=1e-6)
    assert found.p_value.min() > 0.05


def test_scores_of_1_that_are_often_wrong_count_in_the_gap_and_the_slope():
    table = {"p": [0.02, 0.1, 1], "n": [40_000, 40_000, 8000], "y": [800, 4000, 5600]}
    found = diagnosis(table, trials="n", margin=0.02)
    assert found.tests.verdict[0] == "miscalibrated"
    assert found.tests.smallest_margin[0] > 2400 / 88_000
    assert found.metrics.set_index("metric").upper["calibration_slope"] < 0.5


@pytest.mark.parametrize(("near", "rate"), [(30, 1227 / 60_030), (3000, 6900 / 66_000)])
def test_a_few_loans_near_default_do_not_make_the_defaulted_count(near, rate):
    table = {"p": [0.02, 0.91, 1], "n": [60_000, near, 3000], "y": [1200, 0.9 * near, 3000]}
    found = diagnosis(table, trials="n", relative_margin=0.25)
    assert found.tests.margin[0] == pytest.approx(0.25 * rate)


@pytest.mark.parametrize("role", ["group", "feature"])
@pytest.mark.parametrize(("events", "passed"), [(20, True), (100, False)])
def test_a_grade_that_is_rounded_to_0_may_be_a_group_or_a_segment(role, events, passed):
    table = {"g": [*"ABC"], "p": [0, 0.0125, 0.04], "n": [500_000] * 3}
    table["y"] = [events, 6250, 20_000]
    assert diagnosis(table, trials="n", margin=0.01, **{role: "g"}).passed is passed
