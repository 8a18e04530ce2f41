"""A folder holds one run, outputs are checked first, and an interrupted run leaves nothing."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import joblib
import psutil
import pytest
from matplotlib.figure import Figure

import calibridge as cb
from calibridge._cli import console
from calibridge._parallel import gather

RELEASE = Path(__file__).parent / "release/4fd02fd"
PROGRAM = [sys.executable, "-m", "calibridge"]
METRICS = "metrics t.csv --outcome y --score good"
CONTEST = "contest t.csv --outcome y --score good --seeds 3 --cost-ratio 2 --size 100"
DIAGNOSIS = {"settings.json", "report.html"} | {
    f"{name}.csv" for name in ("metrics", "differences", "tests", "curves", "net_benefit")
}


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in Path(folder).iterdir()}


@pytest.fixture
def files(run, table):
    table.to_csv("t.csv", index=False)
    cb.save_rule(cb.fit_rule(table, outcome="y", score="good", cost_fp=1, cost_fn=2), "r.json")


@pytest.fixture
def found(table, monkeypatch):
    monkeypatch.setattr("calibridge._report.page.report_page", lambda result: str(result))
    return cb.diagnose(table, outcome="y", score="good")


def test_a_run_of_another_kind_replaces_all_but_the_users_files_and_the_cache(run, files, found):
    run(f"{CONTEST} --out o")
    assert "rule.json" in contents("o")
    Path("o/scores").mkdir()
    for name in ("scores/a.npz", "auc.csv", "calibrators.csv"):
        Path("o", name).write_text("mine")
    run(f"{METRICS} --out o")
    assert set(contents("o")) == DIAGNOSIS | {"scores", "auc.csv", "calibrators.csv"}
    assert Path("o/scores/a.npz").read_text() == Path("o/calibrators.csv").read_text() == "mine"


@pytest.mark.parametrize("kind", ["contest", "diagnosis"])
def test_the_releases_folders_are_replaced_whole(kind, found, tmp_path):
    folder = shutil.copytree(RELEASE / kind, tmp_path / "o")
    (folder / "coefficients.csv").write_text("mine")
    cb.save_results(found, folder)
    assert set(contents(folder)) == DIAGNOSIS | {"coefficients.csv"}


def test_the_users_rule_in_a_releases_folder_stays(files, found):
    shutil.copytree(RELEASE / "contest", "o")
    shutil.copy("r.json", "o/rule.json")
    with pytest.warns(cb.CalibrationWarning, match="not this run's rule"):
        cb.save_results(found, "o")
    assert contents("o")["rule.json"] == Path("r.json").read_bytes()


@pytest.mark.parametrize("failure", [OSError(28, "No space left"), KeyboardInterrupt()])
@pytest.mark.parametrize("step", [0, 4, 9, 12, 15])
def test_a_failure_at_any_step_leaves_the_earlier_run(step, failure, found, tmp_path, monkeypatch):
    folder = shutil.copytree(RELEASE / "contest", tmp_path / "o")
    before, replace, steps = contents(folder), Path.replace, iter(range(99))

    def failing(source, target):
        if next(steps) == step:
            raise failure
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(type(failure)):
        cb.save_results(found, folder)
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["metrics.csv", "settings.json", "report.html"])
def test_a_users_file_with_one_of_our_names_is_not_replaced(name, run, found):
    Path("o").mkdir()
    Path("o", name).write_text("{}")
    assert f"would replace {name} in o" in run(f"{METRICS} --out o", status=2).stderr
    with pytest.raises(cb.InputError, match="would replace"):
        cb.save_results(found, "o")
    assert contents("o") == {name: b"{}"}


def test_an_edited_table_is_kept(found, tmp_path):
    cb.save_results(found, tmp_path)
    before = contents(tmp_path)
    (tmp_path / "tests.csv").write_text("mine")
    with pytest.warns(cb.CalibrationWarning, match="kept as tests.edited-1.csv"):
        cb.save_results(found, tmp_path)
    assert contents(tmp_path) == before | {"tests.edited-1.csv": b"mine"}


def test_a_record_cannot_reach_outside_its_folder(files, found):
    Path("o").mkdir()
    record = {"format": "calibridge-results", "files": {"../t.csv": None}}
    Path("o/settings.json").write_text(json.dumps(record))
    cb.save_results(found, "o")
    assert Path("t.csv").exists()


def test_an_earlier_runs_table_is_not_removed_while_it_is_the_input(run):
    shutil.copytree(RELEASE / "contest", "o")
    line = "metrics o/costs.csv --outcome y --score p --out o"
    assert "also an input" in run(line, status=2).stderr


@pytest.mark.parametrize("out", ["file/below/new", "new/" + "x" * 300], ids=["in a file", "long"])
@pytest.mark.parametrize(
    "line",
    [
        f"{METRICS} --out",
        f"{METRICS} --report",
        f"{CONTEST} --out",
        "simulate --replications 0 --out",
        "validate t.csv --report",
        "fit t.csv --outcome y --score p --out",
        "apply r.json t.csv --out",
        "export r.json --out",
    ],
)
def test_outputs_are_checked_before_the_inputs_are_opened(line, out, run):
    Path("file").touch()
    assert f"Cannot write {out}: " in run(line, out, status=2).stderr
    assert set(contents(".")) == {"file"}


def test_a_log_gets_whole_lines_and_no_bar(run, files, found, monkeypatch):
    monkeypatch.setattr(console, "_SECONDS_BETWEEN_LOG_LINES", 0)
    log = run(f"{CONTEST} --out o").output
    assert "Rules: 3 of 3 done.\n" in log
    assert "\r" not in log
    assert "%|" not in log
    assert log.endswith("\n")


def test_slow_splitting_shows_progress(table, monkeypatch):
    def stop(items, total, desc):
        raise LookupError(f"{desc} {total}")

    monkeypatch.setattr("calibridge._contest.splits._ROWS_WORTH_PROGRESS", 1800)
    for seeds, first in [(2, "Rules 2"), (3, "Splits 3")]:
        with pytest.raises(LookupError, match=first):
            cb.run_contest(table, outcome="y", score="good", seeds=seeds, progress=stop)


def test_a_name_that_the_console_lacks(run, table):
    table.rename(columns={"good": "Łódź"}).to_csv("t.csv", index=False)
    line = [*PROGRAM, "metrics", "t.csv", "--outcome", "y", "--score", "Łódź", "--out", "o"]
    shown = subprocess.check_output(line, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "\\u0141ód\\u017a" in shown.decode("cp1252")
    assert "Łódź" in Path("o/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("line", ["--help", "apply r.json t.csv"])
def test_a_broken_pipe(line, files):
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
def test_a_signal_ends_the_workers(send, number, files):
    line = "contest t.csv --outcome y --estimator random_forest --seeds 50 --jobs 2 --out o"

    def is_busy():
        return len(list(Path().glob("o/scores/*.npz"))) > 3

    assert len(interrupt(line, is_busy, getattr(os, send), number)) >= 2
    assert set(contents("o")) == {"scores"}


def test_a_signal_leaves_no_partial_table(files):
    Path("big.csv").write_text("good\n" + "0.25\n" * 3_000_000)
    line = "apply r.json big.csv --out new.csv"
    interrupt(line, lambda: any(Path().glob(".*.partial")), os.kill, signal.SIGTERM)
    assert not Path("new.csv").exists()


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


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_a_grouped_rules_plot_names_its_groups(table):
    def legend(rows, group):
        rule = cb.fit_rule(rows, outcome="y", score="good", cost_fp=1, cost_fn=2, group=group)
        return rule.plot(ax=Figure().subplots()).get_legend()

    assert legend(table, None) is None
    assert [text.get_text() for text in legend(table, "site").get_texts()] == ["EU", "NA"]
    assert legend(table.assign(g=table.index % 17), "g").get_texts()[-1].get_text() == "3 others"
