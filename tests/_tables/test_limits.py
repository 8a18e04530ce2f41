import gzip
import zipfile

import pandas as pd
import pytest

import calibridge as cb
from calibridge._tables import limits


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
