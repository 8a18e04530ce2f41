import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import calibridge as cb
from tests._validation.recorded import FOLDER, GIVEN, PAIRS, TABLE, by_arm
from tests.helpers.validation import BRIER, source, validate

RECORD = FOLDER / "version-1.json"


@pytest.fixture
def without_r(monkeypatch, run):
    monkeypatch.setitem(sys.modules, "rpy2", None)
    monkeypatch.setattr("subprocess.Popen", None)


def replay(pairs=PAIRS, path=RECORD, **changes):
    return cb.validate(**GIVEN | changes, pairs=pairs, replay=path)


def words(result):
    return " ".join(str(result).split())


@pytest.mark.usefixtures("without_r")
@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_record_replays_whole(version):
    result = replay(path=FOLDER / f"version-{version}.json")
    assert result.passed, str(result)
    assert result.cases.agreed.tolist() == [9] * 5
    assert result.settings.versions["R"] == "4.5.3"
    assert "R was not run" in words(result)


@pytest.mark.usefixtures("without_r")
def test_an_edit_that_breaks_the_port_fails_on_the_generated_cases():
    def keeps_incomplete_rows(data):
        return data.groupby("arm", observed=True, as_index=False)[["x", "n"]].mean()

    result = replay({"by_arm(data)": keeps_incomplete_rows})
    assert result.checks.status.tolist() == ["pass", "mismatch"]
    pasted = {}
    exec(f"import pandas as pd\n{result.cases.python_input[0]}", pasted)
    assert not keeps_incomplete_rows(pasted["data"]).equals(by_arm(pasted["data"]))
    assert "table(data$site)" in result.settings.not_replayed
    assert "not among this run's pairs: table(data$site)" in words(result)


@pytest.mark.usefixtures("without_r")
@pytest.mark.parametrize(("value", "verdict"), [(0, "passed"), (1e-11, "failed")])
def test_the_round_off_tolerance_is_replayed(value, verdict):
    assert replay({"sum(scores - mean(scores))": lambda y, p: value}).verdict == verdict


@pytest.mark.usefixtures("without_r")
@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"data": TABLE.assign(x=np.nextafter(TABLE.x, 9))}, "for other data"),
        ({"data": TABLE.assign(p=np.nextafter(TABLE.p, 9))}, "for other data"),
        ({"data": TABLE[::-1]}, "for other data"),
        ({"cases": 10}, "has 9 generated cases"),
        ({"pairs": PAIRS | {"nrow(data)": len}}, "has no answer to this"),
        ({"r_source": "changed.R"}, "changed.R has changed"),
        ({"r_source": ()}, "analysis.R, and this run's is none"),
        ({"r_library": "dplyr"}, "r_library is none, and this run's is dplyr"),
    ],
)
def test_what_was_not_recorded_is_incomplete(changes, reason):
    source(GIVEN["r_source"].read_text().replace("mean", "median"), "changed.R")
    result = replay(**changes)
    assert result.verdict == "incomplete"
    assert reason in words(result)


@pytest.mark.usefixtures("without_r")
def test_files_may_move_and_be_reformatted():
    Path("moved.R").write_bytes(GIVEN["r_source"].read_bytes().replace(b"\n", b"\r\n"))
    text = json.dumps(json.loads(RECORD.read_bytes()), indent=4, sort_keys=True)
    Path("tidy.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert replay(path="tidy.json", r_source="moved.R", cases=2).passed


@pytest.mark.usefixtures("without_r")
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[31, 9]", "[30, 10]", "damaged or was edited"),
        ('"answers"', '"others"', "damaged or was edited"),
        ('"cases": ', '"cases', "damaged, or no record"),
        ('"version": 1', '"version": 3', "newer than the 2"),
        ("calibridge-r-answers", "calibridge-rule", "not a calibridge record of R's answers"),
    ],
)
def test_a_damaged_or_foreign_record_is_refused(old, new, message):
    Path("r.json").write_text(RECORD.read_text("utf-8").replace(old, new), encoding="utf-8")
    with pytest.raises(cb.InputError, match=rf"r\.json: .*{message}"):
        replay(path="r.json")


@pytest.mark.usefixtures("without_r", "table_file")
def test_a_record_never_replaces_an_input(run):
    Path("port.py").write_text("def rows(data):\n  return len(data)\n")
    line = f"validate table.csv --r-source {source(BRIER)} --pair nrow(data) port.py:rows"
    for name in ("table.csv", "mine.R", "port.py"):
        assert "also an input" in run(line, "--record", name, status=2).stderr
    assert "same file" in run(line, "--record=a.html", "--report=a.html", status=2).stderr


