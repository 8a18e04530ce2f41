from pathlib import Path

import pytest

from tests.helpers.validation import BRIER, VALIDATE, source, validate


@pytest.mark.r
@pytest.mark.usefixtures("table_file")
def test_a_function_that_nothing_checked_is_named(run):
    code = source(f"{BRIER}auc <- function(obs, scores) 999")
    assert "Not checked: auc." in run(VALIDATE, code, "--report=r.html").stdout
    assert "Not checked: auc." in Path("r.html").read_text(encoding="utf-8")
    pairs = {"list(auc = 1)$auc": lambda y, p: 1}
    assert validate(pairs, r_source=code).unchecked == ("auc",)


@pytest.mark.r
@pytest.mark.usefixtures("table_file")
def test_fields_that_only_r_returns_are_named():
    code = "get_summary_bins <- function(obs, scores) list(nb = rep(length(obs) / 10, 10), own = 9)"
    assert "only R returns them: own." in " ".join(str(validate(r_source=source(code))).split())
