"""The cross-check, with R at hand."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from tests.reference import read_json

pytestmark = pytest.mark.r
TIDY = Path(__file__).with_name("chapter_names.R")
BRIER = "brier_score <- function(scores, obs) mean((obs - scores)^2)\n"
VALIDATE = "validate table.csv --outcome y --score good --r-source"


@pytest.fixture(autouse=True)
def _table_file(run, table):
    table.to_csv("table.csv", index=False)


def source(code, name="mine.R"):
    Path(name).write_text(code, encoding="utf-8")
    return name


def statuses(code, **options):
    result = cb.validate("table.csv", outcome="y", score="good", r_source=source(code), **options)
    return result.checks.set_index("quantity")


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def test_the_bundled_reference_agrees_on_spambase():
    result = cb.validate()
    cb.write_report(result, "r.html")
    report = json.loads(result.to_json())
    unjudged = [row for row in report["checks"] if row["status"] not in ("pass", "opinion")]
    assert all("is missing: run install.packages" in row["detail"] for row in unjudged)
    has_binom = "binom" in report["versions"]  # Debian has none
    assert report["verdict"] == ("passed" if has_binom else "incomplete")
    assert report["counts"]["pass"] >= (47 if has_binom else 35)
    assert report["counts"]["opinion"] >= 1
    assert report["data_sha256"] in Path("r.html").read_text(encoding="utf-8")


def test_a_tidyverse_source_passes_until_a_constant_changes(run):
    rows = json.loads(run(VALIDATE, TIDY, "--format=json").stdout)["checks"]
    compared = {row["quantity"]: row["status"] for row in rows if row["status"] != "skipped"}
    assert compared == dict.fromkeys(["brier_score", "qmse_error", "get_summary_bins"], "pass")
    wrong = source(TIDY.read_text().replace("scores, k = 10)", "scores, k = 9)"))
    assert "DISAGREE on 1 of 3" in run(VALIDATE, wrong, status=1).stdout


def test_a_mismatch_shows_the_worst_input_and_both_values(table):
    code = """recalibrate <- function(obs_calib, scores_calib, method) {
      p_c <- as.stepfun(isoreg(scores_calib, obs_calib))(scores_calib)
      list(tb_score_c_calib = data.frame(p_c = replace(p_c, 7, p_c[7] + 0.01)))
    }"""
    found = statuses(code)
    row = found.loc["recalibrate (isotonic)"]
    assert row.worst == f"tb_score_c_calib$p_c[7], at score {float(table.good[6])!r}"
    assert row.r - row.python == pytest.approx(0.01)
    assert found.detail["recalibrate (locfit_0)"] == "The R function takes no iso_params."


def test_locfits_round_off_excuses_no_real_difference():
    from calibridge._validation.session import REFERENCE

    found = statuses((REFERENCE / "recalibrate.R").read_text().replace("nn = nn", "nn = nn + 0.01"))
    assert found.status[found.index.str.contains("locfit")].tolist() == ["mismatch"] * 3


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


def test_the_scores_that_crash_locfit():
    case = next(c for c in read_json("chapter_cases.json") if "seed14-n250" in c["name"])
    pd.DataFrame({"y": case["obs"], "p": case["scores"]}).to_csv("crash.csv", index=False)
    result = cb.validate("crash.csv", outcome="y", score="p")
    found = result.checks.set_index("quantity").status
    assert "no_reference" in found[found.index.str.contains("locfit")].tolist()
    assert result.counts["crash"] == 0  # known beforehand, so R was not asked
    assert result.counts["pass"] >= 27


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("unrelated <- function() 1", "Nothing was compared"),
        ("brier_score <- function(", "mine.R could not be sourced"),
        (f"{BRIER}quit(status = 0)", "R crashed or quit"),
        ("tibble(x = 1)", "--r-library dplyr"),
        ("library(nonesuch)", 'install.packages("nonesuch")'),
    ],
)
def test_unusable_sources_exit_2(run, code, message):
    assert message in run(VALIDATE, source(code), status=2).stderr


def test_sources_run_in_order_and_names_stay_values(table):
    name = "a\"); stop('pasted') #"
    files = [
        source("brier_score <- function(obs, scores) 0", f"{name}.R"),
        source(f"\ufeff{BRIER}"),
    ]
    assert cb.validate(
        table.rename(columns={"good": name}), outcome="y", score=name, r_source=files
    ).passed


def test_threads_get_the_same_result(table):
    from calibridge._validation.session import reference_sources

    def check(_):
        return cb.validate(table, outcome="y", score="good", r_source=reference_sources()).checks

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(check, range(2))
    pd.testing.assert_frame_equal(first, second)
    assert first.set_index("quantity").status["local_calib_score"] == "pass"


def test_an_r_that_cannot_start_gets_the_fix(run, monkeypatch):
    monkeypatch.setenv("R_HOME", str(Path.cwd()))
    assert "rpy2==3.5.17" in run(VALIDATE, TIDY, status=2).stderr
