import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from calibridge._findings.contest import arms, bill
from calibridge._numerics.sorted_scores import sort_scores
from calibridge._rows.rows import Rows


@pytest.mark.slow
@pytest.mark.parametrize("design", [{}, {"sampling_weight": "w", "cluster": "site"}])
def test_the_contest_costs_what_mapping_every_row_does(design, monkeypatch):
    draw = np.random.default_rng(1)
    s = draw.random(9000)
    rows = pd.DataFrame({"y": draw.random(9000) < 0.4 + 0.3 * np.sin(9 * s), "p": s})
    rows = rows.assign(tied=s.round(2), w=draw.uniform(1, 3, 9000), site=np.arange(9000) // 9)

    def costs():
        options = {"seeds": 2, "size": [100, 4000], "cost_ratio": [1, 2, 10], "n_jobs": 1, **design}
        return cb.run_contest(rows, outcome="y", score=["p", "tied"], **options).costs

    fast = costs()
    monkeypatch.setattr(arms, "fit_own_map", arms.fit_map)
    monkeypatch.setattr(Rows, "view", property(Rows.view.func))  # sorted afresh each time
    monkeypatch.setattr(
        bill, "mapped_for", lambda v, f, _: sort_scores(f(v.scores), v.events, v.weights)
    )
    pd.testing.assert_frame_equal(fast, costs(), rtol=1e-11, atol=1e-13)
