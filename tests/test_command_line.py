import base64
import io
import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

import calibridge as cb

METRICS = "metrics table.csv --outcome y --score good"


@pytest.fixture(autouse=True)
def _table_file(run, table):
    table.to_csv("table.csv", index=False)


def figure_texts(page):
    drawings = [base64.b64decode(data) for data in re.findall(r'base64,([^"]+)"', page)]
    return {text for drawing in drawings for text in ElementTree.fromstring(drawing).itertext()}


def test_formats_carry_full_precision(run, table):
    expected = cb.calibration_metrics(table.y, table.good)
    as_csv = pd.read_csv(
        io.StringIO(run(METRICS, "--format=csv").stdout), converters={"value": float}
    )
    assert list(as_csv)[:3] == ["score", "metric", "value"]
    assert as_csv.value.tolist() == expected.tolist()
    assert [
        row["value"] for row in json.loads(run(METRICS, "--format=json").stdout)
    ] == expected.tolist()
    assert re.search(rf"brier +{expected['brier']:.4f}", run(METRICS).stdout)


def test_warnings_go_to_standard_error(run):
    result = run(METRICS, "--weight=w", "--group=site", "--format=csv")
    assert result.stderr.startswith("Warning: Left out, since they have no weighted form")
    assert set(pd.read_csv(io.StringIO(result.stdout), keep_default_na=False).group) == {
        "(all)",
        "EU",
        "NA",
    }


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("metrics absent.csv --outcome y --score good", "absent.csv: There is no such file"),
        ("metrics table.csv --outcome y --score god", "nearest names are: 'good'"),
        ("metrics table.csv --outcome w --score good", "must have two classes"),
        ("metrics table.csv --outcome y --score w", "must hold probabilities"),
        (f"{METRICS} --report table.csv", "should end in .html"),
        (f"{METRICS} --encoding nonsense", "unknown encoding"),
        ("fit table.csv --outcome y --score good --cost-fp 0 --cost-fn 1 --out r", "positive"),
        (
            "fit table.csv --outcome y --score good --cost-fp 1 --cost-fn 1 --out table.csv/r",
            "table.csv",
        ),
        (f"{METRICS} --horizon 5", "(--follow-up, --horizon) go together"),
        (f"{METRICS} --margin 2", "margin, a difference in probability, must be"),
        (f"{METRICS} --cluster Y", "'y' cannot be both outcome and cluster"),
        ("apply table.csv table.csv", "damaged, or no rule file"),
        ("apply table.csv rule.json", "The rule comes first: give rule.json, then table.csv"),
        ("contest table.csv", "--outcome is required"),
        ("contest --cost-ratio 1/0", "not a number"),
        ("simulate --replications 0", "replications"),
        ("simulate --replications 1 --jobs 0", "n_jobs"),
    ],
)
def test_bad_input_gets_one_message(run, line, message):
    result = run(line, status=2)
    assert message in result.stderr
    assert not result.stdout


def test_metrics_can_write_every_table(run, table):
    run(METRICS, "--score=bold", "--metric=brier", "--resamples=40", "--out=out")
    expected = ((table.good - table.y) ** 2 - (table.bold - table.y) ** 2).mean()
    assert pd.read_csv("out/differences.csv").value.tolist() == pytest.approx([expected])


def test_the_design_reaches_metrics_and_fit(run, table):
    table = table.assign(ward=table.index % 20, days=1 + table.index % 7, w=table.w + 0.5)
    table.to_csv("cohort.csv", index=False)
    flags = (
        "cohort.csv --outcome y --score bold --cluster site --cluster ward --sampling-weight w "
        "--follow-up days --horizon 5"
    )
    given = {"outcome": "y", "score": "bold", "cluster": ["site", "ward"], "sampling_weight": "w"}
    given |= {"follow_up": "days", "horizon": 5}
    run(f"metrics {flags} --metric observed_expected --margin 0.5 --out out")
    expected = cb.diagnose(table, metrics="observed_expected", **given).metrics.iloc[0]
    found = pd.read_csv("out/metrics.csv").iloc[0]
    assert found.value == pytest.approx(expected.value)
    assert found.standard_error == pytest.approx(expected.standard_error)
    assert pd.read_csv("out/tests.csv").verdict.tolist() == ["equivalent"]
    run(f"fit {flags} --cost-fp 1 --cost-fn 4 --out rule.json")
    rule = cb.fit_rule(table, cost_fp=1, cost_fn=4, **given)
    assert cb.load_rule("rule.json").predict(table.bold) == pytest.approx(rule.predict(table.bold))


def test_fit_then_apply(run, table):
    fitted = run("fit table.csv --outcome y --score bold --cost-fp 1 --cost-fn 4 --out rule.json")
    assert "at least 0.2" in fitted.stdout
    found = pd.read_csv(io.StringIO(run("apply rule.json table.csv").stdout))
    expected = cb.ShrinkageCalibrator().fit(table.bold, table.y).predict(table.bold)
    assert found.probability.to_numpy() == pytest.approx(expected)
    assert found.decision.tolist() == (expected >= 0.2).tolist()


def test_users_text_stays_text(run, table):
    names = {"good": "<script>", "bold": r"$\x$"}
    table.rename(columns=names).replace({"EU": "=1+1", "NA": "東京"}).to_csv("odd.csv", index=False)
    line = r"metrics odd.csv --outcome y --score <script> --score $\x$ --group site --metric ece"
    output = run(line, "--resamples=80", "--report=r.html", "--format=csv").stdout
    page = Path("r.html").read_text(encoding="utf-8")
    assert "<script>" not in page
    assert (
        page.index("&lt;script&gt; shows no clear")
        < page.index(r"$\x$ is not calibrated")
        < page.index("<img")
    )
    assert {"<script>", r"$\x$: =1+1", r"$\x$: 東京"} <= figure_texts(page)
    assert ",'=1+1," in output
    assert not re.search(r'(src|href)="(?!data:)', page)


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


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", "numpy sklearn statsmodels matplotlib rpy2"),
        (METRICS, "sklearn statsmodels matplotlib rpy2"),
    ],
)
def test_commands_load_only_what_they_need(line, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "calibridge", *line.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = set(re.findall(r"\| +(\w+)", log))
    assert "click" in loaded
    assert not loaded & set(unwanted.split())


def test_validate_without_rpy2_says_what_to_install(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "rpy2", None)
    assert 'pip install ".[r]"' in run("validate", status=2).stderr


def test_every_public_name_has_a_running_example():
    names = [getattr(m, name) for m in (cb, cb.chapter, cb.plots) for name in m.__all__]
    assert [item for item in names if callable(item) and ">>>" not in item.__doc__] == []
