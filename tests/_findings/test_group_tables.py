from numpy.testing import assert_allclose

import calibridge as cb
from tests.helpers.diagnoses import diagnose


def test_each_group_is_measured_alone(table):
    found = diagnose(table, score="bold", group="site").metrics
    for site, rows in table.groupby("site"):
        assert_allclose(found.value[found.group == site], cb.calibration_metrics(rows.y, rows.bold))
