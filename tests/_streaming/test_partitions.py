import os
import threading
import time
import warnings

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import calibridge as cb
from calibridge._cli import main
from tests.helpers.streaming import ASKED, rows

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")


def assert_same(first, second):
    for name, frame in first.frames().items():
        pd.testing.assert_frame_equal(frame, second.frames()[name], rtol=1e-7, atol=1e-10)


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


@pytest.mark.slow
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
