import json
from pathlib import Path

import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.commands import figure_texts


@pytest.mark.usefixtures("table_file")
def test_a_contest_writes_its_folder(run):
    result = run("contest table.csv --outcome y --score bold --cost-ratio 1/5 --seeds 3 --jobs 1")
    folder = Path("results/contest")
    assert result.stdout.startswith("Recommendation")
    header = (folder / "costs.csv").read_text().partition("\n")[0]
    assert header == "seed,family,size,cost_ratio,rule,cost,regret,threshold"
    assert cb.load_rule(folder / "rule.json").cost_fp == 0.2
    assert json.loads((folder / "settings.json").read_text())["settings"]["size"] == [100, 250, 300]
    labels = {"Held-out rows", "Cost above the oracle's", "Difference in cost per row"}
    assert labels <= figure_texts((folder / "report.html").read_text(encoding="utf-8"))


@pytest.mark.slow
@pytest.mark.usefixtures("table_file")
def test_a_simulation_takes_any_method(run):
    run("simulate --replications 1 --n-obs 200 --gamma 1/3 --method shrinkage --jobs 1 --out out")
    assert pd.read_csv("out/metrics.csv").method.unique().tolist() == [
        "true",
        "uncalibrated",
        "shrinkage",
    ]
    assert "shrinkage, calibration" in figure_texts(
        Path("out/report.html").read_text(encoding="utf-8")
    )