@pytest.mark.r
@pytest.mark.usefixtures("run")
def test_only_a_run_that_passes_replaces_a_record():
    shutil.copy(RECORD, "r.json")
    for code in ("1", "stop()", "quit()"):
        result = cb.validate(TABLE, pairs={code: lambda data: 2}, record="r.json")
        assert Path("r.json").read_bytes() == RECORD.read_bytes()
        assert "r.json is left as it was" in words(result)
    result = cb.validate(**GIVEN, pairs={"by_arm(data)": by_arm}, record="r.json")
    assert "answers are recorded in r.json" in words(result)
    assert list(json.loads(Path("r.json").read_bytes())["answers"]) == ["by_arm(data)"]
    assert "123456789" not in Path("r.json").read_text()  # the last digits of the inputs


@pytest.mark.r
@pytest.mark.usefixtures("table_file")
def test_a_first_record_serves_a_port_that_is_not_yet_right(run):
    port = "import calibridge as cb\nrows = cb.Pair(lambda data: {}, name='rows')\n"
    line = "validate table.csv --pair nrow(data) port.py:rows"
    Path("port.py").write_text(port.format("1 / 0"))
    run(line, "--cases=5", "--record=r.json", status=1)
    Path("port.py").write_text(port.format("len(data)"))
    assert "answered in 5 of 5" in run(line, "--replay=r.json").stdout
    run(line.replace("nrow", "NROW"), "--replay=r.json", status=3)


@pytest.mark.usefixtures("without_r")
def test_the_generated_cases_do_not_depend_on_numpys_generator(monkeypatch):
    monkeypatch.setattr(np.random, "default_rng", None)
    assert replay(path=FOLDER / "version-2.json").passed


@pytest.mark.usefixtures("without_r")
@pytest.mark.parametrize(
    ("changed", "is_said"),
    [({"x": np.nextafter(TABLE.x, 9)}, True), ({"x": TABLE.x * 1.00001}, False), ({"n": 0}, False)],
)
def test_data_that_differ_only_in_their_last_digits_are_told_apart(changed, is_said):
    result = replay(path=FOLDER / "version-2.json", data=TABLE.assign(**changed))
    assert result.verdict == "incomplete"
    assert ("only in their last digits" in words(result)) == is_said


@pytest.mark.r
@pytest.mark.usefixtures("run")
def test_the_proof_names_and_watches_what_r_used_and_nothing_else(monkeypatch):
    Path("project/R").mkdir(parents=True)
    monkeypatch.chdir("project")
    files = {"R/helper.R": "k <- 2\n", "rates.csv": "rate\n3\n", "later.txt": "5\n"}
    for name, text in (files | {"unread.csv": "x\n", "out.csv": "old\n"}).items():
        source(text, name)
    script = """source(dir("R", "^h", full.names = TRUE))
    rates <- read.csv("rates.csv"); file.exists("unread.csv")
    write.csv(rates, "out.csv"); read.csv("out.csv"); invisible(jsonlite::toJSON(1))
    f <- function() k * rates$rate * scan("later.txt", quiet = TRUE)"""
    given = {"data": TABLE, "r_source": source(script, "R/a.R"), "pairs": {"f()": lambda data: 30}}
    live = cb.validate(**given, record="r.json")
    assert (live.passed, set(live.settings.r_files)) == (True, set(files))
    in_r = set(live.settings.versions) - {
        "Python",
        "calibridge",
        "numpy",
        "scipy",
        "pandas",
        "statsmodels",
    }
    assert in_r == {"R", "rpy2", "jsonlite"}
    monkeypatch.chdir(shutil.copytree(".", "../moved"))
    assert cb.validate(**given, replay="r.json").settings.r_files == live.settings.r_files
    for name, text in files.items():
        source(f"{text}\n", name)
        assert f"read {name}, which has changed" in words(cb.validate(**given, replay="r.json"))
        Path(name).unlink()
        assert cb.validate(**given, replay="r.json").verdict == "incomplete"
        source(text, name)
    assert cb.validate(**given, replay="r.json").passed
    source("k <- 3", "R/hotter.R")
    assert "read R/*.R, which has changed" in words(cb.validate(**given, replay="r.json"))
    Path("R/hotter.R").unlink()
    with pytest.raises(cb.InputError, match="also an input"):
        cb.validate(**given, record="rates.csv")


@pytest.mark.r
@pytest.mark.usefixtures("table_file")
def test_the_bundled_reference_replays_too():
    live = validate(record="r.json")
    again = validate(replay="r.json")
    assert again.checks.equals(live.checks)
    assert again.counts["pass"] > 30
