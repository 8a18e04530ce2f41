import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.validation import BRIER, TIDY, VALIDATE, source


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pairs": {}}, "one or more R expressions"),
        ({"pairs": {"f(obs)": "aucc"}}, "got 'aucc'"),
        ({"pairs": {"": "auc"}}, "must be an R expression"),
        ({"cases": 5}, "give r_source or pairs"),
        ({"r_library": "dplyr"}, "give r_source or pairs"),
        ({"pairs": {"1": cb.Pair("auc", name="2"), "2": "auc"}}, "Two pairs are named '2'"),
        ({"record": "a.json", "replay": "a.json"}, "record and replay cannot be combined"),
        ({"data": {"x": [1]}, "pairs": {"1": "auc"}}, "Name the columns"),
        ({"data": {"x": [1]}, "pairs": {"data": len}, "outcome": "x"}, "needs neither"),
        ({"data": {"x": [1]}, "pairs": {"data": len}, "drop_missing": True}, "drop_missing is for"),
        ({"data": {"x": [1]}, "pairs": {"data": len}, "pos_label": 0}, "pos_label is for"),
        ({"data": {"x": []}, "pairs": {"data": len}}, "no rows"),
        ({"cases": -1}, "cases"),
        ({"tolerance": np.nan}, "tolerance"),
    ],
)
def test_bad_options_are_refused_before_r_starts(options, message):
    with pytest.raises(cb.InputError, match=message):
        cb.validate(**options)


@pytest.mark.r
@pytest.mark.usefixtures("table_file")
def test_the_bundled_reference_agrees_on_spambase():
    result = cb.validate()
    cb.write_report(result, "r.html")
    report = json.loads(result.to_json())
    unjudged = [row for row in report["checks"] if row["status"] not in ("pass", "opinion")]
    assert all("is missing: run install.packages" in row["detail"] for row in unjudged)
    has_binom = "binom" in report["versions"]  # Debian has none
    assert report["verdict"] == ("passed" if has_binom else "incomplete")
    assert report["counts"]["pass"] >= (47 if has_binom else 35)
    assert report["counts"]["opinion"] >= 1
    assert report["data_sha256"] in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.r
@pytest.mark.usefixtures("table_file")
def test_a_tidyverse_source_passes_until_a_constant_changes(run):
    rows = json.loads(run(VALIDATE, TIDY, "--format=json").stdout)["checks"]
    compared = {row["quantity"]: row["status"] for row in rows if row["status"] != "skipped"}
    assert compared == dict.fromkeys(["brier_score", "qmse_error", "get_summary_bins"], "pass")
    wrong = source(TIDY.read_text().replace("scores, k = 10)", "scores, k = 9)"))
    assert "DISAGREE on 1 of 3" in run(VALIDATE, wrong, status=1).stdout


@pytest.mark.r
@pytest.mark.usefixtures("table_file")
@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("unrelated <- function() 1", "Nothing was compared"),
        ("brier_score <- function(", "mine.R could not be sourced"),
        (f"{BRIER}quit(status = 0)", "R crashed or quit"),
        ("tibble(x = 1)", "--r-library dplyr"),
        ("library(nonesuch)", 'install.packages("nonesuch")'),
    ],
)
def test_unusable_sources_exit_2(run, code, message):
    assert message in run(VALIDATE, source(code), status=2).stderr


@pytest.mark.r
@pytest.mark.usefixtures("table_file")
def test_threads_get_the_same_result(table):
    from calibridge._validation.session import reference_sources

    def check(_):
        return cb.validate(table, outcome="y", score="good", r_source=reference_sources()).checks

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(check, range(2))
    pd.testing.assert_frame_equal(first, second)
    assert first.set_index("quantity").status["local_calib_score"] == "pass"
