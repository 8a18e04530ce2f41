import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.round_trips import ODD
from tests.reference import FOLDER


@pytest.mark.parametrize("name", ["small.rds", "small.rda"])
def test_r_data(name):
    found = cb.read_table(FOLDER / name, columns="truth", text="id", keep_others=True)
    assert found.iloc[0].tolist() == ["00007", "yes", 0.125, 1, True, pd.Timestamp("2024-01-31")]
    assert found.isna().sum().tolist() == [0, 0, 0, 1, 1, 1]


def test_odd_r_tables():
    assert cb.read_table(ODD, table="typed", columns="id")["id"][1] == 2**53 + 1
    assert cb.read_table(ODD, table="formulas", columns="p")["p"].tolist() == [0.25, 0.5, 0.75]
    with pytest.raises(cb.InputError, match="Column 'model'"):
        cb.read_table(ODD, table="formulas")
    with pytest.raises(cb.InputError, match="2 columns could be 'p'"):
        cb.read_table(ODD, table="twins", columns="p")
    assert cb.read_table(FOLDER / "vectors.rds")["y"].tolist() == [0, 1, 1]
