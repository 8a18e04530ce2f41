import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.helpers.contests import words
from tests.helpers.diagnoses import changed, diagnosis
from tests.reference import FOLDER

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
CENTRES = pd.read_csv(FOLDER / "centres.csv")
METAFOR = pd.read_csv(FOLDER / "metafor_answers.csv", index_col=0)


@pytest.mark.parametrize("cluster", [None, "Centre"])
def test_it_equals_metafor_even_if_the_groups_are_the_clusters(cluster):
    found = diagnosis(CENTRES, group="centre", cluster=cluster, metrics=list(METAFOR.index))
    table = found.heterogeneity.set_index("metric").drop(columns="score")
    assert list(table) == list(METAFOR)
    assert_allclose(table, METAFOR, atol=1e-7)
    assert found.tests.p_value.notna().all()
    assert ("Within each, rows are taken as independent" in words(found)) == bool(cluster)


def test_the_finding_says_whether_the_groups_differ_and_by_how_much():
    found = diagnosis(CENTRES, group="centre")
    said = "differ in observed/expected (p = 0.009); in a new one, expect 0.74 to 1.35."
    assert said in words(found)
    assert "differ in slope" not in words(found)
    alike = words(changed(found, "heterogeneity", p_value=0.06))
    assert "not shown to vary (p = 0.060), nor to be alike" in alike
    assert "expect 0.74" not in alike
    assert "differ in slope" in words(changed(found, "heterogeneity", p_value=0.01))


def test_a_centre_with_no_events_is_not_left_out():
    rows = {"c": range(4), "p": [0.2] * 4, "n": [200] * 4, "y": [40, 40, 40, 0]}
    found = diagnosis(rows, trials="n", group="c", metrics="observed_expected").heterogeneity
    assert found.p_value[0] < 0.05


def test_two_groups_predict_no_third_and_no_groups_give_no_table():
    found = diagnosis(CENTRES[CENTRES.centre > 7], group="centre")
    assert np.isnan(found.heterogeneity.prediction_lower).all()
    assert "Spread by" not in words(found)
    assert diagnosis(CENTRES).heterogeneity is None
