import pytest
from numpy.testing import assert_allclose

import calibridge as cb


def test_curves(table):
    bins = cb.calibration_curve(table.y, table.good, method="uniform", n_bins=4)
    assert_allclose(bins.observed, table.groupby(table.good // 0.25).y.mean())
    local = cb.calibration_curve(table.y, table.good, method="local")
    assert ((local.lower <= local.score) & (local.score <= local.upper)).mean() > 0.7
    assert (local.upper - local.lower).between(0.02, 0.35).all()
    moving = cb.calibration_curve(table.y, table.good, method="moving_average")
    assert moving.observed[0] == table.nsmallest(90, "good").y.mean()
    with pytest.raises(ValueError, match="no weighted form"):
        cb.calibration_curve(table.y, table.good, method="local", sample_weight=table.w)
