"""Fitting, storing and applying rules."""

import json
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import calibridge as cb
from calibridge._calibrators.method_table import METHODS
from tests.reference import FOLDER

VERSION_1 = FOLDER / "rule_v1.json"
COSTS = {"cost_fp": 3, "cost_fn": 1}


@pytest.fixture
def rule():
    """Maps 0.3 to 0.5 and 0.9 to 1, and acts from 0.75."""
    rows = {"y": [0, 1, 0, 1] * 5, "p": [0.1, 0.2, 0.4, 0.8] * 5}
    return cb.fit_rule(rows, outcome="y", score="p", method="isotonic", **COSTS)


@pytest.mark.filterwarnings("ignore:.*(The map falls|has a gap)")
@pytest.mark.parametrize("method", METHODS)
def test_a_loaded_rule_predicts_exactly_the_same(method, table, tmp_path):
    options = {"method": method, "weight": "w", "group": "site", "cutoff": "empirical"}
    cb.save_rule(cb.fit_rule(table, outcome="y", score="good", **options, **COSTS), tmp_path / "r")
    loaded, rows = cb.load_rule(tmp_path / "r"), table[table.site == "NA"]
    expected = cb.make_calibrator(method).fit(rows.good, rows.y, rows.w).predict(rows.good)
    assert_array_equal(loaded.predict(table.good, group=table.site)[rows.index], expected)
    assert loaded.threshold["NA"] == cb.best_threshold(
        rows.y, expected, sample_weight=rows.w, **COSTS
    )


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("identity", [0, 0.5, 0.75]),
        ("logistic", [0.5, 0.75, 27**0.5 / (1 + 27**0.5)]),
        ("beta", [0, 1 / 3, 9 / 13]),
        ("linear", [0.1, 0.35, 0.6]),
        ("step", [0.1, 0.6, 0.6]),
        ("log_odds", [0.5, 0.5, 0.9]),
        ("extended_linear", [0, 0.35, 0.6]),
        ("hermite", [0.375, 0.3125, 0.5]),
        ("average", [0.25, 0.5, 0.625]),
    ],
)
def test_format_version_1_still_opens(kind, expected):
    found = cb.load_rule(VERSION_1).predict([0, 0.5, 0.75], group=[kind] * 3)
    assert_allclose(found, expected, atol=1e-11)


def test_never_and_always_survive_the_file(tmp_path):
    cb.save_rule(cb.load_rule(VERSION_1), tmp_path / "again.json")
    assert cb.load_rule(tmp_path / "again.json").threshold == cb.load_rule(VERSION_1).threshold
    assert cb.load_rule(tmp_path / "again.json").decide(
        [1, 0], group=["identity", "step"]
    ).tolist() == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "format version 3, which is newer"),
        ('"version": 1', '"version": true', "damaged"),
        ("calibridge-rule", "other", "not a calibridge rule file"),
        ('"parts": [', '"parts": ', "damaged"),
        ('"slope"', '"slop"', "'slope' is missing"),
        ('"hermite",\n    "knots', '"pickle",\n    "knots', "kind must be one of"),
        ("0.75\n", "0.1\n", "knots do not rise"),
        ("0.6\n", "0.6, 0.7\n", "lengths differ"),
        ("0.6\n", "6\n", "values must hold probabilities"),
        ('"a": 2.0', '"a": NaN', "a must be a number"),
        ('"never"', '"sometimes"', "threshold"),
        ('"cost_fp": 1.0', '"cost_fp": -1', "positive"),
        ('"cost_fp"', '"cost_fn"', "twice"),
        ('"yes"', "[" * 20 + "]" * 20, "nesting"),
        pytest.param('"yes"', "[" * 10**6, "nesting", id="very deep"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_by_name(tmp_path, old, new, message):
    (tmp_path / "bad.json").write_text(VERSION_1.read_text().replace(old, new))
    with pytest.raises(ValueError, match=rf"bad\.json: .*{message}"):
        cb.load_rule(tmp_path / "bad.json")


def test_the_file_holds_no_training_rows(table, tmp_path):
    cb.save_rule(cb.fit_rule(table, outcome="y", score="good", **COSTS), tmp_path / "r")
    assert len(json.loads((tmp_path / "r").read_text())["parts"][0]["map"]["knots"]) < 30


@pytest.mark.parametrize(
    ("before", "after", "encoding"),
    [
        (
            'id,p,note\n00007,0.30,"a, ""b""\nc"\n\n1e5,90%,NA\n',
            'id,p,note,probability,decision\n00007,0.30,"a, ""b""\nc",0.5,0\n1e5,90%,NA,1,1\n',
            "utf-8-sig",
        ),
        ("Ort;P\r\nKöln;0,3\r\n", "Ort;P;probability;decision\r\nKöln;0,3;0,5;0\r\n", "cp1252"),
    ],
)
def test_apply_keeps_the_users_cells(rule, tmp_path, before, after, encoding):
    (tmp_path / "in.csv").write_bytes(before.encode(encoding))
    cb.apply_rule(rule, tmp_path / "in.csv", out=tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == after.encode(encoding)


def test_apply_to_other_formats_keeps_text_as_text(rule, tmp_path):
    (tmp_path / "in.csv").write_text("id,p\n00007,0.3\n=1+1,0.9\n")
    cb.apply_rule(rule, tmp_path / "in.csv", out=tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells[1:]] == [("00007", "s"), ("=1+1", "s")]
    cb.apply_rule(rule, tmp_path / "out.xlsx", out=tmp_path / "out.parquet", prefix="new_")
    found = pd.read_parquet(tmp_path / "out.parquet")
    assert found[["id", "new_decision"]].to_numpy().tolist() == [["00007", 0], ["=1+1", 1]]


def test_a_fault_in_a_late_batch_leaves_the_old_output(rule, tmp_path):
    source, out = tmp_path / "in.csv", tmp_path / "out.csv"
    source.write_text("note,p\n" + f"{'x' * 100},0.3\n" * 90_000 + "y,\n")
    out.write_text("old")
    with pytest.raises(ValueError, match="'p' has 1 missing value in 90,001 rows"):
        cb.apply_rule(rule, source, out=out)
    assert (out.read_text(), len(list(tmp_path.iterdir()))) == ("old", 2)
    with pytest.warns(cb.CalibrationWarning, match="Dropped 1 of 90,001"):
        cb.apply_rule(rule, source, out=out, drop_missing=True)
    assert_array_equal(pd.read_csv(out).probability, np.full(90_000, 0.5))


def test_apply_overwrites_neither_a_column_nor_its_input(rule, tmp_path):
    (source := tmp_path / "in.csv").write_text("p,Decision\n0.3,keep\n")
    with pytest.raises(ValueError, match="'Decision' already"):
        cb.apply_rule(rule, source, out=tmp_path / "out.csv")
    with pytest.raises(ValueError, match="also an input"):
        cb.apply_rule(rule, source, out=source, prefix="new_")


def test_an_unknown_group_is_refused():
    with pytest.raises(ValueError, match="no part for the group 'other'"):
        cb.load_rule(VERSION_1).predict([0.5], group=["other"])
    with pytest.raises(ValueError, match="no pooled part"):
        cb.load_rule(VERSION_1).predict([0.5], group=["other"], unseen_group="pooled")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.assign(y=1 - rows.y), "Events have clearly lower values of 'good'"),
        (lambda rows: rows.assign(w=0.1), "600 rows count as 60"),
        (lambda rows: rows[:8].assign(w=1), "of the rarer class"),
    ],
)
def test_a_doubtful_fit_warns(table, change, message):
    with pytest.warns(cb.CalibrationWarning, match=message):
        cb.fit_rule(change(table), outcome="y", score="good", weight="w", **COSTS)


