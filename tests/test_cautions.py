import re
from pathlib import Path

import pytest

import calibridge as cb


@pytest.mark.slow
def test_the_manual_lists_every_warning_code():
    package = Path(cb.__file__).parent
    source = "".join(path.read_text("utf-8") for path in package.rglob("*.py"))
    listed = re.findall(r"(?m)^\| `(\w+)`", (package.parent / "docs/warnings.md").read_text())
    # A warning is raised at once, or handed on as a code and its text.
    forms = r'caution\(\s*"(\w+)"', r'return "(\w+_\w+)", \(?\s*f?"', r'doubts\["(\w+)"\] ='
    raised = [code for form in forms for code in re.findall(form, source)]
    assert set(listed) == set(raised)
