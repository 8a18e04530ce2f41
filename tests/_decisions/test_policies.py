import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.constraints import fit


def test_a_rule_acts_on_expected_gain_and_applies_to_a_file(tmp_path):
    cb.save_rule(fit(cost_fp=5, cost_fn="amount", cost_tp=5, method="none"), tmp_path / "r")
    rule = cb.load_rule(tmp_path / "r")
    assert rule.decide([0.1, 0.1, 1], cost_fn=[49, 51, 0]).tolist() == [False, True, False]
    assert rule.raw_threshold is None
    (tmp_path / "in.csv").write_text("p,due\n0.1,49\n0.1,51\n")
    cb.apply_rule(rule, tmp_path / "in.csv", out=tmp_path / "out.csv", cost_fn="due")
    assert pd.read_csv(tmp_path / "out.csv").decision.tolist() == [0, 1]
    with pytest.raises(cb.InputError, match="needs each row's 'amount'"):
        rule.decide([0.1])
    with pytest.raises(cb.InputError, match="takes no cost_fp by row"):
        rule.decide([0.1], cost_fn=[1], cost_fp=[1])
