import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.formats import DATA, assert_is_data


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
