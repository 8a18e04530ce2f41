"""Runs the README, the vignettes and the pages that have examples.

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
from decimal import Decimal
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"```(python|sh|r)\n((?s:.*?))```\n(?:\n```text\n((?s:.*?))```\n)?")
NUMBER = re.compile(r"(-?\d+\.\d+(?:e[-+]?\d+)?)")
NEEDS_R = {"porting-from-r.md", "from-r.md", "follow-up.md"}
MARKS = dict.fromkeys(NEEDS_R, pytest.mark.r) | {"calibrate-or-tune.md": pytest.mark.published}
DOCUMENTS = [
    pytest.param(path, id=path.name, marks=MARKS.get(path.name, ()))
    for path in [
        ROOT / "README.md",
        ROOT / "docs/features.md",
        ROOT / "docs/corrections.md",
        ROOT / "docs/follow-up.md",
        *sorted(ROOT.glob("vignettes/*.md")),
    ]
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
    """Words and whole numbers must match, and a decimal may move one last digit, up to 10%."""
    assert NUMBER.sub("#", printed).split() == NUMBER.sub("#", shown).split(), printed
    found, expected = (map(Decimal, NUMBER.findall(text)) for text in (printed, shown))
    for new, old in zip(found, expected, strict=True):
        last_digit = Decimal(1).scaleb(min(new.as_tuple().exponent, old.as_tuple().exponent))
        # Rounding can tip the last digit, but that must not excuse 0.002 becoming 0.001.
        allowed = min(last_digit, abs(old) / 10)
        assert abs(new - old) <= allowed, f"{old} is now {new} in:\n{printed}"


@pytest.mark.parametrize(
    ("printed", "shown"),
    [("0.0056", "0.0055"), ("a  -13.787", "a -13.788"), ("-0.00", "0.00"), ("1.3e+05", "1.2e+05")],
)
def test_the_last_printed_digit_may_tip(printed, shown):
    assert_alike(printed, shown)


@pytest.mark.parametrize(
    ("printed", "shown"),
    [
        ("0.0028", "0.0055"),
        ("0.0057", "0.0055"),
        ("0.001", "0.002"),
        ("0.001", "0.000"),
        ("0.985", "0.983"),
        ("-0.014", "0.014"),
        ("1.0e-08", "1.0e-06"),
        ("0.1", "0.15"),
        ("61 rows", "62 rows"),
        ("failed 0.5", "passed 0.5"),
        ("0.5", "0.5 0.5"),
    ],
)
def test_any_other_change_is_noticed(printed, shown):
    with pytest.raises(AssertionError):
        assert_alike(printed, shown)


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
