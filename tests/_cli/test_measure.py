import io
import json
import re
import sys
from pathlib import Path

import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.commands import METRICS
from tests.helpers.design_answers import COMPETING
from tests.helpers.design_variants import ROWS

pytestmark = pytest.mark.usefixtures("table_file")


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
    run(f"metrics {flags} --metric observed_expected --margin 0.5 --relative-margin inf --out out")
    expected = cb.diagnose(table, metrics="observed_expected", **given).metrics.iloc[0]
    found = pd.read_csv("out/metrics.csv").iloc[0]
    assert found.value == pytest.approx(expected.value)
    assert found.standard_error == pytest.approx(expected.standard_error)
    assert pd.read_csv("out/tests.csv").verdict.tolist() == ["equivalent"]
    assert "Infinity" not in Path("out/settings.json").read_text()  # which is not JSON
    run(f"fit {flags} --cost-fp 1 --cost-fn 4 --out rule.json")
    rule = cb.fit_rule(table, cost_fp=1, cost_fn=4, **given)
    assert cb.load_rule("rule.json").predict(table.bold) == pytest.approx(rule.predict(table.bold))


def test_competing_events_horizons_and_thresholds_reach_metrics_and_fit(run):
    ROWS.rename(columns={"q": "a=b"}).to_csv("cohort.csv", index=False)
    flags = "cohort.csv --outcome status --competing 2 --follow-up years --censoring score"
    given = COMPETING | {"censoring": "score", "score": "p"}
    both = "--score p --score a=b --horizon p=5 --horizon a=b=7/2"
    run(f"metrics {flags} {both} --thresholds 0.1,1/4 --thresholds 0.5 --metric auc --out out")
    expected = cb.diagnose(ROWS, horizon=5, metrics="auc", **given).follow_up.observed[0]
    found = pd.read_csv("out/follow_up.csv")
    assert (found.horizon.tolist(), found.observed[0]) == ([5, 3.5], pytest.approx(expected))
    assert set(pd.read_csv("out/net_benefit.csv").threshold) == {0.1, 0.25, 0.5}
    run(f"fit {flags} --score p --horizon p=5 --cost-fp 1 --cost-fn 4 --out rule.json")
    rule = cb.fit_rule(ROWS, horizon=5, cost_fp=1, cost_fn=4, **given)
    assert cb.load_rule("rule.json").predict(ROWS.p) == pytest.approx(rule.predict(ROWS.p))
    listed = run(f"metrics {flags} --score p --score a=b --horizon p=5,a=b=7/2")
    assert "Metrics of a=b, by years = 3.5" in listed.stdout
    unshown = run(f"metrics {flags} {both} --thresholds 0.1 --format csv", status=2)
    assert "--thresholds needs --out" in unshown.stderr
    for wrong in ("3 --horizon 5", "3 --horizon p=5", "p=3 --horizon p=5"):
        refusal = run(f"metrics {flags} --score p --horizon {wrong}", status=2)
        assert "one for each score" in refusal.stderr


def test_validate_without_rpy2_says_what_to_install(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "rpy2", None)
    assert 'pip install ".[r]"' in run("validate", status=2).stderr


@pytest.mark.parametrize(
    ("flags", "status"),
    [("--margin 0.2", 0), ("--relative-margin 0.4", 0), ("--margin 0.01", 1), ("", 2)],
)
def test_check_exits_with_0_only_if_it_passed(run, flags, status):
    said = run(f"{METRICS} --check {flags}", status=status).stderr
    assert said == ["", "The check fails: good is inconclusive.\n", said][status]
    assert ("needs --margin" in said) == (status == 2)
    run(f"{METRICS} {flags}")


def test_with_a_margin_each_record_ends_in_its_verdict(run):
    line = f"{METRICS} --score bold --group site --metric auc --metric brier --format"
    plain = json.loads(run(line, "json").stdout)
    judged = json.loads(run(line, "json", "--margin=0.11", "--check", status=1).stdout)
    assert [dict(list(row.items())[:-1]) for row in judged] == plain
    assert [row["verdict"] for row in judged[:4]] == ["equivalent"] * 2 + ["miscalibrated"] * 2
    headers = [run(line, "csv", *more).stdout.split()[0] for more in ([], ["--margin=0.1"])]
    assert headers[1] == headers[0] + ",verdict"


def test_the_table_warns_only_of_what_it_shows(run):
    assert not run(METRICS, "--weight=w").stderr
    assert "qmse" in run(METRICS, "--weight=w", "--metric=qmse", "--metric=auc").stderr


def test_trials_reach_metrics_and_fit(run):
    Path("counts.csv").write_text("p,n,y\n0.1,400,44\n0.6,100,57\n")
    flags = "counts.csv --outcome y --score p --trials n"
    assert "500 cases (n), with 101 events" in " ".join(
        run(f"metrics {flags} --stream").stdout.split()
    )
    run(f"fit {flags} --cost-fp 1 --cost-fn 1 --method isotonic --out rule.json")
    assert cb.load_rule("rule.json").predict([0.1, 0.6]) == pytest.approx([0.11, 0.57])
