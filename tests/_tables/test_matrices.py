"""A matrix of probabilities that is named as one score."""

import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.inputs import BRIER, ONE_HOT, PETS, P, Y

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")


@pytest.mark.parametrize("y", [Y, Y + 1, PETS[Y], ONE_HOT], ids=["0", "1", "text", "one-hot"])
def test_a_matrix_is_named_as_one_score(y, run):
    np.savez("net.npz", y=y, probs=P)
    for data in ("net.npz", {"y": y, "probs": P}):
        metrics = cb.diagnose(data, outcome="y", score="probs").metrics
        assert metrics.value[0] == pytest.approx(BRIER)
    assert "top label" in run("metrics net.npz --outcome y --score probs").stdout.lower()
    run("fit net.npz --outcome y --score probs --method temperature --out rule.json")
    assert cb.load_rule("rule.json").predict(P).shape == P.shape


def test_a_matrix_takes_where_and_the_events_label(tmp_path):
    draw, path = np.random.default_rng(0), tmp_path / "n.npz"
    p, keep = draw.random(300), np.arange(300) % 10 > 0
    y = np.where(draw.random(300) < p, "fake", "real")
    np.savez(path, y=np.where(keep, y, "skip"), probs=np.c_[p, 1 - p], keep=keep * 1)
    named = {"outcome": "y", "score": "probs", "where": {"keep": 1}, "metrics": "brier"}
    found = cb.diagnose(path, **named, pos_label="fake")
    assert found.metrics.value[0] == pytest.approx(np.mean(((y == "fake") - p)[keep] ** 2))


def test_a_matrix_takes_its_order_from_the_file_or_else_from_the_user(tmp_path):
    labels, path = np.array(["owl", "cat", "dog"]), tmp_path / "net.npz"
    np.savez(path, y=labels[Y], probs=P, classes=labels)
    for data in (path, {"y": labels[Y], "probs": P, "classes": [*labels], "epoch": np.array(3)}):
        assert cb.diagnose(data, outcome="y", score="probs").metrics.value[0] == pytest.approx(
            BRIER
        )
    np.savez(path, y=labels[Y], probs=P)
    with pytest.raises(cb.InputError, match=r"favour column 1.*--class"):
        cb.diagnose(path, outcome="y", score="probs")
    np.savez(path, y=ONE_HOT[:, 0], probs=np.c_[1 - P[:, 0], P[:, 0]])
    found = cb.diagnose(path, outcome="y", score="probs", metrics="brier")
    assert found.metrics.value.item() == pytest.approx(np.square(P - ONE_HOT)[:, 0].mean())


def test_one_hot_outcomes_are_classes():
    assert cb.calibration_metrics(ONE_HOT, P)["brier"] == pytest.approx(BRIER)
    y, p = pd.DataFrame(ONE_HOT > 0, columns=PETS), pd.DataFrame(P, columns=PETS)
    assert cb.MulticlassCalibrator().fit(p, y).classes_.tolist() == [*PETS]
    with pytest.raises(cb.InputError, match="another order"):
        cb.calibration_metrics(y[PETS[::-1]], p)
    two = cb.calibration_metrics([[1, 0], [0, 1]], [[0.8, 0.2], [0.6, 0.4]])
    assert two["accuracy"] == 0.5
