import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.design_answers import COMPETING
from tests.helpers.design_variants import CENSORED, ROWS

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
TIMED = COMPETING | {"horizon": 5}
TABLE = ROWS.assign(day=pd.date_range("2024-01-01", periods=len(ROWS)))
#: Each with the options, and the phrases that belong to them and to no other.
CASES = [
    ({}, []),
    ({"weight": "cases"}, ["frequency weights (cases)"]),
    ({"sampling_weight": "chance"}, ["being sampled (chance)"]),
    ({"cluster": "site"}, [f"{ROWS.site.nunique()} clusters (site)"]),
    ({"margin": 0.02}, ["below 0.02 and below 50% of the observed risk"]),
    ({"relative_margin": 0.2}, ["below 20% of the observed risk"]),
    ({"group": "cases"}, ["each group (cases)", "Holm"]),
    ({"thresholds": [0.1, 0.25]}, ["at 10% and 25%"]),
    ({"date": "day"}, ["by month"]),
    ({"drop_missing": True}, ["missing value"]),
    ({"stream": True}, ["were pooled"]),
    ({"metrics": ["auc", "mce"]}, ["We report the area under the ROC curve and mce,"]),
    (CENSORED, ["the Kaplan-Meier estimate", "modelled only if", "reverse"]),
    (TIMED | {"censoring": "independent"}, ["(status = 2)", "Aalen-Johansen", "reverse"]),
    (TIMED | {"censoring": "score"}, ["(status = 2)", "proportional hazards", "reverse"]),
]


@pytest.mark.parametrize(("options", "phrases"), CASES, ids=str)
@pytest.mark.slow
def test_the_report_ends_with_the_methods_that_were_used_and_no_others(options, phrases):
    found = cb.diagnose(TABLE, **{"outcome": "y", "score": "p"} | options)
    (paragraph,) = found._report()[-1].blocks
    assert {phrase for _, own in CASES for phrase in own if phrase in paragraph} == set(phrases)
    assert paragraph.endswith(f"calibridge {cb.__version__}.")
