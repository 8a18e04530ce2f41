"""Runs the README and the vignettes.

Blocks fenced as python, sh or r are run, in order and in one folder. A text block that follows
one holds its output. `make vignettes` rewrites those outputs, and the figures.
"""

import contextlib
import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"```(python|sh|r)\n((?s:.*?))```\n(?:\n```text\n((?s:.*?))```\n)?")
NUMBER = re.compile(r"(-?\d+\.\d+(?:e-?\d+)?)")
NEEDS_R = {"porting-from-r.md", "from-r.md"}
DOCUMENTS = [
    pytest.param(path, id=path.name, marks=[pytest.mark.r] * (path.name in NEEDS_R))
    for path in [ROOT / "README.md", *sorted(ROOT.glob("vignettes/*.md"))]
]


def execute(language, code, names, settings):
    if language == "python":
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(code, names)
        return output.getvalue()
    command = ["bash", "-ec", code] if language == "sh" else ["Rscript", "-"]
    done = subprocess.run(
        command, input=code, env=os.environ | settings, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_alike(printed, shown):
    assert NUMBER.sub("#", printed).split() == NUMBER.sub("#", shown).split(), printed
    # Fitted models move a little from one release of scikit-learn to the next.
    found, expected = ([float(x) for x in NUMBER.findall(text)] for text in (printed, shown))
    assert found == pytest.approx(expected, abs=0.003, rel=0.02), printed


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize("path", DOCUMENTS)
def test_the_examples_run_and_print_what_is_shown(path, workspace, request, monkeypatch):
    monkeypatch.chdir(workspace)
    for folder in ("scripts", "vignettes"):
        shutil.copytree(ROOT / folder, folder, dirs_exist_ok=True)
    update, names, settings = request.config.getoption("--update-documents"), {}, {}
    if path.name in NEEDS_R:
        settings = {
            "R_LIBS": request.getfixturevalue("r_library"),
            "RETICULATE_PYTHON": sys.executable,
        }

    def check(block):
        language, code, shown = block.groups()
        printed = "".join(
            f"{line.rstrip()}\n" for line in execute(language, code, names, settings).splitlines()
        )
        if shown is None:
            return block[0]
        if not update:
            assert_alike(printed, shown)
        return f"```{language}\n{code}```\n\n```text\n{printed}```\n"

    text, blocks = BLOCK.subn(check, path.read_text(encoding="utf-8"))
    assert blocks
    if update:
        path.write_text(text, encoding="utf-8")
        for figure in workspace.glob("*.png"):
            shutil.move(figure, ROOT / "vignettes/figures" / figure.name)


@pytest.mark.slow
def test_links_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("vignettes/*.md")]
    links = [
        (page, link)
        for page in pages
        for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))
    ]
    assert len(links) > 20
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
