"""A streamed table gives what the whole table gives, however it is cut into parts."""

import os
import re
import threading
import time
import warnings

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import expit, logit

import calibridge as cb
from calibridge._cli import main
from calibridge._streaming import partitions, tally

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
ASKED = {"outcome": "y", "score": "p"}
#: As docs/large-tables.md states them.
BOUNDS = {
    **dict.fromkeys(["auc", "calibration_intercept", "calibration_slope"], 1e-3),
    **dict.fromkeys(["ici", "e50", "e90"], 1e-3),
    "spiegelhalter_z": 0.02,
}


def rows(n=20_000, shape=(2, 3), shift=0.2, seed=0):
    generator = np.random.default_rng(seed)
    p = generator.beta(*shape, n)
    return pd.DataFrame(
        {
            "y": (generator.random(n) < expit(logit(p) + shift)).astype(int),
            "p": p,
            "q": p.round(1).astype(np.float32),
            "g": generator.choice(["10", "9", "north"], n),
            "w": generator.integers(0, 4, n),
        }
    )


@pytest.fixture
def small_parts(monkeypatch):
    for module in (tally, partitions):
        monkeypatch.setattr(module, "BATCH_ROWS", 1500)
    monkeypatch.setattr(partitions, "_TASK_ROWS", 3000)


def assert_same(first, second):
    for name, frame in first.frames().items():
        pd.testing.assert_frame_equal(frame, second.frames()[name], rtol=1e-7, atol=1e-10)


@pytest.mark.parametrize(
    ("shape", "weight"), [((2, 3), None), ((0.5, 20), None), ((0.4, 0.4), "w")]
)
def test_sums_are_exact_and_the_rest_within_their_bounds(shape, weight, small_parts):
    table, asked = rows(shape=shape), {"score": ["p", "q"], "group": "g", "weight": weight}
    whole = cb.diagnose(table, outcome="y", **asked)
    streamed = cb.diagnose(table, outcome="y", **asked, stream=True)
    both = streamed.metrics.merge(whole.metrics, on=["score", "group", "metric"])
    assert len(both) == 2 * 4 * 16
    assert set(both.metric[both.pooled]) == {*BOUNDS, "miscalibration", "discrimination"}
    for row in both.itertuples():
        own = table if row.group == "(all)" else table[table.g == row.group]
        cells = np.floor(256 * logit(own.p))
        fullest = (own.w if weight else own.p * 0 + 1).groupby(cells).sum().agg(["max", "sum"])
        bounds = dict.fromkeys(
            ["miscalibration", "discrimination"], fullest["max"] / fullest["sum"]
        )
        # Tied scores fill cells of their own, so nothing is lost of them.
        bound = (bounds | BOUNDS)[row.metric] if row.pooled and row.score == "p" else 1e-9
        bound = bound if row.pooled else 1e-13
        assert row.value_x == pytest.approx(row.value_y, abs=bound, nan_ok=True), row
    assert np.allclose(both.lower_x, both.lower_y, atol=2e-3, equal_nan=True)
    columns = ["score", "group", "rows", "events"]
    pd.testing.assert_frame_equal(streamed.tests[columns], whole.tests[columns])
    pd.testing.assert_frame_equal(streamed.net_benefit, whole.net_benefit)
    assert "were pooled" in " ".join(str(streamed).split())
    assert "pooled" not in str(whole)


def test_scores_that_miss_an_edge_by_round_off_keep_their_bin():
    p = np.repeat([0.65, 0.7 - 5e-8, np.float32(0.7), 0.7 - 1e-9, 0.75, 0.3 - 1e-9, 0, -0.0, 1], 4)
    table = {"p": p, "y": np.random.default_rng(1).integers(0, 2, len(p))}
    found = cb.diagnose(table, **ASKED, metrics=["ece", "mce", "log_loss"], stream=True)
    whole = cb.diagnose(table, **ASKED, metrics=["ece", "mce", "log_loss"])
    assert list(found.metrics.value) == pytest.approx(list(whole.metrics.value), abs=1e-14)


def test_crowded_scores_are_flagged_with_a_bound_that_holds():
    table = rows().assign(p=lambda t: 0.51 + t.p / 400)
    whole, found = (cb.diagnose(table, **ASKED, metrics="auc", stream=s) for s in (False, True))
    bound = float(re.search(r"off by (0\.\d+)", " ".join(found.notes))[1])
    assert 0.005 < abs(whole.metrics.value[0] - found.metrics.value[0]) < bound
    assert not cb.diagnose(rows(), **ASKED, metrics="auc", stream=True).notes


