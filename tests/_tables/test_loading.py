from decimal import Decimal

import pyarrow as pa
import pytest

import calibridge as cb
from calibridge._tables.selection import select_columns
from tests.helpers.formats import DATA, NAMES, assert_is_data
from tests.label_cases import numbered_rule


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


def forms_of(frame, tmp_path):
    frame.to_parquet(tmp_path / "t.parquet")
    return [
        frame,
        pa.table(frame),
        dict(zip(frame, pa.table(frame).columns, strict=True)),
        tmp_path / "t.parquet",
    ]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [([Decimal("1.50"), Decimal("2.25")], ["1.50", "2.25"]), (["", "a"], ["", "a"])],
)
@pytest.mark.parametrize("stream", [False, True])
def test_a_label_is_the_same_from_any_frame_and_its_file(table, tmp_path, cells, labels, stream):
    for data in forms_of(table.assign(g=cells * 300), tmp_path):
        rule = cb.fit_rule(
            data, outcome="y", score="good", group="g", cost_fp=1, cost_fn=1, stream=stream
        )
        assert list(rule.threshold) == labels
    cb.apply_rule(rule, data, out=tmp_path / "out.parquet")


def test_a_rule_that_took_a_decimal_from_polars_as_a_double(tmp_path):
    rule = numbered_rule(tmp_path / "rule.json", ["1.5", "2"])
    assert rule.predict([0.5] * 2, group=[Decimal("1.50"), Decimal("2.00")]).tolist() == [
        0.01,
        0.02,
    ]


def test_polars_decimals_and_long_whole_numbers():
    pl = pytest.importorskip("polars")
    long = pl.DataFrame(DATA | {"site": pl.Series([2**100, 2**100 + 1] * 2, dtype=pl.Int128)})
    for frame, labels in [
        (long.cast({"y": pl.Int128}), [str(2**100), str(2**100 + 1)]),
        (pl.DataFrame(DATA | {"site": [Decimal("1.50")] * 4}), ["1.50"]),
    ]:
        for data in frame, frame.lazy(), frame.to_dict():
            found = select_columns(data, **NAMES, features_but=())
            assert (found.group_labels, found.sampling.events.tolist()) == (labels, DATA["y"])
