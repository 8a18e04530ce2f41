import re
import subprocess
import sys

import pytest

from tests.helpers.commands import METRICS


@pytest.mark.usefixtures("table_file")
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


@pytest.mark.slow
@pytest.mark.usefixtures("table_file")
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


def test_a_bug_has_its_own_exit_status():
    code = "import calibridge._cli as c; c.main = lambda: int('x'); c.run()"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (70, True)


def test_an_option_of_one_value_is_not_given_two(run, table_file):
    line = "metrics table.csv --outcome y --score good --metric brier --bins 5"
    said = "--outcome takes one value, but has 'y' and 'w'"
    assert said in run(line, "--outcome=w", status=2).stderr
    assert "--bins takes one value" in run(line, "--bins", 6, status=2).stderr
    assert run(line, "--bins", 5).stdout == run(line).stdout
