"""Holds the bibliography to the works that the source and the manual cite."""

import re
from pathlib import Path

import pytest

# The run on the oldest dependencies has the wheel, and no manual.
pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
BIBLIOGRAPHY = ROOT / "docs/bibliography.md"
#: What follows the authors in "Holm (1979)", "Holm's (1979)" and "(Holm, 1979)".
YEAR = re.compile(r"(?:'s?)? \((1[89]\d\d|20\d\d)\)|, (1[89]\d\d|20\d\d)[);]")
ENDS_IN_AUTHOR = re.compile(r"\b([A-ZÖ][a-z]\w*|and others)$")


def citations(text):
    """The words that lead up to each cited year, and that year."""
    text = re.sub(r"\s+(#:? )?", " ", text)
    found = [(text[: m.start()][-100:], m[1] or m[2]) for m in YEAR.finditer(text)]
    return [(words, year) for words, year in found if ENDS_IN_AUTHOR.search(words)]


def is_of(citation, entry):
    (words, cited), (authors, year) = citation, entry
    short = f"{authors.split(',')[0]} and others" if authors.count(",") > 1 else authors
    return cited == year and words.endswith((authors, short))


@pytest.fixture(scope="module")
def entries():
    return re.findall(r"^- (.+?) \((\d{4})\)\.", BIBLIOGRAPHY.read_text("utf-8"), re.MULTILINE)


@pytest.fixture(scope="module")
def cited():
    patterns = "README.md", "docs/*.md", "calibridge/**/*.py"
    paths = {path for pattern in patterns for path in ROOT.glob(pattern)} - {BIBLIOGRAPHY}
    return [found for path in paths for found in citations(path.read_text("utf-8"))]


def test_citations_are_found_in_each_form():
    text = "Holm's (1979) way (Wu, 1986; Guo and\n  # others, 2017), in range(1, 2000) or (N, 2000)"
    found = [(words.split()[-1], year) for words, year in citations(text)]
    assert found == [("Holm", "1979"), ("(Wu", "1986"), ("others", "2017")]


def test_every_citation_is_in_the_bibliography(cited, entries):
    assert [found for found in cited if not any(is_of(found, entry) for entry in entries)] == []


def test_every_entry_is_cited(cited, entries):
    assert [entry for entry in entries if not any(is_of(found, entry) for found in cited)] == []
