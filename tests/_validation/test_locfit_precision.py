import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.validation import statuses
from tests.reference import read_json


@pytest.mark.r
@pytest.mark.usefixtures("table_file")
def test_locfits_round_off_excuses_no_real_difference():
    from calibridge._validation.session import REFERENCE

    found = statuses((REFERENCE / "recalibrate.R").read_text().replace("nn = nn", "nn = nn + 0.01"))
    assert found.status[found.index.str.contains("locfit")].tolist() == ["mismatch"] * 3


@pytest.mark.r
@pytest.mark.usefixtures("table_file")
def test_the_scores_that_crash_locfit():
    case = next(c for c in read_json("chapter_cases.json") if "seed14-n250" in c["name"])
    pd.DataFrame({"y": case["obs"], "p": case["scores"]}).to_csv("crash.csv", index=False)
    result = cb.validate("crash.csv", outcome="y", score="p")
    found = result.checks.set_index("quantity").status
    assert "no_reference" in found[found.index.str.contains("locfit")].tolist()
    assert result.counts["crash"] == 0  # known beforehand, so R was not asked
    assert result.counts["pass"] >= 27
