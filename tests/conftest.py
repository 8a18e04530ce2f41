import os
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import settings

import calibridge as cb
from calibridge._cli import main
from calibridge._streaming import partitions
from calibridge._validation.session import RSession, reference_sources
from tests.helpers import databases
from tests.helpers.rules import COSTS

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")
# This environment's own R and calibridge, whether or not it is activated.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture
def table():
    """Two models' scores, one calibrated and one too extreme, with sites and weights."""
    draw = np.random.default_rng(0)
    good = draw.uniform(0.02, 0.98, 600)
    return pd.DataFrame(
        {
            "y": (draw.random(600) < good).astype(int),
            "good": good,
            "bold": good**3 / (good**3 + (1 - good) ** 3),
            "site": draw.choice(["EU", "NA"], 600),
            "w": draw.integers(0, 4, 600),
        }
    )


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command in an empty folder. An exception that escapes it fails the test."""
    monkeypatch.chdir(tmp_path)

    def invoke(line, *more, status=0):
        result = CliRunner().invoke(main, [*line.split(), *map(str, more)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    """A folder in which the slow tests share Spambase's fitted scores."""
    return tmp_path_factory.mktemp("workspace")


@pytest.fixture(scope="session")
def r_library(tmp_path_factory):
    """A library that holds the R package."""
    library, package = (
        tmp_path_factory.mktemp("library"),
        Path(__file__).parents[1] / "r/calibridge",
    )
    subprocess.run(["R", "CMD", "INSTALL", "-l", library, package], check=True, capture_output=True)
    return str(library)


@pytest.fixture
def input_files(run, table):
    table.to_csv("t.csv", index=False)
    cb.save_rule(cb.fit_rule(table, outcome="y", score="good", cost_fp=1, cost_fn=2), "r.json")


@pytest.fixture
def plain_diagnosis(table, monkeypatch):
    monkeypatch.setattr("calibridge._report.report_file.report_page", lambda result: str(result))
    return cb.diagnose(table, outcome="y", score="good")


@pytest.fixture
def table_file(run, table):
    table.to_csv("table.csv", index=False)


@pytest.fixture
def rule():
    """Maps 0.3 to 0.5 and 0.9 to 1, and acts from 0.75."""
    rows = {"y": [0, 1, 0, 1] * 5, "p": [0.1, 0.2, 0.4, 0.8] * 5}
    return cb.fit_rule(rows, outcome="y", score="p", method="isotonic", **COSTS)


#: PySpark leaves the socket of each result open.
_UNCLOSED = pytest.mark.filterwarnings("ignore:unclosed <socket:ResourceWarning")


@pytest.fixture(
    scope="session",
    params=[
        *("sqlite", "duckdb", "sqlite-common", "duckdb-common"),
        *(pytest.param(name, marks=pytest.mark.server) for name in ("postgres", "mysql")),
        pytest.param("spark", marks=[pytest.mark.server, _UNCLOSED]),
    ],
)
def _database_opener(request):
    kind, _, is_common = request.param.partition("-")
    if kind in databases.SERVERS:
        with getattr(databases, kind)() as emptied:
            yield lambda: nullcontext(emptied())
    else:
        yield lambda: databases.in_memory(kind, None if is_common else kind)


@pytest.fixture
def database(_database_opener):
    with _database_opener() as opened:
        yield opened


@pytest.fixture
def rule_path(tmp_path):
    return tmp_path / "rule.json"


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(partitions, "BATCH_ROWS", 1500)
    monkeypatch.setattr(partitions, "_TASK_ROWS", 3000)


@pytest.fixture(scope="module")
def r_session():
    with RSession(reference_sources(), timeout=30) as running:
        yield running
