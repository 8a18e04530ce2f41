"""Workers, clusters and interruptions change no result."""

import os
import signal
import subprocess
import sys
import time

import joblib
import pandas as pd
import pytest

import calibridge as cb

pytestmark = pytest.mark.slow


def both_studies(table, n_jobs):
    contest = cb.run_contest(
        table, outcome="y", estimators=["logreg", "hist_gbdt"], seeds=2, n_jobs=n_jobs
    )
    return contest.costs, cb.simulate(replications=4, gamma=3, n_jobs=n_jobs).metrics


def test_any_number_of_workers_and_dask_agree(table):
    from distributed import Client, LocalCluster

    expected, found = both_studies(table, 1), [both_studies(table, 2)]
    with (
        LocalCluster(
            host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address=None
        ) as cluster,
        Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        found.append(both_studies(table, -1))
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) >= 40
    for frames in found:
        for frame, same in zip(frames, expected, strict=True):
            pd.testing.assert_frame_equal(frame, same, check_exact=True)


def test_a_killed_run_resumes(table, run, tmp_path):
    table.to_csv("table.csv", index=False)
    line = "contest table.csv --outcome y --estimator random_forest --seeds 4 --jobs 2 --out"
    command = [sys.executable, "-m", "calibridge", *line.split(), "killed"]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and len(list(tmp_path.glob("killed/scores/*.npz"))) < 20:
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)
    kept = {path: path.stat().st_mtime_ns for path in tmp_path.glob("killed/scores/*.npz")}
    assert 20 <= len(kept) < 40
    run(line, "killed")
    run(line, "whole")
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    assert (tmp_path / "killed/costs.csv").read_bytes() == (
        tmp_path / "whole/costs.csv"
    ).read_bytes()
