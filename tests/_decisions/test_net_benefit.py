from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from benchmarks.designs import CURVES, DESIGNS, population
from calibridge._decisions.net_benefit import benefits_over
from calibridge._rows.rows import checked_rows
from tests.helpers.diagnoses import diagnosed

REFERENCE = Path(__file__).parents[1] / "reference"
ROWS = pd.read_csv(REFERENCE / "design_rows.csv")


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize("censored", [False, True])
def test_it_equals_dcurves(censored):
    expected = pd.read_csv(REFERENCE / "benefit_answers.csv").query("censored == @censored").copy()
    design = {"follow_up": ROWS.time, "horizon": 6} if censored else {}
    curve = cb.decision_curve(ROWS.event if censored else ROWS.y, ROWS.p, **design)
    # Where every row acted on had the event before the horizon, dcurves gives no answer.
    for i, t in expected.threshold[expected.p.isna()].items():
        if ROWS.event[ROWS.p >= t].all():
            expected.loc[i, "p"] = np.mean(ROWS.p >= t)
    assert curve.iloc[:, :3].to_numpy() == pytest.approx(
        expected[["threshold", "p", "all"]].to_numpy(), abs=1e-12, nan_ok=True
    )


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_a_score_at_the_threshold_is_acted_on_and_thresholds_keep_their_order():
    assert list(cb.decision_curve([1, 0], [0.5, 0.2], [0.5, 0.2]).net_benefit) == [0.5, 0.375]
    with pytest.raises(cb.InputError, match="below 1; got 20"):
        cb.decision_curve([1, 0], [0.5, 0.2], [0.1, 20])


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_pooling_rows_changes_no_estimate_and_hardly_any_limit():
    pooled = cb.decision_curve(ROWS.y, ROWS.p, [0.2, 0.4], sampling_weight=ROWS.chance)
    by_row = cb.decision_curve(
        ROWS.y, ROWS.p, [0.2, 0.4], sampling_weight=ROWS.chance * 7, cluster=ROWS.index
    )
    pd.testing.assert_series_equal(pooled.net_benefit, by_row.net_benefit)
    pd.testing.assert_frame_equal(pooled, by_row, atol=2e-3)


@pytest.mark.simulation
@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize("design", DESIGNS)
def test_intervals_and_paired_differences_hold_the_truth(design):
    p, holds = population(design), []

    def true_benefit(score, t):
        acted = {"p": p, "half": p / 2, "act on all": 1, "act on none": 0}[score] >= t
        return np.mean(acted * (p - t) / (1 - t))

    for seed in range(25):
        table, options = DESIGNS[design](np.random.default_rng([6, seed]), CURVES["calibrated"])
        found = diagnosed(
            table | {"half": table["p"] / 2}, score=["p", "half"], n_resamples=1, **options
        )
        holds += [
            row.lower <= true_benefit(row.score, t) - true_benefit(row.less, t) <= row.upper
            for row in found.net_benefit[::4].dropna().itertuples()
            for t in [row.threshold]
        ]
    assert np.mean(holds) >= 0.93


@pytest.mark.parametrize(
    ("score", "rival", "ends"), [(0.1, 0.0, [-0.25, 1]), (0.9, 1.0, [-1, 0.25])]
)
def test_rules_that_agree_on_every_row_may_still_differ_on_the_next(score, rival, ends):
    # At 20%, an event caught is worth 1 and a false alarm costs 1/4.
    rows = checked_rows([1] * 30 + [0] * 70, [score] * 100)
    value, *limits = next(
        benefits_over(rows, [rival] if np.isscalar(rival) else rival, np.array([0.2]))
    )[:, 0]
    assert value == 0
    assert limits == pytest.approx(np.multiply(ends, 1.96**2 / 100))


def test_limits_are_possible_values():
    curve = cb.decision_curve([0] * 2 + [1] * 18, [0.9] * 20, [0, 0.5])
    assert curve.upper.tolist() == [1, 1]
    curve = cb.decision_curve([1] * 2 + [0] * 18, [0.9] * 20, [0, 0.5])
    assert curve.lower.tolist() == [0, -1]
