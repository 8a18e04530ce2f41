import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import roc_auc_score

import calibridge as cb
from calibridge._cli import main
from tests.helpers.score_ranges import LOGITS, P, Y


@pytest.mark.parametrize("scores", [LOGITS, np.ceil(10 * P), np.exp(9 * P), LOGITS * 1e-9])
def test_ranks_take_any_score(scores):
    auc = pytest.approx(roc_auc_score(Y, scores))
    assert cb.calibration_metrics(Y, scores, metrics="auc")["auc"] == auc
    with pytest.warns(cb.CalibrationWarning, match="not probabilities"):
        found = cb.diagnose({"y": Y, "s": scores}, outcome="y", score="s", metrics="auc")
    assert found.metrics.value.item() == auc
    assert "only their ranking" in found._repr_html_()
    assert found.tests.empty
    assert found.curves.empty
    assert found.net_benefit.empty
    cut = cb.best_threshold(Y, scores, cost_fp=1, cost_fn=1)
    least = min(np.mean((scores >= s) != Y) for s in scores)
    assert cb.expected_cost(Y, scores, threshold=cut, cost_fp=1, cost_fn=1) == pytest.approx(least)


def test_the_command_line_ranks_any_score(tmp_path):
    table = pd.DataFrame({"y": Y, "s": LOGITS, "p": P**2, "g": np.arange(400) % 2})
    table.to_csv(tmp_path / "t.csv", index=False)
    command = ["metrics", str(tmp_path / "t.csv"), "--outcome", "y", "--score", "s", "--score", "p"]
    more = ["--group", "g", "--report", str(tmp_path / "r.html"), "--out", str(tmp_path / "out")]
    done = CliRunner().invoke(main, [*command, "--metric", "auc", *more], catch_exceptions=False)
    assert done.exit_code == 0
    assert f"{roc_auc_score(Y, P):.2f}"[:3] in done.stdout
    assert "only their ranking" in (tmp_path / "r.html").read_text(encoding="utf-8")
    refused = CliRunner().invoke(main, command)
    assert refused.exit_code == 2
    assert "never meant as probabilities" in refused.output
