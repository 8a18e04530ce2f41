import os
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

import calibridge as cb
from calibridge._cli import console, main
from tests.helpers.runs import CONTEST, PROGRAM


def test_a_log_gets_whole_lines_and_no_bar(run, input_files, plain_diagnosis, monkeypatch):
    monkeypatch.setattr(console, "_SECONDS_BETWEEN_LOG_LINES", 0)
    log = run(f"{CONTEST} --out o").output
    assert "Rules: 3 of 3 done.\n" in log
    assert "\r" not in log
    assert "%|" not in log
    assert log.endswith("\n")


@pytest.mark.slow
def test_a_name_that_the_console_lacks(run, table):
    table.rename(columns={"good": "Łódź"}).to_csv("t.csv", index=False)
    line = [*PROGRAM, "metrics", "t.csv", "--outcome", "y", "--score", "Łódź", "--out", "o"]
    shown = subprocess.check_output(line, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "\\u0141ód\\u017a" in shown.decode("cp1252")
    assert "Łódź" in Path("o/report.html").read_text(encoding="utf-8")


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_running_out_of_memory_suggests_streaming(monkeypatch):
    def exhausted(*_, **__):
        raise MemoryError

    monkeypatch.setattr(cb, "diagnose", exhausted)
    command = ["metrics", "rows.csv", "--outcome", "y", "--score", "p"]
    assert "With --stream" in CliRunner().invoke(main, command).output
    assert "--stream" not in CliRunner().invoke(main, [*command, "--stream"]).output
