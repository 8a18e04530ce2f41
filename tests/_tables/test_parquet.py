import subprocess
import sys

import pandas as pd

import calibridge as cb
from tests.helpers.round_trips import cells_of


def test_parquet(tmp_path, table):
    table.astype({"site": "category"}).to_parquet(tmp_path / "t.parquet")
    found = cb.read_table(tmp_path / "t.parquet", text="site")
    pd.testing.assert_frame_equal(found, table, check_dtype=False)


def test_pandas_index_and_periods_in_a_fresh_process(identity_rule, tmp_path):
    rows = 70_000  # more than one batch
    frame = pd.DataFrame(
        {"p": 0.5, "month": pd.Period("2024-01")}, pd.RangeIndex(1001, 1001 + rows)
    )
    frame.rename_axis("id").to_parquet(tmp_path / "in.parquet")
    script = "import calibridge as cb; cb.apply_rule('rule.json', 'in.parquet', out='out.csv')"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    found = cells_of(tmp_path / "out.csv")
    assert found["id"] == [str(i) for i in frame.index]
    assert set(found["month"]) == {"2024-01"}
    assert cb.read_table(tmp_path / "in.parquet", columns="id")["id"].tolist() == list(frame.index)
