import pyarrow as pa
import pytest

import calibridge as cb
from calibridge._tables.columns import select_columns
from tests.helpers.formats import DATA, NAMES, assert_is_data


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
