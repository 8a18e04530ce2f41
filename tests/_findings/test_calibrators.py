import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.metrics import log_loss

import calibridge as cb
from calibridge._findings.calibrators import _advise
from calibridge._rows.rows import checked_rows
from tests.helpers.diagnoses import diagnose
from tests.helpers.warning_codes import drawn


def compared(rows):
    found = cb.diagnose(rows, outcome="y", score="p", metrics="brier", compare_calibrators=True)
    return found.calibrators.set_index("method")


def test_the_default_is_advised_though_another_leads_by_chance():
    p = np.random.default_rng(0).uniform(0.05, 0.95, 500)
    tables = [compared(drawn(p, expit(0.6 * logit(p)), seed)) for seed in range(1, 5)]
    assert [table.index[table.advised].tolist() for table in tables] == [["shrinkage"]] * 4
    assert any(table.log_loss.idxmin() != "shrinkage" for table in tables)


def test_another_is_advised_when_it_is_shown_better():
    p = np.random.default_rng(0).uniform(0.05, 0.95, 3000)
    rows = drawn(p, 0.25 + 0.5 * p + 0.25 * np.sin(16 * p))  # which no rising map can follow
    table = compared(rows)
    (advised,) = table.index[table.advised]
    assert advised.startswith("locfit")
    assert table.log_loss_upper[advised] < 0
    before = pytest.approx(log_loss(rows["y"], p))
    assert (table.log_loss - table.log_loss_change).tolist() == [before] * len(table)


def test_the_comparisons_interval_is_that_of_row_wise_differences():
    # Isotonic regression on four huge cells finds their rates, 0.2 and 0.7, in every fold.
    counts = {"y": [0, 1, 0, 1], "p": [0.4, 0.4, 0.5, 0.5], "w": [8e7, 2e7, 3e7, 7e7]}
    options = {"score": "p", "weight": "w", "metrics": "brier", "compare_calibrators": True}
    row = diagnose(counts, **options).calibrators.set_index("method").loc["isotonic"]
    changes = np.array([0.04 - 0.16, 0.64 - 0.36, 0.49 - 0.25, 0.09 - 0.25])
    error = np.sqrt(np.cov(changes, aweights=counts["w"], ddof=0) / 2e8)
    assert row.brier_change == pytest.approx(-0.04, abs=1e-6)
    assert row.upper - row.lower == pytest.approx(2 * 1.96 * error, rel=1e-3)


@pytest.mark.parametrize(("events", "advised"), [(236, "shrinkage"), (244, "a")])
def test_a_rival_must_beat_the_default_after_allowing_for_all_rivals(events, advised):
    # The gain of 0.55 over 0.5 is 2.6 or 3.5 standard errors. Seven rivals and two losses need 2.9.
    rows = checked_rows(np.arange(400) < events, np.full(400, 0.5))
    predicted = {"shrinkage": rows.scores} | dict.fromkeys("abcdefg", rows.scores + 0.05)
    assert _advise(rows, predicted, {name: {"log_loss": 0} for name in predicted}) == advised


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_rows_that_count_for_nothing_give_no_slope_and_no_folds():
    options = {"outcome": "y", "score": "p", "compare_calibrators": True}
    # The only other score belongs to a row that was lost.
    table = {"y": [0, 1] * 10 + [0], "p": [0.3] * 20 + [0.6], "t": [5] * 20 + [1]}
    assert cb.diagnose(table, follow_up="t", horizon=5, **options).coefficients.empty
    with pytest.raises(cb.InputError, match="needs two"):
        cb.diagnose({"y": [1, 0], "p": [0.9, 0.3], "w": [2, 0]}, sampling_weight="w", **options)
