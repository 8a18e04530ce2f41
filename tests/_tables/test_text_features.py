import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from calibridge._findings.contest.features import feature_table

AMOUNTS = np.arange(-20, 30) * 130.25


@pytest.mark.parametrize(
    "spell",
    [
        "${:,.2f}".format,
        "{} kg".format,
        lambda x: f"{x:_.2f} €".replace(".", ",").replace("_", "."),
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


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%d %b %Y", "%B %d, %Y"])
def test_features_written_as_dates(form):
    days = pd.date_range("2024-01-01", periods=50)
    with pytest.warns(cb.CalibrationWarning, match="taken as dates"):
        found = feature_table(pd.DataFrame({"x": days.strftime(form)}), [], ())
    assert found.x.tolist() == days.tolist()


@pytest.mark.parametrize("form", ["{0} {1}", "€1.{0}", "03/04/1{0}", "00{0}"])
def test_features_with_no_sure_reading_stay_categories_and_say_so(form):
    cells = [form.format(100 + i, "kg" if i % 2 else "lb") for i in range(50)] * 2
    with pytest.warns(cb.CalibrationWarning, match=f"categories.*{cells[0]}"):
        assert feature_table(pd.DataFrame({"x": cells}), [], ()).x.tolist() == cells
