from datetime import datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

import calibridge as cb
from tests.helpers.round_trips import cells_of


def test_a_sheet_gets_numbers_and_dates_where_it_can_hold_them(identity_rule, tmp_path):
    row = {"p": 0.5, "n": 7, "d": Decimal("1.25"), "t": datetime(2024, 1, 5), "s": timedelta(1.25)}
    pq.write_table(pa.Table.from_pylist([row]), tmp_path / "in.parquet")
    cb.apply_rule(identity_rule, tmp_path / "in.parquet", out=tmp_path / "out.xlsx")
    found = cells_of(tmp_path / "out.xlsx")
    assert {name: found[name][0] for name in row} == row
    cb.apply_rule(identity_rule, tmp_path / "out.xlsx", out=tmp_path / "out.csv", prefix="again_")
    assert cells_of(tmp_path / "out.csv")["s"] == ["30:00:00"]