@pytest.mark.parametrize(
    ("fitted", "applied"), [(["2.0", "10.0"], [2, 10]), (["False", "True"], ["FALSE", True])]
)
def test_groups_match_however_they_were_saved(table, fitted, applied):
    table["site"] = np.resize(fitted, 600)
    rule = cb.fit_rule(table, outcome="y", score="good", group="site", **COSTS)
    assert list(rule.threshold) == [str(label).upper() for label in applied]
    assert_array_equal(
        rule.predict([0.5, 0.5], group=applied), rule.predict([0.5, 0.5], group=fitted)
    )
    assert rule.predict(0.5, group=applied[0]) == rule.predict([0.5], group=fitted[:1])


def test_apply_keeps_a_sheets_dates_and_mixed_cells(rule, tmp_path):
    book = openpyxl.Workbook()
    for row in (["day", "x", "p"], [date(2024, 1, 5), 1.234, 0.3], [None, "NA", 0.9]):
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    cb.apply_rule(rule, tmp_path / "in.xlsx", out=tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines[1:] == ["2024-01-05,1.234,0.3,0.5,0", ",NA,0.9,1,1"]


def test_an_empty_cell_in_a_single_column_is_missing(rule, tmp_path):
    (tmp_path / "in.csv").write_text('p\n0.3\n""\n0.9\n\n')
    with pytest.raises(ValueError, match="1 missing value in 3 rows"):
        cb.apply_rule(rule, tmp_path / "in.csv", out=tmp_path / "out.csv")


def test_a_rule_acts_at_its_threshold_and_says_so(table):
    rule = cb.fit_rule(table, outcome="y", score="good", method="none", **COSTS)
    assert rule.decide([np.nextafter(0.75, 0), 0.75]).tolist() == [False, True]
    assert "at least 0.75" in str(rule)
    text = str(cb.load_rule(VERSION_1))
    assert "never in group 'identity'" in text
    assert "always in group 'step'" in text


def test_a_table_in_place_of_scores_is_not_taken_for_predict_proba(rule):
    rows = pd.DataFrame({"p": [0.1, 0.8], "y": [0, 1]})
    with pytest.raises(cb.InputError, match=r"\)\. From a data frame, pass one column"):
        rule.predict(rows)
    with pytest.raises(cb.InputError, match="From predict_proba"):
        rule.predict(rows.to_numpy())
