from pathlib import Path

import pytest

from tests.helpers.runs import CONTEST, METRICS, contents


@pytest.mark.parametrize("out", ["file/below/new", "new/" + "x" * 300], ids=["in a file", "long"])
@pytest.mark.parametrize(
    "line",
    [
        f"{METRICS} --out",
        f"{METRICS} --report",
        f"{CONTEST} --out",
        "simulate --replications 0 --out",
        "validate t.csv --report",
        "fit t.csv --outcome y --score p --out",
        "apply r.json t.csv --out",
        "export r.json --out",
    ],
)
def test_outputs_are_checked_before_the_inputs_are_opened(line, out, run):
    Path("file").touch()
    assert f"Cannot write {out}: " in run(line, out, status=2).stderr
    assert set(contents(".")) == {"file"}
