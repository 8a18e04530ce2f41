import pytest

from tests.helpers.validation import statuses


@pytest.mark.r
@pytest.mark.usefixtures("table_file")
def test_a_mismatch_shows_the_worst_input_and_both_values(table):
    code = """recalibrate <- function(obs_calib, scores_calib, method) {
      p_c <- as.stepfun(isoreg(scores_calib, obs_calib))(scores_calib)
      list(tb_score_c_calib = data.frame(p_c = replace(p_c, 7, p_c[7] + 0.01)))
    }"""
    found = statuses(code)
    row = found.loc["recalibrate (isotonic)"]
    assert row.worst == f"tb_score_c_calib$p_c[7], at score {float(table.good[6])!r}"
    assert row.r - row.python == pytest.approx(0.01)
    assert found.detail["recalibrate (locfit_0)"] == "The R function takes no iso_params."
