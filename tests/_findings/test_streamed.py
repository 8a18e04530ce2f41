import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import calibridge as cb
from tests.helpers.streaming import ASKED, rows

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
#: As docs/large-tables.md states them.
BOUNDS = {
    **dict.fromkeys(["auc", "calibration_intercept", "calibration_slope"], 1e-3),
    **dict.fromkeys(["ici", "e50", "e90"], 1e-3),
    "spiegelhalter_z": 0.02,
}


@pytest.mark.parametrize(
    ("shape", "weight"),
    [
        pytest.param((2, 3), None, marks=pytest.mark.slow),
        pytest.param((0.5, 20), None, marks=pytest.mark.slow),
        ((0.4, 0.4), "w"),
    ],
)
def test_sums_are_exact_and_the_rest_within_their_bounds(shape, weight, small_parts):
    table, asked = rows(shape=shape), {"score": ["p", "q"], "group": "g", "weight": weight}
    whole = cb.diagnose(table, outcome="y", **asked, cluster=False)
    streamed = cb.diagnose(table, outcome="y", **asked, stream=True, cluster=False)
    both = streamed.metrics.merge(whole.metrics, on=["score", "group", "metric"])
    assert len(both) == 2 * 4 * 16
    assert set(both.metric[both.pooled]) == {*BOUNDS, "miscalibration", "discrimination"}
    for row in both.itertuples():
        own = table if row.group == "(all)" else table[table.g == row.group]
        cells = np.floor(256 * logit(own.p))
        fullest = (own.w if weight else own.p * 0 + 1).groupby(cells).sum().agg(["max", "sum"])
        bounds = dict.fromkeys(
            ["miscalibration", "discrimination"], fullest["max"] / fullest["sum"]
        )
        # Tied scores fill cells of their own, so nothing is lost of them.
        bound = (bounds | BOUNDS)[row.metric] if row.pooled and row.score == "p" else 1e-9
        bound = bound if row.pooled else 1e-13
        assert row.value_x == pytest.approx(row.value_y, abs=bound, nan_ok=True), row
    assert np.allclose(both.lower_x, both.lower_y, atol=2e-3, equal_nan=True)
    columns = ["score", "group", "rows", "events"]
    pd.testing.assert_frame_equal(streamed.tests[columns], whole.tests[columns])
    pd.testing.assert_frame_equal(streamed.net_benefit, whole.net_benefit)
    assert "were pooled" in " ".join(str(streamed).split())
    assert "pooled" not in str(whole)


def test_models_are_not_paired_and_a_report_is_written(tmp_path):
    found = cb.diagnose(
        rows(3000),
        outcome="y",
        score=["p", "q"],
        n_resamples=50,
        stream=True,
        compare_calibrators=True,
    )
    assert found.differences.lower.isna().all()
    assert set(found.net_benefit.less) == {"act on none", "act on all"}
    cb.write_report(found, tmp_path / "report.html")
    assert "Differences between models have no intervals" in (tmp_path / "report.html").read_text()


@pytest.mark.simulation
def test_a_streamed_test_keeps_its_level():
    tests = [
        cb.diagnose(rows(2000, shift=0, seed=s), **ASKED, metrics="brier", stream=True).tests
        for s in range(40)
    ]
    p_values = pd.concat(tests).p_value
    assert (p_values < 0.05).sum() <= 5
    assert 0.36 < p_values.mean() < 0.64


def test_four_decimals_are_no_grades_though_the_higher_scores_are_merged():
    draw = np.random.default_rng(0)
    p = 1 / (1 + np.exp(draw.normal(5.3, 1.9, 60_000)))
    rows = pd.DataFrame({"p": p.round(4), "y": draw.random(60_000) < p})
    given = {"outcome": "y", "score": "p", "relative_margin": 0.25, "metrics": "brier"}
    loaded, streamed = (cb.diagnose(rows, **given, stream=stream) for stream in (False, True))
    assert streamed.passed
    assert streamed.tests.smallest_margin[0] == pytest.approx(loaded.tests.smallest_margin[0], 0.1)
