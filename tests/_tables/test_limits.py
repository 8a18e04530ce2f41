import gzip
import zipfile

import openpyxl
import pandas as pd
import pytest

import calibridge as cb
from calibridge._tables import limits, workbook


def test_limits(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2**20)
    monkeypatch.setattr(limits, "FILE_BYTES", 2**21)
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", bytes(2**22))
    pd.DataFrame({"p": [0.5] * 2**19}).to_parquet(tmp_path / "bomb.parquet")
    for path in (
        tmp_path / "bomb.xlsx",
        tmp_path / "bomb.parquet",
        saved(gzip.compress(bytes(2**22)), "bomb.rds"),
    ):
        with pytest.raises(ValueError, match="unpacked size is beyond the limit"):
            cb.read_table(path)
    with pytest.raises(ValueError, match="size is beyond the limit of 2 MiB"):
        cb.read_table(saved(bytes(2**22)))


@pytest.mark.parametrize("is_filled", [True, False])
def test_a_large_sheet_is_refused_before_its_rows_are_parsed(tmp_path, monkeypatch, is_filled):
    book = openpyxl.Workbook()
    for row in [["p"], *[[0.5]] * 2000]:
        book.active.append(row)
    for row in [1990] if is_filled else range(1000, 2000):
        book.active.cell(row, 1000, 1 if is_filled else None).number_format = "0.0"
    book.save(path := tmp_path / "t.xlsx")
    assert len(cb.read_table(path, columns="p")) == 2000
    parsed = []
    monkeypatch.setattr(limits, "SHEET_CELLS", 40_000)
    monkeypatch.setattr(workbook, "_without_padding", lambda row: parsed.append(row) or row)
    with pytest.raises(cb.InputError, match="limit of 40,000 cells"):
        cb.read_table(path, columns="p")
    assert len(parsed) == 100
