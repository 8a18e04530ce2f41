"""An interrupted validation takes R with it."""

import os
import signal
from pathlib import Path

import pytest

from tests.test_clean_runs import interrupt

pytestmark = pytest.mark.r


def test_a_signal_ends_r(run, table):
    table.to_csv("t.csv", index=False)
    Path("slow.R").write_text('file.create("started"); Sys.sleep(100)\n')
    line = "validate t.csv --outcome y --score good --r-source slow.R --pair 1 auc"
    assert interrupt(line, Path("started").exists, os.kill, signal.SIGTERM)
