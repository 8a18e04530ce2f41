"""Values on their way through `apply`, and group labels by every route."""

import csv
import json
import sqlite3
import subprocess
import sys
import unicodedata
import uuid
from contextlib import closing
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

import calibridge as cb
from calibridge._contest.features import feature_table
from tests.label_cases import DIFFERENT, OLDER, SAME, numbered_rule
from tests.reference import FOLDER
from tests.rule_cases import MAPS, part, rule_of

ROWS = 40
ODD = FOLDER / "odd_tables.rda"
# Older versions cannot write the Parquet files that these tests start from.
VIEW = pa.string_view() if int(pa.__version__.split(".")[0]) >= 21 else pa.large_string()


@pytest.fixture
def rule(tmp_path):
    return rule_of(tmp_path / "rule.json", [part(MAPS["identity"])])


def duration(text):
    hours, minutes, seconds = text.lstrip("-").split(":")
    span = timedelta(hours=int(hours), minutes=int(minutes), seconds=float(seconds))
    return -span if text.startswith("-") else span


def typed_columns(seed):
    """By name: the values, their type, and how a person would read their text."""
    draw = np.random.default_rng(seed)
    # Of every size, so that each column has values that a sheet can hold and some that it cannot.
    whole = [int(draw.integers(-(2**62), 2**62)) >> int(draw.integers(62)) for _ in range(ROWS)]
    spans = [timedelta(microseconds=n % 10**14 // 10 ** (n % 7) * 10 ** (n % 7)) for n in whole]
    moments = [datetime(1898, 6, 1) + span for span in spans]
    words = ["007", "=1+1", 'a "b", c', "two\nlines", " Łódź ", "#N/A", "1e5", "NA", "2024-01"]
    texts = [str(word) for word in draw.choice(words, ROWS)]
    doubles = draw.normal(size=ROWS) * 10.0 ** draw.integers(-30, 30, ROWS)
    return {
        "whole": (whole, pa.int64(), int),
        "unsigned": ([2**64 - 1 - abs(n) for n in whole], pa.uint64(), int),
        "double": ([*doubles[2:].tolist(), np.inf, 0.1 + 0.2], pa.float64(), float),
        "decimal": ([Decimal(n) / 100 for n in whole], pa.decimal128(22, 2), Decimal),
        "long": ([Decimal(10**19 + i) for i in range(ROWS)], pa.decimal128(20), Decimal),
        "flag": ([n > 0 for n in whole], pa.bool_(), lambda text: text.lower() == "true"),
        "text": (texts, pa.string(), str),
        "view": (texts, VIEW, str),
        "category": (texts, pa.dictionary(pa.int32(), pa.string()), str),
        "day": ([m.date() for m in moments], pa.date32(), lambda t: date.fromisoformat(t[:10])),
        "moment": (moments, pa.timestamp("us"), datetime.fromisoformat),
        "zoned": (
            [moment.replace(year=2024, day=1, tzinfo=UTC) for moment in moments],
            pa.timestamp("us", "Europe/Paris"),
            datetime.fromisoformat,
        ),
        "clock": ([m.time() for m in moments], pa.time64("us"), time.fromisoformat),
        "span": ([span - timedelta(300) for span in spans], pa.duration("us"), duration),
        "uuid": ([uuid.UUID(bytes=draw.bytes(16)) for _ in whole], pa.uuid(), uuid.UUID),
        "list": ([[n, None] for n in whole], pa.list_(pa.int64()), json.loads),
        "record": ([{"a": t} for t in texts], pa.struct({"a": pa.string()}), json.loads),
    }


def cells_of(path):
    """Read without calibridge."""
    if path.suffix in (".parquet", ".feather"):
        return (pq if path.suffix == ".parquet" else feather).read_table(path).to_pydict()
    if path.suffix == ".xlsx":
        names, *rows = openpyxl.load_workbook(path).active.values
    else:
        with path.open(newline="", encoding="utf_8") as file:
            names, *rows = csv.reader(file, delimiter="," if path.suffix == ".csv" else "\t")
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


@pytest.mark.parametrize("first", ["csv", "tsv", "xlsx", "parquet"])
@pytest.mark.parametrize("second", ["csv", "tsv", "xlsx", "parquet", "feather"])
def test_every_type_survives_every_pair_of_formats(rule, tmp_path, first, second):
    columns = typed_columns(seed=list(f"{first}{second}".encode()))
    arrays = {"p": pa.array(np.linspace(0, 1, ROWS + 1))}
    for name, (values, kind, _) in columns.items():
        stored = [value.bytes for value in values] if name == "uuid" else values
        arrays[name] = pa.array([*stored, None], kind)
    paths = [tmp_path / name for name in ("in.parquet", f"one.{first}", f"two.{second}")]
    pq.write_table(pa.table(arrays), paths[0])
    cb.apply_rule(rule, paths[0], out=paths[1])
    cb.apply_rule(rule, paths[1], out=paths[2], prefix="again_")
    for path in paths[1:]:
        found = cells_of(path)
        for name, (values, _, read) in columns.items():
            *cells, missing = found[name]
            assert missing in (None, ""), (path.name, name)
            for cell, value in zip(cells, values, strict=True):
                if isinstance(cell, str) or (name in ("decimal", "day") and cell != value):
                    cell = read(str(cell))
                assert cell == value, (path.name, name)


def test_a_sheet_gets_numbers_and_dates_where_it_can_hold_them(rule, tmp_path):
    row = {"p": 0.5, "n": 7, "d": Decimal("1.25"), "t": datetime(2024, 1, 5), "s": timedelta(1.25)}
    pq.write_table(pa.Table.from_pylist([row]), tmp_path / "in.parquet")
    cb.apply_rule(rule, tmp_path / "in.parquet", out=tmp_path / "out.xlsx")
    found = cells_of(tmp_path / "out.xlsx")
    assert {name: found[name][0] for name in row} == row
    cb.apply_rule(rule, tmp_path / "out.xlsx", out=tmp_path / "out.csv", prefix="again_")
    assert cells_of(tmp_path / "out.csv")["s"] == ["30:00:00"]


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_bytes_that_are_no_text_are_refused(rule, tmp_path, ending):
    pq.write_table(pa.table({"p": [0.5], "image": [b"\xff"]}), tmp_path / "in.parquet")
    with pytest.raises(cb.InputError, match=r"Column 'image'.*Write Parquet"):
        cb.apply_rule(rule, tmp_path / "in.parquet", out=tmp_path / f"out.{ending}")
    assert not (tmp_path / f"out.{ending}").exists()


def test_pandas_index_and_periods_in_a_fresh_process(rule, tmp_path):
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


def test_r_columns_are_copied(rule, tmp_path):
    cb.apply_rule(rule, ODD, table="typed", out=tmp_path / "out.csv")
    found = cells_of(tmp_path / "out.csv")
    expected = {
        "g": ["1", "2", ""],
        "h": ["1e+05", "2", ""],
        "id": ["3000000001", "9007199254740993", ""],
        "level": ["b", "", "a"],
        "day": ["2024-01-05", "", "9999-12-31"],
        "time": ["2024-01-05 00:00:00.000000+0100", "2024-07-05 10:30:00.100000+0200", ""],
        "never": ["Inf", "2024-01-05", ""],
        "listed": ["[1, 2]", '["a"]', ""],
        "matrix": ["[1, 4]", "[2, 5]", "[3, 6]"],
        "survival": ["[1.5, 1.0]", "[2.0, 0.0]", "[3.0, 1.0]"],
    }
    assert {name: found[name] for name in expected} == expected


def test_views_within_lists_are_copied_when_rows_are_dropped(rule, tmp_path):
    tags = pa.array([["a"], ["b"]], pa.list_(VIEW))
    pq.write_table(pa.table({"p": [None, 0.5], "tags": tags}), tmp_path / "in.parquet")
    with pytest.warns(cb.CalibrationWarning, match="Dropped 1"):
        cb.apply_rule(rule, tmp_path / "in.parquet", out=tmp_path / "out.csv", drop_missing=True)
    assert cells_of(tmp_path / "out.csv")["tags"] == ['["b"]']


def test_odd_r_tables():
    assert cb.read_table(ODD, table="typed", columns="id")["id"][1] == 2**53 + 1
    assert cb.read_table(ODD, table="formulas", columns="p")["p"].tolist() == [0.25, 0.5, 0.75]
    with pytest.raises(cb.InputError, match="Column 'model'"):
        cb.read_table(ODD, table="formulas")
    with pytest.raises(cb.InputError, match="2 columns could be 'p'"):
        cb.read_table(ODD, table="twins", columns="p")
    assert cb.read_table(FOLDER / "vectors.rds")["y"].tolist() == [0, 1, 1]


def test_a_column_of_lists_is_no_feature():
    table = cb.read_table(ODD, table="typed", columns=["p", "survival"])
    with pytest.warns(cb.CalibrationWarning, match="'survival' holds lists"):
        assert list(feature_table(table, [], ())) == ["p"]


def test_a_formatted_empty_cell_does_not_widen_a_sheet(tmp_path):
    book = openpyxl.Workbook()
    for row in [["y", "p"], *[[1, 0.5]] * 4000]:
        book.active.append(row)
    book.active["XFD1"].number_format = "0.00"
    book.save(tmp_path / "in.xlsx")
    assert cb.read_table(tmp_path / "in.xlsx").shape == (4000, 2)


def fitted_labels(data, **options):
    options |= {"outcome": "y", "score": "p", "group": "g", "method": "none"}
    return list(cb.fit_rule(data, cost_fp=1, cost_fn=1, **options).threshold)


def rows_for(labels):
    rows = 60 * len(labels)
    y = np.arange(rows) // len(labels) % 2
    return pd.DataFrame(
        {"y": y, "p": 0.3 + 0.4 * y, "g": pd.concat([pd.Series(labels)] * 60).array}
    )


@pytest.mark.parametrize("label", SAME)
def test_one_label_by_every_route(tmp_path, label):
    rule = numbered_rule(tmp_path / "rule.json", ["other", label])
    for form in SAME[label]:
        assert rule.predict([0.5], group=[form]).tolist() == [0.02], form
        frame = rows_for([form])
        assert fitted_labels(frame) == [label], form
        frame.to_parquet(tmp_path / "in.parquet")
        for ending in ("csv", "xlsx", "parquet"):
            cb.apply_rule(rule, tmp_path / "in.parquet", out=(out := tmp_path / f"out.{ending}"))
            assert fitted_labels(out) == [label], (form, ending)


def test_labels_that_only_look_alike_stay_apart():
    assert len(fitted_labels(rows_for(DIFFERENT))) == len(DIFFERENT)


def test_big_whole_numbers_beside_a_missing_label(tmp_path):
    frame = rows_for(pd.array([2**53, 2**53 + 1, None], dtype="Int64"))
    frame.to_parquet(tmp_path / "in.parquet")
    for data in (frame, tmp_path / "in.parquet"):
        with pytest.warns(cb.CalibrationWarning, match="Dropped 60"):
            labels = fitted_labels(data, drop_missing=True)
        assert labels == ["9007199254740992", "9007199254740993"]


@pytest.mark.parametrize(("stored", "label"), OLDER)
def test_older_spellings_still_match(tmp_path, stored, label):
    rule = numbered_rule(tmp_path / "rule.json", ["other", stored])
    for form in [stored, *SAME.get(label, [label])]:
        assert rule.predict([0.5], group=[form]).tolist() == [0.02], form


def test_an_old_rule_keeps_its_two_parts_for_what_is_now_one_label(tmp_path):
    labels = [unicodedata.normalize(form, "Genève") for form in ("NFD", "NFC")]
    rule = numbered_rule(tmp_path / "rule.json", labels)
    assert rule.predict([0.5, 0.5], group=labels).tolist() == [0.01, 0.02]
    table = "CREATE TABLE t AS SELECT 0.5 AS p, ? AS g"
    for label, expected in zip(labels, [0.01, 0.02], strict=True):
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(table, [label])
            assert database.execute(rule.to_sql("t")).fetchone()[-2] == expected


@pytest.mark.parametrize(
    ("label", "cell"),
    [
        ("2024-01-05", "DATE '2024-01-05'"),
        ("2024-01-05", "TIMESTAMP '2024-01-05'"),
        ("2024-01-05", "'2024-01-05T00:00:00.000Z'"),
        ("2024-01-05 00:00:00", "DATE '2024-01-05'"),
        ("2024-01-05 09:30:00.25", "TIMESTAMP '2024-01-05 09:30:00.25'"),
        ("30:00:00", "INTERVAL 30 HOUR"),
        ("Genève", "'Gene\u0300ve'"),
        ("Gene\u0300ve", "'Genève'"),
        ("9007199254740993", "9007199254740993"),
    ],
)
def test_labels_in_sql(tmp_path, label, cell):
    rule = numbered_rule(tmp_path / "rule.json", ["2024-01-05 09:30:00", str(2**53), label])
    with closing(duckdb.connect()) as database:
        database.execute(f"CREATE TABLE t AS SELECT 0.5 AS p, {cell} AS g")
        assert database.execute(rule.to_sql("t")).fetchone()[-2] == pytest.approx(0.03)


def test_deciding_on_days_loads_no_table_library(tmp_path):
    numbered_rule(tmp_path / "rule.json", ["2024-01-05 00:00:00"])
    script = (
        "import sys, datetime, calibridge as cb\n"
        "cb.load_rule('rule.json').decide([0.5], group=[datetime.date(2024, 1, 5)])\n"
        "assert not {'pandas', 'pyarrow', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
