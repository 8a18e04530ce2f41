import os
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from tests.helpers.contests import run


class Counting(GaussianNB):
    fits = 0

    def fit(self, X, y):
        Counting.fits += 1
        return super().fit(X, y)


def test_kept_scores_are_used_only_when_whole_and_current(table, tmp_path):
    def fits(rows=table, model=None, **options):
        Counting.fits = 0
        result = run(rows, estimators=[model or Counting()], cache=tmp_path, size=100, **options)
        return Counting.fits, result.costs

    count, costs = fits()
    assert count == 3
    assert fits(cost_ratio=9, calibrators="beta_chapter")[0] == 0
    cut, flipped, _ = sorted(tmp_path.iterdir())
    cut.write_bytes(cut.read_bytes()[:500])
    flipped.write_bytes(flipped.read_bytes()[:900] + b"12345678" + flipped.read_bytes()[908:])
    count, again = fits()
    assert count == 2
    pd.testing.assert_frame_equal(again, costs)
    assert fits(seeds=4)[0] == 1
    assert fits(model=Counting(var_smoothing=0.1))[0] == 3
    assert fits(table.assign(w=table.w.where(table.index != 5, 9)))[0] == 3


@pytest.mark.slow
def test_a_killed_run_resumes(table, run, tmp_path):
    table.to_csv("table.csv", index=False)
    line = "contest table.csv --outcome y --cost-ratio 2 --estimator random_forest --seeds 2"
    line += " --jobs 2 --out"
    command = [sys.executable, "-m", "calibridge", *line.split(), "killed"]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and len(list(tmp_path.glob("killed/scores/*.npz"))) < 8:
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)
    kept = {path: path.stat().st_mtime_ns for path in tmp_path.glob("killed/scores/*.npz")}
    assert 8 <= len(kept) < 20
    run(line, "killed")
    run(line, "whole")
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    assert (tmp_path / "killed/costs.csv").read_bytes() == (
        tmp_path / "whole/costs.csv"
    ).read_bytes()
