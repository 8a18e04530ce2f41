import functools
import hashlib
import importlib
import sys
from pathlib import Path

import pytest

import calibridge as cb
from calibridge._validation.port_files import port_hashes
from tests._validation.recorded import FOLDER, GIVEN, by_arm


def digest(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@pytest.fixture
def port(run, monkeypatch):
    files = {
        "a_test": "import a_port\nwrapped = lambda data: a_port.fit(data)\n",
        "a_port": "import numpy, calibridge\nfrom a_helper import Fit\nfit = Fit()\n",
        "a_helper": "class Fit:\n  def __call__(self, data): return 1\n",
    }
    for name, code in files.items():
        Path(f"{name}.py").write_text(code)
    monkeypatch.syspath_prepend(".")
    yield importlib.import_module("a_test")
    for name in files:
        del sys.modules[name]


def test_a_port_is_followed_through_its_imports_but_not_into_libraries(port):
    expected = {name: digest(name) for name in ("a_test.py", "a_port.py", "a_helper.py")}
    assert port_hashes([functools.partial(port.wrapped)]) == expected
    assert list(port_hashes([port.a_port.fit])) == ["a_helper.py"]


def test_a_tables_file_has_its_hash(tmp_path):
    (path := tmp_path / "t.csv").write_text("x\n1\n")
    found = cb.validate(path, pairs={"data": len}, replay=FOLDER / "version-1.json")
    assert found.settings.data_file == {str(path): digest(path)}


def test_a_function_with_no_source_says_so():
    assert port_hashes([eval("lambda data: 1", {})]) == {"<lambda>": "none: it has no source"}


def test_the_report_has_the_hashes_and_each_pairs_terms(tmp_path):
    pair = cb.Pair(by_arm, name="<b>arms</b>", tolerance=3e-7, may_refuse=True)
    record = FOLDER / "version-1.json"
    result = cb.validate(**GIVEN, pairs={"by_arm(data)": pair}, replay=record, cases=1)
    cb.write_report(result, tmp_path / "proof.html")
    page = (tmp_path / "proof.html").read_text(encoding="utf-8")
    assert all(digest(file) in page for file in (FOLDER / "__init__.py", GIVEN["r_source"], record))
    assert all(f">{cell}</td>" in page for cell in ("by_arm(data)", "3e-07", "relative", "yes"))
    assert "<b>" not in page
