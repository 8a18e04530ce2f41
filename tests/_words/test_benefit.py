import numpy as np
import pytest

import calibridge as cb
from tests.helpers.diagnoses import diagnosed


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_the_report_says_where_a_score_helps_and_where_it_harms(tmp_path):
    draw = np.random.default_rng(0)
    p = draw.uniform(0.05, 0.95, 3000)
    table = {"y": draw.random(3000) < p, "good": p, "backwards": 1 - p}
    cb.write_report(diagnosed(table, score=["good", "backwards"]), tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text("utf-8")
    assert "good is shown to beat both at thresholds of" in text
    assert "backwards is nowhere shown to beat both. It does worse than one of them at" in text
    assert text.count("It does worse") == 1
