"""Values of a feature that differ stay apart, however the table arrives."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import calibridge as cb
from calibridge._streaming import partitions
from calibridge._tables.delimited import DelimitedSource

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
ROWS, LONG = 3000, 120_210_000_000_000_000
ASKED = {"outcome": "y", "score": "p"}
#: The first value of each is the faulty one.
VALUES = {
    "versions": ["1.10", "1.1", "1.2"],
    "many versions": ["1.10", *(f"1.{i}" for i in range(25) if i != 10)],
    "later versions": ["1.10", "1.8", "1.9", "1.11"],
    "zeros": ["01", "1", "2"],
    "a region": ["NA", None, "EU"],
    "long": pd.array([LONG + 7, *range(LONG, LONG + 7)]).to_numpy(np.int64),
    "long, with gaps": pd.array([LONG + 7, None, *range(LONG, LONG + 7)], "Int64"),
    "long text": [str(LONG + 30 - i) for i in range(30)],
}


def planted(values):
    draw = np.random.default_rng(0)
    which, p = draw.integers(len(values), size=ROWS), draw.uniform(0.05, 0.2, ROWS)
    x = pd.Series(values).take(which).reset_index(drop=True)
    return pd.DataFrame({"y": draw.random(ROWS) < p + 0.5 * (which == 0), "p": p, "x": x}), which


@pytest.mark.slow
@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("kind", "form"),
    [(kind, form) for kind in VALUES for form in ("frame", "parquet")]
    + [
        (kind, "csv")
        for kind in VALUES
        if "versions" in kind or kind in ("long", "long, with gaps")
    ],
)
def test_the_scan_names_the_faulty_value(tmp_path, kind, form, stream):
    data, which = planted(VALUES[kind])
    if form != "frame":
        getattr(data, f"to_{form}")(data := tmp_path / f"rows.{form}", index=False)
    found = cb.diagnose(data, **ASKED, feature="x", metrics="brier", stream=stream).features
    assert (found.segment[0], found.rows[0]) == (f"x = {VALUES[kind][0]}", (which == 0).sum())


@pytest.mark.parametrize("kind", ["versions", "a region", "long"])
def test_a_rule_from_a_file_corrects_that_value_alone(tmp_path, kind):
    table, which = planted(VALUES[kind])
    table.to_parquet(path := tmp_path / "rows.parquet")
    rule = cb.fit_rule(path, **ASKED, feature="x")
    for features in table, path:
        added = rule.predict(table.p, features=features) - table.p
        assert added.groupby(which).mean().tolist() == pytest.approx(
            [0.5] + [0] * which.max(), abs=0.07
        )


def test_versions_in_a_csv_file_are_corrected_apart(tmp_path):
    table, which = planted(VALUES["versions"])
    table.to_csv(path := tmp_path / "rows.csv", index=False)
    added = cb.fit_rule(path, **ASKED, feature="x").predict(table.p, features=path) - table.p
    assert added.groupby(which).mean().tolist() == pytest.approx([0.5, 0, 0], abs=0.07)


def test_versions_stay_apart_in_a_stream_that_meets_them_in_turn(tmp_path, monkeypatch):
    def short_batches(self, positions):
        yield from map(pa.table, read(self, positions).to_batches(200))

    def read(self, positions, batches=DelimitedSource.batches):
        return pa.concat_tables(batches(self, positions))

    monkeypatch.setattr(DelimitedSource, "batches", short_batches)
    monkeypatch.setattr(partitions, "BATCH_ROWS", 200)
    table, which = planted(VALUES["versions"])
    table.sort_values("x").to_csv(path := tmp_path / "rows.csv", index=False)
    found = cb.diagnose(path, **ASKED, feature="x", metrics="brier", stream=True).features
    assert (found.segment[0], found.rows[0]) == ("x = 1.10", (which == 0).sum())


@pytest.mark.parametrize("rows", [300, 20_000])
def test_a_rule_file_does_not_hold_one_rows_highest_value(tmp_path, rows):
    draw = np.random.default_rng(0)
    x, p = np.append(draw.uniform(0, 100, rows - 1), 987654.32), draw.uniform(0.05, 0.2, rows)
    table = {"y": draw.random(rows) < p + 0.6 * (x > 60), "p": p, "x": x}
    cb.save_rule(rule := cb.fit_rule(table, **ASKED, feature="x"), tmp_path / "rule.json")
    assert rule.feature
    assert "987654" not in (tmp_path / "rule.json").read_text()


@pytest.mark.parametrize("other", ["2", "2.05"])
def test_typed_amounts_are_not_taken_for_versions(tmp_path, other):
    table, which = planted(["1.50", "1.5", other])
    table.to_csv(path := tmp_path / "rows.csv", index=False)
    found = cb.diagnose(path, **ASKED, feature="x", metrics="brier").features
    assert (found.segment[0], found.rows[0]) == ("x = 1.5", (which < 2).sum())


def test_long_numbers_that_never_repeat_stay_in_order():
    table, which = planted(range(4))
    table["x"] = 1_700_000_000 * 10**9 + (which * ROWS + np.arange(ROWS)) * 10**12
    assert cb.diagnose(table, **ASKED, feature="x").features.segment[0].startswith("x at or below")


@pytest.mark.parametrize("stream", [False, True])
def test_where_takes_a_whole_day_on_its_own_clock_and_a_short_float(stream):
    table, which = planted(np.array([0.1, 0.5], np.float32))
    table["at"] = pd.date_range("2024-01-01", periods=ROWS, freq="10min", tz="Asia/Tokyo")
    for where, rows in ({"at": "2024-01-02"}, 24 * 6), ({"x": 0.1}, (which == 0).sum()):
        assert cb.diagnose(table, **ASKED, where=where, stream=stream).tests.rows[0] == rows


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("others", ["codes", "amounts"])
def test_one_common_value_is_tried_among_very_many(others, stream):
    draw, rows = np.random.default_rng(0), 60_000
    x = draw.integers(1100, size=rows) if others == "codes" else draw.lognormal(6, 1, rows)
    x[:300], p = 541, draw.uniform(0.05, 0.2, rows)
    table = pd.DataFrame({"y": draw.random(rows) < p + 0.2 * (x == 541), "p": p, "x": x})
    found = cb.diagnose(table, **ASKED, feature="x", metrics="brier", stream=stream).features
    neighbours = 0 if others == "codes" else (abs(x - 541) < 0.1).sum() - 300
    assert 0 <= found.rows[0] - (x == 541).sum() <= neighbours + 1
    assert found.holm_p[0] < 1e-6
    assert cb.fit_rule(table, **ASKED, feature="x").predict([0.1], features={"x": 541}) > 0.22
