"""Other libraries' frames, other programs' files, and text that stands for numbers or dates."""

import gzip
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import calibridge as cb
from calibridge._cli import main
from calibridge._contest.features import feature_table
from calibridge._tables.columns import select_columns
from calibridge._tables.date_order import date_order

DATA = {"y": [0, 1, 0, 1], "p": [0.125, 0.25, 0.5, 0.75], "site": ["007", "007", "a b", "a b"]}
NAMES = {"outcome": "y", "scores": ["p"], "group": "site"}


def assert_is_data(data):
    found = select_columns(data, **NAMES)
    assert found.sampling.events.tolist() == DATA["y"]
    assert found.scores["p"].tolist() == DATA["p"]
    assert [found.group_labels[code] for code in found.group_codes] == DATA["site"]


@pytest.fixture
def rule():
    table = {"y": [0, 1, 0, 1] * 5, "p": [0.1, 0.2, 0.4, 0.8] * 5}
    return cb.fit_rule(table, outcome="y", score="p", cost_fp=3, cost_fn=1, method="isotonic")


def test_arrow_tables_and_columns():
    table = pa.table(DATA | {"unused": [[1], [], None, [2]]})
    for data in (table, table.to_batches()[0], {name: table[name] for name in DATA}):
        assert_is_data(data)
    assert cb.brier_score(table["y"], table["p"]) == (1 + 36 + 16 + 4) / 256
    ids = pa.table(DATA | {"site": [2**53, 2**53 + 1, 2**53, None]})
    with pytest.warns(cb.CalibrationWarning, match="Dropped 1"):
        assert len(select_columns(ids, **NAMES, drop_missing=True).group_labels) == 2


@pytest.mark.parametrize("cells", [[0, 1, None], [True, False, None], ["no", "yes", None]])
def test_a_null_in_an_arrow_column_is_missing(cells):
    for column in (pa.array(cells), pa.array(cells).dictionary_encode()):
        for form in (column, pa.chunked_array([column])):
            with pytest.raises(cb.InputError, match="1 missing value"):
                cb.brier_score(form, [0.5] * 3)


def test_polars_frames_and_columns():
    pl = pytest.importorskip("polars")
    frame = pl.DataFrame(DATA)
    for data in (frame, frame.lazy(), frame.cast({"site": pl.Categorical}), frame.to_dict()):
        assert_is_data(data)
    assert cb.brier_score(frame["y"], frame["p"]) == (1 + 36 + 16 + 4) / 256
    with pytest.raises(cb.InputError, match="1 missing value"):
        cb.brier_score(pl.Series([True, None]), [0.5, 0.5])


def test_scores_named_by_a_frames_columns(tmp_path):
    frame = pd.DataFrame({"y": DATA["y"] * 20, "p": DATA["p"] * 20})
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    found = cb.diagnose(path, outcome="y", score=frame.columns[1:], metrics="brier", n_resamples=0)
    assert set(found.metrics.score) == {"p"}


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


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.orc", "x", r"\.orc files are not read"),
        ("t.parquet.gz", "x", "unpack it first"),
        ("t.json", '[{"p": 1}]', "JSON Lines.*Line 1"),
        ("t.jsonl", '{"p": 1}\n{"p": 1, "p": 2}', "repeats a name.*Line 2"),
        ("t.feather", "x", "cannot be read as Feather"),
        ("t.dta", "x", r"Stata files need an extra.*calibridge\[readstat\]"),
    ],
)
def test_what_is_not_read_is_named(tmp_path, monkeypatch, name, text, message):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    (tmp_path / name).write_text(text)
    with pytest.raises(cb.InputError, match=message):
        cb.read_table(tmp_path / name)


def test_standard_input_with_the_reading_flags(tmp_path, rule):
    cb.save_rule(rule, path := tmp_path / "rule.json")
    flags = ["--header-row", "2", "--separator", ":"]
    done = CliRunner().invoke(main, ["apply", str(path), "-", *flags], "p\nid:p\n007:0.30\n")
    assert done.stdout == "id:p:probability:decision\n007:0.30:0.5:0\n"


@pytest.mark.parametrize(
    ("ending", "writer"), [("dta", "write_dta"), ("sav", "write_sav"), ("xpt", "write_xport")]
)
def test_stata_spss_and_sas(tmp_path, ending, writer):
    path = tmp_path / f"t.{ending}"
    getattr(pytest.importorskip("pyreadstat"), writer)(pd.DataFrame(DATA), str(path))
    assert_is_data(path)


