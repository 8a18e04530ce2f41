import gzip

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import calibridge as cb
from tests.helpers.formats import DATA, assert_is_data


def test_a_parquet_folder_keeps_its_partitions_and_every_files_columns(tmp_path, rule):
    folder = tmp_path / "parts"
    pq.write_to_dataset(pa.table(DATA | {"year": [2024] * 4}), folder, ["site", "year"])
    (folder / "_SUCCESS").touch()
    assert_is_data(folder)
    (last := folder / "site=z" / "year=__HIVE_DEFAULT_PARTITION__").mkdir(parents=True)
    pq.write_table(pa.table({"y": [1], "p": [0.5], "late": ["x"]}), last / "0.parquet")
    cb.apply_rule(rule, folder, out=tmp_path / "out.parquet")
    found = pq.read_table(tmp_path / "out.parquet").to_pydict()
    assert found["site"] == [*DATA["site"], "z"]
    assert (found["year"], found["late"]) == ([2024] * 4 + [None], [None] * 4 + ["x"])


def test_feather_and_json_lines(tmp_path):
    with pa.ipc.new_file(str(tmp_path / "t.feather"), pa.table(DATA).schema) as file:
        file.write(pa.table(DATA))
    lines = pd.DataFrame(DATA).to_json(orient="records", lines=True)
    (tmp_path / "t.jsonl").write_text(lines + "\n", encoding="utf-8-sig")
    (tmp_path / "t.ndjson.gz").write_bytes(gzip.compress(lines.encode()))
    for name in ("t.feather", "t.jsonl", "t.ndjson.gz"):
        assert_is_data(tmp_path / name)


def test_a_pandas_index_in_feather_and_in_a_folder(tmp_path, rule):
    table = pd.DataFrame(DATA, index=pd.RangeIndex(1001, 1005, name="id"))
    with pa.ipc.new_file(str(tmp_path / "t.feather"), pa.table(table).schema) as file:
        file.write(pa.table(table))
    (tmp_path / "parts").mkdir()
    for start in (0, 2):
        table.iloc[start : start + 2].to_parquet(tmp_path / "parts" / f"{start}.parquet")
    for name in ("t.feather", "parts"):
        cb.apply_rule(rule, tmp_path / name, out=tmp_path / "out.csv")
        assert pd.read_csv(tmp_path / "out.csv").id.tolist() == [1001, 1002, 1003, 1004]
        assert cb.read_table(tmp_path / name, columns="id").id.tolist() == [1001, 1002, 1003, 1004]


def test_json_values_stay_as_written(tmp_path, rule):
    (path := tmp_path / "t.jsonl").write_text(
        '{"p": 0.5, "id": 123456789012345678901, "day": "2024-01-31"}\n{"p": 1, "tags": [1]}\n'
    )
    cb.apply_rule(rule, path, out=tmp_path / "out.parquet")
    found = pq.read_table(tmp_path / "out.parquet").to_pydict()
    assert found["id"] == ["123456789012345678901", None]
    assert (found["day"], found["tags"]) == (["2024-01-31", None], [None, "[1]"])
