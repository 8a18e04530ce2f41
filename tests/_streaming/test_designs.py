"""Streamed results against those in memory, which other tests hold to R and to arithmetic."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

import calibridge as cb
from calibridge._rows.merging import two_weights
from calibridge._streaming.value_counts import ValueCounts
from tests.helpers.streaming import ASKED

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
FEATURES = ["age", "x", "shop", "opened", "key"]
CLASSES = {"outcome": "pet", "score": [*"abc"], "classes": [*"abc"]}
DESIGNS = {
    "plain": {},
    "counts": {"weight": "cases", "cluster": False},
    "sampled": {"sampling_weight": "drawn"},
    "downsampled": {"sampling_weight": "kept"},
    "fractions": {"weight": "drawn"},
    "shares": {"weight": "share"},
    "amounts": {"weight": "dollars"},
    "counts, sampled": {"weight": "cases", "sampling_weight": "drawn", "cluster": False},
    "fractions, sampled": {"weight": "drawn", "sampling_weight": "kept"},
    "trials, sampled": {"trials": "cases", "sampling_weight": "drawn", "where": {"cases": [1, 3]}},
}


def table(rows=12_000, seed=0):
    draw = np.random.default_rng(seed)
    z, day = draw.normal(-1.5, 1, rows), pd.to_timedelta(draw.integers(180, size=rows), "D")
    found = pd.DataFrame({"p": expit(z), "age": draw.integers(18, 80, rows), "key": range(rows)})
    found["x"] = draw.normal(size=rows) * draw.choice([1] * 9 + [np.nan], rows)
    found["shop"] = draw.choice(["01", "2", "west", None], rows)
    found["day"], found["opened"] = (pd.Timestamp(2024, 1, 1) + of for of in (day, day[::-1]))
    found["y"] = (draw.random(rows) < expit(z + 0.3 + (found.age > 70))).astype(int)
    found["g"], found["cases"] = draw.choice(["n", "s"], rows), draw.integers(4, size=rows)
    found["drawn"], found["kept"] = draw.lognormal(0.3, 0.6, rows), np.where(found.y, 1, 1.3)
    found["share"], found["dollars"] = found.drawn / rows, (100 * found.drawn).round()
    found["loss"], found["fee"] = draw.lognormal(1.2, 0.7, rows), draw.uniform(0.5, 2, rows)
    logits = draw.normal(size=(rows, 3))
    found[[*"abc"]] = softmax(1.3 * logits, axis=1)
    return found.assign(pet=np.array([*"abc"])[(logits + draw.gumbel(size=(rows, 3))).argmax(1)])


TABLE = table()


def both(**options):
    return [cb.diagnose(TABLE, **ASKED | options, stream=stream) for stream in (True, False)]


def assert_near(streamed, whole, keys, columns, **tolerance):
    streamed, whole = (of.set_index(keys)[columns] for of in (streamed, whole))
    assert_allclose(streamed, whole.loc[streamed.index], err_msg=str(columns), **tolerance)


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
@pytest.mark.slow
def test_every_table_is_that_of_the_rows(design):
    asked = {"group": "g", "date": "day", "margin": 0.03, "feature": FEATURES}
    asked |= {"cost_fp": "fee", "cost_fn": "loss", "cost_tp": -0.2, "max_regret": 0.01}
    streamed, whole = both(**design, **asked)
    assert streamed.settings == whole.settings.__class__(
        **vars(whole.settings)
        | {"stream": True, "event_rate": pytest.approx(whole.settings.event_rate)}
    )
    exact, keys = streamed.metrics[~streamed.metrics.pooled], ["group", "metric"]
    assert_near(exact, whole.metrics, keys, ["value"], rtol=1e-9)
    assert_near(streamed.metrics, whole.metrics, keys, ["standard_error"], rtol=5e-3)
    assert_near(streamed.tests, whole.tests, "group", ["rows", "events"], rtol=1e-9)
    assert_near(streamed.tests, whole.tests, "group", ["gap_lower", "smallest_margin"], atol=2e-3)
    counts, limits = ["rows", "events", "observed_expected"], ["lower", "upper"]
    assert_near(streamed.periods, whole.periods, "period", counts, rtol=1e-9)
    assert_near(streamed.periods, whole.periods, "period", limits, rtol=5e-3)
    assert_near(streamed.regret, whole.regret, "group", ["cost", "never", "always"], rtol=1e-9)
    savings = ["regret", "lower", "upper", "recalibrating", "recalibrating_upper"]
    assert_near(streamed.regret, whole.regret, "group", savings, atol=0.003 * whole.regret.cost[0])
    ours, theirs = (of.features.iloc[0] for of in (streamed, whole))
    assert (ours.segment, ours.rows) == (theirs.segment, pytest.approx(theirs.rows))
    rates = ["observed", "expected", "lower", "upper", "recalibrated"]
    assert_allclose(ours[rates].to_numpy(float), theirs[rates].to_numpy(float), atol=2e-3)
    deviates = (of.features.assign(log_p=np.log(of.features.p_value)) for of in (streamed, whole))
    assert_near(*deviates, "feature", ["log_p"], atol=np.log(2), rtol=0.02)
    assert sorted(streamed.objections.reason) == sorted(whole.objections.reason)
    assert_near(
        *(of._drawn["regret_parts"].drop_duplicates("part") for of in (streamed, whole)),
        "part",
        ["upper"],
        atol=0.02,
    )


@pytest.mark.slow
@pytest.mark.parametrize(("groups", "near"), [(31, 0.005), (32, 0.04)])
def test_the_limits_of_many_groups_regret_are_within_the_stated_error(groups, near):
    rows, asked = TABLE.assign(g=TABLE.key % groups), {"cost_fp": "fee", "cost_fn": "loss"}
    asked |= ASKED | {"group": "g", "date": "day", "period": "quarter", "max_regret": 0.1}
    streamed, whole = (cb.diagnose(rows, **asked, metrics="brier", stream=s) for s in (True, False))
    assert streamed.regret.upper.mean() == pytest.approx(whole.regret.upper.mean(), rel=near)


@pytest.mark.parametrize("design", ["plain", "counts", "sampled", "fractions"])
@pytest.mark.slow
def test_classes_are_those_of_the_rows(design):
    streamed, whole = both(**CLASSES, **DESIGNS[design], group="g", feature="age", margin=0.05)
    of_model, keys = streamed.metrics.query("label == '(all)'"), ["group", "label", "metric"]
    assert not of_model.pooled.any()
    assert_near(of_model, whole.metrics, keys, ["value"], rtol=1e-9)
    assert_near(of_model, whole.metrics, keys, ["lower", "upper", "standard_error"], rtol=1e-3)
    assert_near(streamed.metrics, whole.metrics, keys, ["value"], atol=1e-3)
    assert streamed.tests.verdict.tolist() == whole.tests.verdict.tolist()
    assert "streamed" in str(streamed)


@pytest.mark.parametrize("design", ["sampled", "fractions", "shares", "counts, sampled"])
def test_a_rule_is_that_of_the_rows(design):
    given = ASKED | DESIGNS[design] | {"min_recall": 0.8, "group": "g", "where": {"shop": "west"}}
    streamed, whole = (cb.fit_rule(TABLE, **given, stream=stream) for stream in (True, False))
    assert_allclose(*(of.predict(TABLE.p, group=TABLE.g) for of in (streamed, whole)), atol=1e-3)
    assert streamed.raw_threshold == pytest.approx(whole.raw_threshold, rel=0.02)
    assert streamed.frames()["parts"].rows.tolist() == whole.frames()["parts"].rows.tolist()


@pytest.mark.parametrize("ending", ["csv", "parquet"])
@pytest.mark.parametrize("task", [{"cost_fp": 1, "cost_fn": "loss", "max_regret": 0.1}, CLASSES])
@pytest.mark.slow
def test_the_division_among_files_plays_no_part(ending, task, tmp_path, small_parts):
    given = ASKED | task | {"sampling_weight": "drawn", "feature": FEATURES, "date": "day"}
    given |= {"where": {"g": "n"}, "stream": True}
    rows = TABLE[:6000].sort_values(["shop", "age"])
    if ending == "csv":
        rows.to_csv(path := tmp_path / "rows.csv", index=False)
    else:
        (path := tmp_path / "parts").mkdir()
        for i, start in enumerate(range(0, len(rows), 700)):
            rows[start : start + 700].to_parquet(path / f"{i}.parquet", index=False)
    divided, whole = (cb.diagnose(of, **given).frames() for of in (path, TABLE[:6000]))
    for name, expected in whole.items():
        pd.testing.assert_frame_equal(divided[name], expected, rtol=1e-6, atol=1e-9, obj=name)


def test_two_weights_keep_the_cases_and_both_sums():
    cells = [
        np.array(own, float) for own in ([3], [2, 2], [1, 9], [1] * 6 + [50] * 3, range(1, 99))
    ]
    moments = [
        [of(own) for own in cells] for of in (sum, len, lambda w: w @ w, lambda w: np.log(w).sum())
    ]
    source, cases, each = two_weights(*np.array(moments))
    for power, expected in zip((1, 0, 2), moments, strict=False):
        assert_allclose(np.bincount(source, cases * each**power), expected)
    assert_allclose([cases[source == 3], each[source == 3]], [[6, 3], [1, 50]])
    assert (cases % 1 == 0).all()


def test_many_values_are_counted_alike_in_any_division():
    values = pd.Series(1e6 + np.random.default_rng(0).normal(size=200_000))
    whole, joined = ValueCounts.of(values, None), ValueCounts()
    for part in np.array_split(np.sort(values), 7):
        joined.add(ValueCounts.of(pd.Series(part), None))
    assert_allclose([joined.numbers, *joined.counts], [whole.numbers, *whole.counts], rtol=0)
    median = whole.numbers[whole.counts[0].cumsum().searchsorted(100_000)]
    assert median == pytest.approx(values.median(), abs=1e-3)


def test_repeated_rows_are_refused_wherever_the_copies_lie(small_parts):
    stacked = pd.concat([table(10_000)[["y", "p"]]] * 4, ignore_index=True)
    with pytest.raises(cb.InputError, match=r"same score share their outcome.*table whole"):
        cb.diagnose(stacked, **ASKED, stream=True)
    assert cb.diagnose(stacked, **ASKED, stream=True, cluster=False).tests.rows[0] == 40_000


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (
            {"loss": TABLE.y * 5},
            {"cost_fp": 1, "cost_fn": "loss"},
            "'loss' is 0 in every row without",
        ),
        ({"loss": -1}, {"cost_fp": 1, "cost_fn": "loss"}, "'loss' has 12,000 values below 0"),
        ({}, {"feature": "y"}, "tells the outcome"),
        ({"pet": "owl"}, CLASSES, "none of the classes, such as 'owl'"),
        ({"a": 0}, CLASSES, "sum to 1"),
    ],
)
def test_faults_are_named(change, options, cause):
    with pytest.raises(cb.InputError, match=cause):
        cb.diagnose(TABLE.assign(**change), **ASKED | options, stream=True)