@pytest.mark.parametrize("ending", ["dta", "sav"])
def test_value_labels_are_shown_unless_they_say_what_the_codes_do(tmp_path, ending):
    write = getattr(pytest.importorskip("pyreadstat"), f"write_{ending}")
    path = str(tmp_path / f"t.{ending}")
    write(pd.DataFrame(DATA), path, variable_value_labels={"y": {0: "No", 1: "Yes"}})
    assert_is_data(path)
    write(pd.DataFrame(DATA), path, variable_value_labels={"y": {0: "Yes", 1: "No"}})
    with pytest.warns(cb.CalibrationWarning, match="'y' .0 = 'Yes', 1 = 'No'"):
        assert_is_data(path)


def test_a_user_missing_code_is_no_outcome_and_is_copied(tmp_path, rule):
    frame, path = pd.DataFrame(DATA | {"y": [0, 9, 0, 1]}), str(tmp_path / "t.sav")
    pytest.importorskip("pyreadstat").write_sav(frame, path, missing_ranges={"y": [9]})
    with pytest.warns(cb.CalibrationWarning, match="1 value that the file declares missing"):
        assert cb.read_table(path).y.isna().tolist() == [False, True, False, False]
    cb.apply_rule(rule, path, out=tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").y.tolist() == [0, 9, 0, 1]


AMOUNTS = np.arange(-20, 30) * 130.25


@pytest.mark.parametrize(
    "spell",
    [
        "${:,.2f}".format,
        "{} kg".format,
        lambda x: f"({-x})" if x < 0 else str(x),
        lambda x: f"(${-x:,.2f})" if x < 0 else f"${x:,.2f}",
    ],
)
def test_features_written_as_amounts(spell):
    table = pd.DataFrame({"x": [*map(spell, AMOUNTS), *["unknown"] * 7, None]}, index=[0] * 58)
    with pytest.warns(cb.CalibrationWarning, match="as numbers.*7 other values, such as 'unknown'"):
        found = feature_table(table, [], ())
    np.testing.assert_array_equal(found.x, [*AMOUNTS, *[np.nan] * 8])
    assert table.x.iloc[50] == "unknown"


def test_features_written_as_dates():
    days = pd.date_range("2024-01-01", periods=50)
    with pytest.warns(cb.CalibrationWarning, match="taken as dates"):
        found = feature_table(pd.DataFrame({"x": days.strftime("%Y-%m-%d")}), [], ())
    assert found.x.tolist() == days.tolist()


@pytest.mark.parametrize("form", ["{0} {1}", "€1.{0}", "{0},5 kg", "03/04/1{0}", "00{0}"])
def test_features_with_no_sure_reading_stay_categories_and_say_so(form):
    cells = [form.format(100 + i, "kg" if i % 2 else "lb") for i in range(50)] * 2
    with pytest.warns(cb.CalibrationWarning, match=f"categories.*{cells[0]}"):
        assert feature_table(pd.DataFrame({"x": cells}), [], ()).x.tolist() == cells


@pytest.mark.parametrize(
    "dates",
    [
        ["03/04/2024", "13/03/2024", "01/05/2024"],
        ["04/03/2024", "03/13/2024", "05/01/2024"],
        ["3.4.2024 9:30", "13.3.2024 10:00", "1.5.2024 0:00"],
        ["03042024", "13032024", "01052024"],
        [3042024, 13032024, 1052024],
        [20240403, 20240313, 20240501],
        ["01.2024", "12.2023", "02.2024"],
    ],
)
def test_dates_are_ordered_in_time(dates):
    assert date_order(pd.Series(dates)).tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["03/04/2024", "04/03/2024"], "day or the month first, as in '03/04/2024'"),
        (["03042024", "04032024"], "day or the month first, as in '03042024'"),
        (["13/04/2024", "04/13/2024"], "day first in '13/04/2024', and the month first in '04/13"),
        (["03/04/24", "04/03/24"], "has '03/04/24'"),
        (["03-04-05", "04-03-05"], "has '03-04-05'"),
    ],
)
def test_doubtful_dates_are_refused(dates, message):
    with pytest.raises(cb.InputError, match=message):
        date_order(pd.Series(dates))
