import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score

import calibridge as cb
from tests.helpers.warning_codes import codes


def test_scaled_brier_is_the_share_of_the_event_rates_brier_score_removed(table):
    base = np.full(len(table), np.average(table.y, weights=table.w))
    own, of_base = (brier_score_loss(table.y, p, sample_weight=table.w) for p in (table.bold, base))
    found = cb.calibration_metrics(
        table.y, table.bold, metrics="scaled_brier", sample_weight=table.w
    )
    assert found["scaled_brier"] == pytest.approx(1 - own / of_base)
    assert codes(cb.calibration_metrics, [1, 1], [0.2, 0.6], metrics="scaled_brier") == {
        "undefined"
    }


def test_log_loss_keeps_the_digits_of_a_tiny_score():
    found = cb.calibration_metrics([1, 0], [1e-15, 0], metrics="log_loss")
    assert found["log_loss"] == pytest.approx(15 * np.log(10) / 2, rel=1e-14)


def test_weighted_metrics_equal_scikit_learns(table):
    found = cb.calibration_metrics(
        table.y, table.bold, metrics=["auc", "log_loss"], sample_weight=table.w / 3
    )
    peers = [f(table.y, table.bold, sample_weight=table.w / 3) for f in (roc_auc_score, log_loss)]
    assert_allclose(found, peers, rtol=1e-12)
