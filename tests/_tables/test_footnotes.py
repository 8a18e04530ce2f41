"""Notes below a table."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import calibridge as cb
from tests.helpers.inputs import NAMED

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")


@pytest.mark.parametrize(
    "note", ["Source: annual report", "Source: Bank, 2024", "* Provisional figures,,,,", "Notes:"]
)
@pytest.mark.parametrize(
    "columns", [["y", "good", "bold", "site", "w"], ["site", "w", "y", "bold", "good"]]
)
def test_a_footnote_is_left_out_by_name(table, tmp_path, note, columns):
    (path := tmp_path / "t.csv").write_text(table[columns].to_csv(index=False) + f"\n{note}\n")
    for stream in (False, True):
        found = cb.diagnose(path, **NAMED, stream=stream)
        assert found.tests.rows[0] == 600
        assert any("as footnotes: 1 line" in text for text in found.notes)


def test_a_footnote_in_a_sheet_and_one_that_is_in_doubt(table, tmp_path):
    noted = pd.concat([table.astype(object), pd.DataFrame({"y": [None, "Source: annual report"]})])
    noted.to_excel(tmp_path / "t.xlsx", index=False)
    assert_frame_equal(cb.read_table(tmp_path / "t.xlsx", text="site"), table, check_dtype=False)
    (tmp_path / "t.csv").write_text(table.to_csv(index=False) + "As of June\n")
    with pytest.raises(cb.InputError, match="If it is a footnote"):
        cb.read_table(tmp_path / "t.csv")
