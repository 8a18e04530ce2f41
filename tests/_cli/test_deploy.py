import io
import json
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import calibridge as cb
from calibridge._cli import main


@pytest.mark.usefixtures("table_file")
def test_fit_then_apply(run, table):
    fitted = run("fit table.csv --outcome y --score bold --cost-fp 1 --cost-fn 4 --out rule.json")
    assert "at least 0.2" in fitted.stdout
    found = pd.read_csv(io.StringIO(run("apply rule.json table.csv").stdout))
    expected = cb.ShrinkageCalibrator().fit(table.bold, table.y).predict(table.bold)
    assert found.probability.to_numpy() == pytest.approx(expected)
    assert found.decision.tolist() == (expected >= 0.2).tolist()


@pytest.mark.usefixtures("table_file")
@pytest.mark.parametrize(
    ("flags", "confidence"),
    [
        ("", None),
        ("--max-rate 0.2", 0.95),
        ("--max-rate 0.2 --confidence 0.8", 0.8),
        ("--max-rate 0.2 --confidence none", None),
        ("--max-rate 0.2 --confidence None", None),
    ],
)
def test_limits_have_confidence_unless_it_is_none(run, flags, confidence):
    run(f"fit table.csv --outcome y --score bold --out rule.json {flags}")
    assert json.loads(Path("rule.json").read_text())["constraints"]["confidence"] == confidence


def test_standard_input_with_the_reading_flags(tmp_path, rule):
    cb.save_rule(rule, path := tmp_path / "rule.json")
    flags = ["--header-row", "2", "--separator", ":"]
    done = CliRunner().invoke(main, ["apply", str(path), "-", *flags], "p\nid:p\n007:0.30\n")
    assert done.stdout == "id:p:probability:decision\n007:0.30:0.5:0\n"
