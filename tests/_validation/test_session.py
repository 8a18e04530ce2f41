import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import calibridge as cb
from calibridge._validation.session import RSession, reference_sources
from tests.helpers.validation import BRIER, TIDY, VALIDATE, source, statuses, validate

pytestmark = [pytest.mark.r, pytest.mark.usefixtures("table_file")]


def test_sources_run_as_under_rscript_and_cannot_mask_the_bridge():
    Path("elsewhere").mkdir()
    first = 'stopifnot(!interactive()); setwd("elsewhere"); list <- as.double <- function(...) 0'
    files = [source(first, "first.R"), source(BRIER)]
    assert validate(r_source=files).passed
    assert validate({"as.double(1)": lambda y, p: 1}, r_source=files).verdict == "failed"


def test_a_profile_gives_the_reference_only_its_library_paths(monkeypatch):
    Path("library").mkdir()
    code = '.libPaths("library"); RNGkind("Wichmann-Hill"); mean <- function(...) 999'
    monkeypatch.setenv("R_PROFILE_USER", str(Path(source(f"{code}\n", "profile.R")).absolute()))
    with RSession(reference_sources(), 30) as session:
        asked = "c(.libPaths()[1], RNGkind()[1], mean(1))"
        found = session.ask("evaluate", asked, {}, 1)["values"]["text"]
    assert found == [str(Path("library").resolve()), "Mersenne-Twister", "1"]
    own = validate({"f()": lambda y, p: 999}, r_source=source("f <- function() mean(1)"))
    assert (own.passed, own.unchecked) == (True, ())


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def test_errors_crashes_and_hangs_become_statuses():
    code = """
    sim_data <- function(seed) stop("no data today")
    get_samples <- function(seed) tools::pskill(Sys.getpid(), 11)
    e_calib_error <- function(obs, scores) {
      system("sleep 600 & echo $! > child")
      writeLines(as.character(Sys.getpid()), "worker")
      repeat {}
    }
    qmse_error <- function(obs, scores) NA_integer_
    weighted_mse <- function(...) nonesuch::f()
    local_calib_score <- function(obs, scores) quit("no")
    """
    found = statuses(BRIER + code, timeout=2)
    expected = {"sim_data": "r_error", "get_samples": "crash", "brier_score": "pass"}
    expected |= {"e_calib_error": "timeout", "qmse_error": "mismatch", "local_calib_score": "crash"}
    assert found.status[list(expected)].to_dict() == expected
    assert np.isnan(found.r["qmse_error"])
    assert 'install.packages("nonesuch")' in found.detail["weighted_mse"]
    assert not any(is_running(Path(name).read_text().strip()) for name in ("child", "worker"))


def test_a_killed_parent_leaves_no_worker():
    code = 'writeLines(as.character(Sys.getpid()), "pid"); file.rename("pid", "worker"); repeat {}'
    command = [sys.executable, "-m", "calibridge", *VALIDATE.split(), source(code)]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(Path.cwd())}) as process:
        while process.poll() is None and not Path("worker").exists():
            time.sleep(0.05)
        process.kill()
    pid = Path("worker").read_text().strip()
    assert any(time.sleep(0.05) or not is_running(pid) for _ in range(400))


def test_sources_run_in_order_and_names_stay_values(table):
    name = "a\"); stop('pasted') #"
    files = [
        source("brier_score <- function(obs, scores) 0", f"{name}.R"),
        source(f"\ufeff{BRIER}"),
    ]
    assert cb.validate(
        table.rename(columns={"good": name}), outcome="y", score=name, r_source=files
    ).passed


def test_an_r_that_cannot_start_gets_the_fix(run, monkeypatch):
    monkeypatch.setenv("R_HOME", str(Path.cwd()))
    assert "rpy2==3.5.17" in run(VALIDATE, TIDY, status=2).stderr
