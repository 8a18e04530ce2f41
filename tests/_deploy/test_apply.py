from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import calibridge as cb


@pytest.mark.parametrize(
    ("before", "after", "encoding"),
    [
        (
            'id,p,note\n00007,0.30,"a, ""b""\nc"\n\n1e5,.90,NA\n',
            'id,p,note,probability,decision\n00007,0.30,"a, ""b""\nc",0.5,0\n1e5,.90,NA,1,1\n',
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
