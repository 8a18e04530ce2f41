import json
import shutil
from pathlib import Path

import pytest

import calibridge as cb
from tests.helpers.runs import DIAGNOSIS, METRICS, RELEASE, contents


@pytest.mark.parametrize("kind", ["contest", "diagnosis"])
def test_the_releases_folders_are_replaced_whole(kind, plain_diagnosis, tmp_path):
    folder = shutil.copytree(RELEASE / kind, tmp_path / "o")
    (folder / "coefficients.csv").write_text("mine")
    cb.save_results(plain_diagnosis, folder)
    assert set(contents(folder)) == DIAGNOSIS | {"coefficients.csv"}


def test_the_users_rule_in_a_releases_folder_stays(input_files, plain_diagnosis):
    shutil.copytree(RELEASE / "contest", "o")
    shutil.copy("r.json", "o/rule.json")
    with pytest.warns(cb.CalibrationWarning, match="not this run's rule"):
        cb.save_results(plain_diagnosis, "o")
    assert contents("o")["rule.json"] == Path("r.json").read_bytes()


@pytest.mark.parametrize("name", ["metrics.csv", "settings.json", "report.html"])
def test_a_users_file_with_one_of_our_names_is_not_replaced(name, run, plain_diagnosis):
    Path("o").mkdir()
    Path("o", name).write_text("{}")
    assert f"would replace {name} in o" in run(f"{METRICS} --out o", status=2).stderr
    with pytest.raises(cb.InputError, match="would replace"):
        cb.save_results(plain_diagnosis, "o")
    assert contents("o") == {name: b"{}"}


def test_an_edited_table_is_kept(plain_diagnosis, tmp_path):
    cb.save_results(plain_diagnosis, tmp_path)
    before = contents(tmp_path)
    (tmp_path / "tests.csv").write_text("mine")
    with pytest.warns(cb.CalibrationWarning, match="kept as tests.edited-1.csv"):
        cb.save_results(plain_diagnosis, tmp_path)
    assert contents(tmp_path) == before | {"tests.edited-1.csv": b"mine"}


def test_a_record_cannot_reach_outside_its_folder(input_files, plain_diagnosis):
    Path("o").mkdir()
    record = {"format": "calibridge-results", "files": {"../t.csv": None}}
    Path("o/settings.json").write_text(json.dumps(record))
    cb.save_results(plain_diagnosis, "o")
    assert Path("t.csv").exists()


def test_an_earlier_runs_table_is_not_removed_while_it_is_the_input(run):
    shutil.copytree(RELEASE / "contest", "o")
    line = "metrics o/costs.csv --outcome y --score p --out o"
    assert "also an input" in run(line, status=2).stderr
