import errno
import tempfile
from pathlib import Path

import pytest

import calibridge as cb
from calibridge._files import check_writable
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


def test_a_folder_is_tried_once_and_without_tempfile(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "_mkstemp_inner", None)
    check_writable(tmp_path / "out.csv")
    assert not [*tmp_path.iterdir()]

    def deny(*_, **__):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr("os.open", deny)
    with pytest.raises(cb.InputError, match="Permission denied"):
        check_writable(tmp_path / "out.csv")
