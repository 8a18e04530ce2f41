import json
import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import calibridge as cb
from tests.helpers.round_trips import cells_of

ROWS = 40
# Older versions cannot write the Parquet files that these tests start from.
VIEW = pa.string_view() if int(pa.__version__.split(".")[0]) >= 21 else pa.large_string()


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


@pytest.mark.parametrize("first", ["csv", "tsv", "xlsx", "parquet"])
@pytest.mark.parametrize("second", ["csv", "tsv", "xlsx", "parquet", "feather"])
def test_every_type_survives_every_pair_of_formats(identity_rule, tmp_path, first, second):
    columns = typed_columns(seed=list(f"{first}{second}".encode()))
    arrays = {"p": pa.array(np.linspace(0, 1, ROWS + 1))}
    for name, (values, kind, _) in columns.items():
        stored = [value.bytes for value in values] if name == "uuid" else values
        arrays[name] = pa.array([*stored, None], kind)
    paths = [tmp_path / name for name in ("in.parquet", f"one.{first}", f"two.{second}")]
    pq.write_table(pa.table(arrays), paths[0])
    cb.apply_rule(identity_rule, paths[0], out=paths[1])
    cb.apply_rule(identity_rule, paths[1], out=paths[2], prefix="again_")
    for path in paths[1:]:
        found = cells_of(path)
        for name, (values, _, read) in columns.items():
            *cells, missing = found[name]
            assert missing in (None, ""), (path.name, name)
            for cell, value in zip(cells, values, strict=True):
                if isinstance(cell, str) or (name in ("decimal", "day") and cell != value):
                    cell = read(str(cell))
                assert cell == value, (path.name, name)


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_bytes_that_are_no_text_are_refused(identity_rule, tmp_path, ending):
    pq.write_table(pa.table({"p": [0.5], "image": [b"\xff"]}), tmp_path / "in.parquet")
    with pytest.raises(cb.InputError, match=r"Column 'image'.*Write Parquet"):
        cb.apply_rule(identity_rule, tmp_path / "in.parquet", out=tmp_path / f"out.{ending}")
    assert not (tmp_path / f"out.{ending}").exists()


def test_views_within_lists_are_copied_when_rows_are_dropped(identity_rule, tmp_path):
    tags = pa.array([["a"], ["b"]], pa.list_(VIEW))
    pq.write_table(pa.table({"p": [None, 0.5], "tags": tags}), tmp_path / "in.parquet")
    with pytest.warns(cb.CalibrationWarning, match="Dropped 1"):
        cb.apply_rule(
            identity_rule, tmp_path / "in.parquet", out=tmp_path / "out.csv", drop_missing=True
        )
    assert cells_of(tmp_path / "out.csv")["tags"] == ['["b"]']


RUN = ['=HYPERLINK("h",A1)', "@SUM(A1)", "-2+3+cmd|' /C calc'!A0", " =a ()", '+LINK ("h")', "=b!A1"]
KEPT = ["-", "-5", "+44 (0)20", "@name", "- see note (late)", "a=f(x)", "=)", "=1+1"]


def test_text_that_a_spreadsheet_would_run_stays_text_in_a_new_csv(identity_rule, tmp_path):
    pq.write_table(pa.table({"p": [0.5] * 14, "=f()": RUN + KEPT}), tmp_path / "in.parquet")
    with pytest.warns(cb.CalibrationWarning, match="begins with an apostrophe") as caught:
        cb.apply_rule(identity_rule, tmp_path / "in.parquet", out=tmp_path / "out.csv")
    assert len(caught) == 1
    assert cells_of(tmp_path / "out.csv")["'=f()"] == [f"'{text}" for text in RUN] + KEPT


def test_the_cells_of_a_csv_are_copied_as_they_are(identity_rule, tmp_path):
    (tmp_path / "in.csv").write_text("p,total\n0.5,=SUM(A2)\n")
    cb.apply_rule(identity_rule, tmp_path / "in.csv", out=tmp_path / "out.csv")
    assert cells_of(tmp_path / "out.csv")["total"] == ["=SUM(A2)"]
