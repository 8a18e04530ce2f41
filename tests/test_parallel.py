import os
import signal
import threading

import joblib
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

import calibridge as cb
from calibridge._parallel import gather


@pytest.mark.slow
def test_a_late_dask_worker_with_one_thread_does_the_work(caplog):
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            host="127.0.0.1", n_workers=0, threads_per_worker=1, dashboard_address=None
        ) as cluster,
        Client(cluster) as client,
        joblib.parallel_config(backend="dask", wait_for_workers_timeout=0.01),
    ):
        threading.Timer(0.5, cluster.scale, [1]).start()
        used = gather(os.getpid, [()] * 3, n_jobs=-1, progress=None, label="")
        assert used == [*client.run(os.getpid).values()] * 3
    assert "Waiting for the Dask cluster's first worker" in caplog.text


@pytest.mark.slow
def test_workers_leave_an_interrupt_to_the_caller():
    def handlers(n_jobs):
        tasks = [(signal.SIGINT,)] * 4
        return set(gather(signal.getsignal, tasks, n_jobs=n_jobs, progress=None, label=""))

    own = signal.getsignal(signal.SIGINT)
    assert handlers(2) == {signal.SIG_IGN}
    assert handlers(1) == {own}


def both_studies(table, n_jobs):
    contest = cb.run_contest(
        table, outcome="y", estimators=["logreg", "hist_gbdt"], cost_ratio=2, seeds=2, n_jobs=n_jobs
    )
    return contest.costs, cb.simulate(replications=4, gamma=3, n_jobs=n_jobs).metrics


@pytest.mark.slow
def test_any_number_of_workers_and_dask_agree(table):
    from distributed import Client, LocalCluster

    with threadpool_limits(2):  # as users have it, though the tests have one thread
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
