import gzip

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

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


@pytest.mark.parametrize("stream", [False, True])
def test_a_partitions_name_may_have_a_space(tmp_path, table, stream):
    towns = table.assign(**{"home town": table.site.map({"EU": "Le Mans", "NA": "a/b=%20"})})
    pq.write_to_dataset(pa.table(towns), tmp_path, ["home town"])
    named = {"outcome": "y", "score": "good", "group": "home town", "metrics": "brier"}
    found, expected = (cb.diagnose(d, **named, stream=stream) for d in (tmp_path, towns))
    pd.testing.assert_frame_equal(found.metrics, expected.metrics)
    assert list(cb.read_table(tmp_path)) == list(towns)


def test_dasks_parts_are_in_order_and_without_its_index(tmp_path):
    for part in range(12):
        rows = pd.DataFrame({"row": [2 * part, 2 * part + 1]}, [0, 7])
        rows.rename_axis("__null_dask_index__").to_parquet(tmp_path / f"part.{part}.parquet")
    assert cb.read_table(tmp_path).to_dict("list") == {"row": list(range(24))}
    assert cb.read_table(tmp_path / "part.1.parquet").to_dict("list") == {"row": [2, 3]}


def test_parts_of_which_only_some_hold_a_dictionary(tmp_path):
    frame = pd.DataFrame(DATA)
    frame[:2].astype({"site": "category"}).to_parquet(tmp_path / "0.parquet", index=False)
    frame[2:].to_parquet(tmp_path / "1.parquet", index=False)
    assert_is_data(tmp_path)


@pytest.mark.parametrize("ending", ["feather", "parquet"])
def test_polars_own_types(tmp_path, rule, ending):
    pl = pytest.importorskip("polars")
    plain, path = pl.DataFrame(DATA), tmp_path / f"t.{ending}"
    ids = plain.with_columns(id=pl.Series([2**100, 1, None, -2], dtype=pl.Int128))
    factors = [plain.cast({"site": kind}) for kind in (pl.Categorical, pl.Enum(["a b", "007"]))]
    for frame in (*factors, ids):
        (frame.write_ipc if ending == "feather" else frame.write_parquet)(path)
        assert_is_data(path)
        cb.apply_rule(rule, path, out=tmp_path / "out.csv")
        assert (
            cb.read_table(tmp_path / "out.csv", text=["site", *frame.columns[3:]]).site[0] == "007"
        )
    assert cb.read_table(tmp_path / "out.csv", text=["id", "site"]).id[0] == str(2**100)
    with pytest.raises(cb.InputError, match=r"Int128.*cannot be streamed"):
        cb.diagnose(path, outcome="y", score="p", stream=True)


def test_no_output_goes_into_the_folder_that_is_read(tmp_path, rule, run):
    (folder := tmp_path / "parts").mkdir()
    pd.DataFrame(DATA).to_parquet(folder / "0.parquet")
    cb.save_rule(rule, "rule.json")
    for line in (
        "apply rule.json parts --out parts/out.parquet",
        "apply rule.json parts/ --out ./parts/../parts/new/out.csv",
        "metrics parts --outcome y --score p --out parts/results",
        "fit parts --outcome y --score p --out parts/rule.json",
    ):
        assert "inside the input folder" in run(line, status=2).stderr
    assert [path.name for path in folder.iterdir()] == ["0.parquet"]
    run("apply rule.json parts --out parts/_decided.parquet")
    assert len(cb.read_table(folder)) == 4
