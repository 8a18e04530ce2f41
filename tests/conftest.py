import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import settings

from calibridge._cli import main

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