def test_the_format_and_the_parts_do_not_matter(tmp_path, small_parts):
    table = rows(6000).assign(y=lambda t: t.y.map({0: "none", 1: "relapse"})).sort_values("y")
    table.iloc[:1600, 1] = np.nan
    asked = ASKED | {"group": "g", "pos_label": "relapse", "drop_missing": True, "stream": True}
    table.to_parquet(tmp_path / "one.parquet", row_group_size=700)
    table.to_parquet(tmp_path / "hive", partition_cols=["g"])
    table.to_csv(tmp_path / "rows.csv", index=False, sep=";", decimal=",")
    with (tmp_path / "rows.csv").open("a") as file:
        file.write(";;;;\n")
    shuffled = cb.diagnose(table.sample(frac=1, random_state=0), **asked)
    for name in ("one.parquet", "hive", "rows.csv"):
        found = cb.diagnose(tmp_path / name, **asked)
        assert_same(found, shuffled)
        assert "Dropped 1,600 of 6,000 rows for missing values: 1,600 in 'p'." in found.notes


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("y", 2, r"has 3 values: .* 2 \(2 rows\)"),
        ("p", np.nan, "'p' has 2 missing values in 4,000 rows"),
        ("p", 1.5, r"'p' has 2 values outside \[0, 1\]"),
        ("w", 0.5, "'w' has 2 values with a fraction"),
        ("w", -1, "'w' has 2 values below 0"),
    ],
)
def test_faults_are_counted_over_the_whole_table(column, value, message, small_parts):
    table = rows(4000).astype({"w": float})
    table.loc[[0, 3999], column] = value
    with pytest.raises(cb.InputError, match=message):
        cb.diagnose(table, **ASKED, weight="w", stream=True)


def test_labels_are_judged_over_the_whole_table(small_parts):
    table = {"y": ["no"] * 1500 + [1] * 1500, "p": [0.5] * 3000}
    with pytest.raises(cb.InputError, match=r"labels 'no' \(1,500 rows\), 1 \(1,500 rows\)"):
        cb.diagnose(table, **ASKED, stream=True)
    notes = cb.diagnose(rows(), **ASKED, pos_label=0, stream=True).notes
    assert any("clearly lower" in note for note in notes)


@pytest.mark.parametrize(
    "option", [{"cluster": "g"}, {"sampling_weight": "w"}, {"follow_up": "w", "horizon": 1}]
)
def test_designs_that_need_rows_are_refused(option):
    with pytest.raises(cb.InputError, match=f"{next(iter(option))} .* cannot be streamed"):
        cb.diagnose(rows(50), **ASKED, **option, stream=True)
    with pytest.raises(cb.InputError, match=r"cost_fp \(--cost-fp\) cannot be streamed"):
        cb.fit_rule(rows(50), **ASKED, cost_fp="w", cost_fn=1, stream=True)


def test_models_are_not_paired_and_a_report_is_written(tmp_path):
    found = cb.diagnose(
        rows(3000),
        outcome="y",
        score=["p", "q"],
        n_resamples=50,
        stream=True,
        compare_calibrators=True,
    )
    assert found.differences.lower.isna().all()
    assert set(found.net_benefit.less) == {"act on none", "act on all"}
    cb.write_report(found, tmp_path / "report.html")
    assert "Differences between models have no intervals" in (tmp_path / "report.html").read_text()


@pytest.mark.slow
def test_a_streamed_test_keeps_its_level():
    tests = [
        cb.diagnose(rows(2000, shift=0, seed=s), **ASKED, metrics="brier", stream=True).tests
        for s in range(40)
    ]
    p_values = pd.concat(tests).p_value
    assert (p_values < 0.05).sum() <= 5
    assert 0.36 < p_values.mean() < 0.64


def test_periods_and_alarms_are_those_of_the_rows(small_parts):
    table = pd.concat([rows(6000, shift=0), rows(3000, shift=0.5, seed=1)])
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(9000) * 40, "min")
    for dates in (days.tz_localize("Asia/Tokyo"), days.strftime("%d/%m/%Y %H:%M")):
        asked = {"outcome": "y", "score": ["p", "q"], "date": "day", "weight": "w"}
        whole = cb.diagnose(table.assign(day=dates), **asked).periods
        assert 0 < whole.alarm.mean() < 1
        streamed = cb.diagnose(table.assign(day=dates), **asked, stream=True).periods
        pd.testing.assert_frame_equal(streamed, whole, rtol=2e-3)


