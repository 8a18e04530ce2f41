import openpyxl
import pytest

import calibridge as cb


def test_workbooks(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active.append(["Read me"])
    for name in ("first", "second"):
        sheet = book.create_sheet(name)
        for row in (["Title"], [], ["Y", "p", name], [True, 0.125, 1], [], [False, "0.5", 2]):
            sheet.append(row)
    book.save(path)
    found = cb.read_table(path, columns=["y", "p", "second"])
    assert found.to_numpy().tolist() == [[True, 0.125, 1], [False, 0.5, 2]]
    with pytest.raises(ValueError, match="several sheets: 'first', 'second'"):
        cb.read_table(path, columns="p")
    assert list(cb.read_table(path, table="First")) == ["Y", "p", "first"]


def test_a_formatted_empty_cell_does_not_widen_a_sheet(tmp_path):
    book = openpyxl.Workbook()
    for row in [["y", "p"], *[[1, 0.5]] * 4000]:
        book.active.append(row)
    book.active["XFD1"].number_format = "0.00"
    book.save(tmp_path / "in.xlsx")
    assert cb.read_table(tmp_path / "in.xlsx").shape == (4000, 2)
