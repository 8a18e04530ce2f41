import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from calibridge._cli.signals import usual_statuses
from tests.helpers.runs import PROGRAM, contents


@pytest.mark.parametrize("line", ["--help", "apply r.json t.csv"])
def test_a_broken_pipe(line, input_files):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*PROGRAM, *line.split()], stdout=writer, stderr=subprocess.PIPE, check=False
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def interrupt(line, is_busy, send, number):
    """Signals the command once it is busy, and checks that all of it ends."""
    Path("tmp").mkdir()
    with subprocess.Popen(
        [*PROGRAM, *line.split()],
        env=os.environ | {"TMPDIR": str(Path("tmp").resolve())},
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while not is_busy():
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.005)
            children = psutil.Process(process.pid).children(recursive=True)
            send(process.pid, number)
            log = process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert process.returncode == 128 + number, log
    assert not log
    alive = psutil.wait_procs(children, timeout=0.5)[1]
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in alive)
    assert not [*Path().rglob("*.partial"), *Path("tmp").iterdir()]
    return children


@pytest.mark.slow
@pytest.mark.parametrize(("send", "number"), [("kill", signal.SIGTERM), ("killpg", signal.SIGINT)])
def test_a_signal_ends_the_workers(send, number, input_files):
    line = "contest t.csv --outcome y --cost-ratio 2 --estimator random_forest --seeds 50 --jobs 2"
    line += " --out o"

    def is_busy():
        return len(list(Path().glob("o/scores/*.npz"))) > 3

    assert len(interrupt(line, is_busy, getattr(os, send), number)) >= 2
    assert set(contents("o")) == {"scores"}


@pytest.mark.slow
def test_a_signal_leaves_no_partial_table(input_files):
    Path("big.csv").write_text("good\n" + "0.25\n" * 3_000_000)
    line = "apply r.json big.csv --out new.csv"
    interrupt(line, lambda: any(Path().glob(".*.partial")), os.kill, signal.SIGTERM)
    assert not Path("new.csv").exists()


@pytest.mark.r
def test_a_signal_ends_r(run, table):
    table.to_csv("t.csv", index=False)
    Path("slow.R").write_text('file.create("started"); Sys.sleep(100)\n')
    line = "validate t.csv --outcome y --score good --r-source slow.R --pair 1 auc"
    assert interrupt(line, Path("started").exists, os.kill, signal.SIGTERM)


def test_a_closed_pipe_on_windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(SystemExit, match="141"), usual_statuses():
        raise OSError(errno.EINVAL, "Invalid argument")
    with pytest.raises(OSError, match="Invalid"), usual_statuses():
        raise OSError(errno.EINVAL, "Invalid argument", "a?b.csv")