@pytest.mark.parametrize("method", ["shrinkage", "platt", "beta"])
def test_a_streamed_rule_is_that_of_the_rows(method, small_parts, tmp_path):
    table, asked = rows(), {"cost_fp": 1, "cost_fn": 3, "method": method, "group": "g"}
    whole = cb.fit_rule(table, **ASKED, **asked, weight="w")
    cb.save_rule(cb.fit_rule(table, **ASKED, **asked, weight="w", stream=True), tmp_path / "r.json")
    streamed = cb.load_rule(tmp_path / "r.json")
    gaps = streamed.predict(table.p, group=table.g) - whole.predict(table.p, group=table.g)
    assert abs(gaps).max() < 2e-3
    basis = ["rows", "events", "lowest_score", "highest_score"]
    assert streamed.frames()["parts"][basis].equals(whole.frames()["parts"][basis])
    assert "pooled" in str(streamed)


@pytest.mark.parametrize("costs", [{}, {"cost_fp": 1, "cost_fn": 1}])
def test_limits_hold_on_the_single_rows(costs):
    table = rows(200_000)
    for recall in np.linspace(0.3, 0.9, 5):
        asked = {"min_recall": recall, "method": "platt", "stream": True}
        acts = cb.fit_rule(table, **ASKED, **asked, **costs).decide(table.p)
        assert recall <= acts[table.y == 1].mean() < (1 if costs else recall + 0.003)


def test_confidence_keeps_its_guarantee():
    kept = []
    for seed in range(150):
        table = rows(1500, shape=(1, 1), shift=0, seed=seed)
        rule = cb.fit_rule(
            table, **ASKED, min_recall=0.8, confidence=0.9, method="none", stream=True
        )
        kept.append(1 - rule.raw_threshold**2 >= 0.8)  # the true recall of uniform scores
    assert 0.85 <= np.mean(kept) < 1


def test_running_out_of_memory_suggests_streaming(monkeypatch):
    def exhausted(*_, **__):
        raise MemoryError

    monkeypatch.setattr(cb, "diagnose", exhausted)
    command = ["metrics", "rows.csv", "--outcome", "y", "--score", "p"]
    assert "With --stream" in CliRunner().invoke(main, command).output
    assert "--stream" not in CliRunner().invoke(main, [*command, "--stream"]).output


def test_a_dask_frame_is_streamed_in_any_partitions():
    frames = pytest.importorskip("dask.dataframe")
    table = rows(5000).sort_values("y", ignore_index=True).assign(row=range(5000))
    expected = cb.diagnose(table[table.index > 700], **ASKED, group="g", stream=True)
    for count in (1, 19):
        frame = frames.from_pandas(table, npartitions=count)
        frame = frame[frame.row > 700]  # which leaves some partitions empty
        assert_same(cb.diagnose(frame, **ASKED, group="g"), expected)
    assert "pooled" in str(cb.fit_rule(frame, **ASKED, cost_fp=1, cost_fn=1))


@pytest.mark.slow
def test_a_cluster_outlives_a_worker(tmp_path):
    distributed = pytest.importorskip("distributed")
    table, folder = rows(120_000), tmp_path / "parts"
    folder.mkdir()
    for part in range(120):
        table[part::120].to_parquet(folder / f"{part}.parquet", index=False)
    command = ["metrics", str(folder), "--outcome", "y", "--score", "p", "--format", "csv"]
    alone = CliRunner().invoke(main, [*command, "--stream"]).stdout
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        warnings.catch_warnings(action="ignore"),
        distributed.LocalCluster(n_workers=2, **local) as cluster,
    ):
        victim, done_by_then = cluster.workers[0].pid, []

        def kill_midway():
            deadline = time.monotonic() + 60
            while cluster.scheduler.n_tasks < 10 and time.monotonic() < deadline:
                time.sleep(0.002)
            os.kill(victim, 9)
            done_by_then.append(cluster.scheduler.n_tasks)

        (killer := threading.Thread(target=kill_midway)).start()
        found = CliRunner().invoke(main, [*command, "--scheduler", cluster.scheduler_address])
        killer.join()
        assert 10 <= done_by_then[0] < 120 <= cluster.scheduler.n_tasks
        table[:50].to_csv(text := tmp_path / "rows.csv")
        options = ["--outcome", "y", "--score", "p", "--scheduler", cluster.scheduler_address]
        options += ["--max-rate", "0.1", "--out", str(tmp_path / "rule.json")]
        before = cluster.scheduler.n_tasks
        assert CliRunner().invoke(main, ["fit", str(folder), *options]).exit_code == 0
        assert cluster.scheduler.n_tasks >= before + 120
        assert "only Parquet" in CliRunner().invoke(main, ["fit", str(text), *options]).output
    assert found.exit_code == 0, found.output
    assert found.stdout == alone
