"""Each command's help starts with examples that it accepts, and groups its options."""

import re
import shlex

import pytest
from click.testing import CliRunner

from calibridge._cli import main


def sections(*command):
    page = CliRunner().invoke(main, [*command, "--help"]).output
    return dict(re.findall(r"^(\S[^\n]*):\n((?:  .*\n)+)", page, re.MULTILINE)), page


def test_the_program_starts_with_an_example_and_lists_its_commands():
    found, page = sections()
    assert page.startswith("Examples:\n  calibridge metrics ")
    assert set(re.findall(r"^  (\w+)", found["Commands"], re.MULTILINE)) == set(main.commands)


@pytest.mark.parametrize("name", main.commands)
def test_help_starts_with_examples_that_the_command_accepts(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    title, *examples = sections(name)[1].split("\n\n")[0].replace("\\\n", "").splitlines()
    assert title in ("Example:", "Examples:")
    assert examples
    for example in examples:
        program, command, *arguments = shlex.split(example)
        assert (program, command) == ("calibridge", name)
        main.commands[name].make_context(name, arguments)  # raises on a wrong or missing option


@pytest.mark.parametrize("name", main.commands)
def test_every_option_stands_once_under_a_heading(name):
    found, _ = sections(name)
    assert found.pop("Help").split()[:2] == ["-h,", "--help"]
    groups = [re.findall(r"^  (--[\w-]+)", text, re.MULTILINE) for text in found.values()]
    flags = [p.opts[0] for p in main.commands[name].params if p.param_type_name == "option"]
    assert [flag for group in groups for flag in group] == flags
    assert max(map(len, groups)) <= 8
