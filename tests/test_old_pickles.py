import gzip
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from calibridge._old_pickles import _MOVED

PINNED = sorted(Path(__file__).parent.glob("release/*/objects.pickle.gz"))
NAMES = [(module, name) for module, homes in _MOVED.items() for name in homes]


def in_a_new_process(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def naming(module, name):
    """A pickle of the class that had this name."""
    return f"ccalibridge.{module}\n{name}\n.".encode()


@pytest.mark.slow
@pytest.mark.parametrize("library", ["pickle", "joblib"])
@pytest.mark.parametrize("pinned", PINNED, ids=lambda path: path.parent.name)
def test_a_releases_pickle_opens_with_nothing_imported_first(pinned, library, tmp_path):
    (path := tmp_path / "objects").write_bytes(gzip.decompress(pinned.read_bytes()))
    code = f"""
import {library}
rule = {library}.load(open({str(path)!r}, "rb"))["rule"]
print(type(rule).__name__, rule.threshold, *rule.decide([0.01, 0.99]))
"""
    assert in_a_new_process(code) == "Rule 0.75 False True"


@pytest.mark.parametrize("module", ["_work.rules", "_rules.rule"])
def test_a_moved_module_may_be_the_first_that_a_process_asks_for(module):
    code = f"import pickle; print(pickle.loads({naming(module, 'Rule')!r}).__name__)"
    assert in_a_new_process(code) == "Rule"


@pytest.mark.parametrize(("module", "name"), NAMES)
def test_each_moved_class_is_found(module, name):
    assert pickle.loads(naming(module, name)).__module__ == f"calibridge.{_MOVED[module][name]}"
