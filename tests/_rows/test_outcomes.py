import pytest

import calibridge as cb


@pytest.mark.parametrize(
    ("labels", "event"),
    [
        (["no", "Yes"], None),
        ([False, True], None),
        ([-1, 1], None),
        (["ham", "spam"], "spam"),
        ([1, 0], 0),
    ],
)
def test_labels(labels, event):
    assert cb.brier_score(labels, [0.5, 1], pos_label=event) == 0.125


def test_an_event_label_that_never_occurs_is_mentioned():
    with pytest.warns(cb.CalibrationWarning, match="'Daed' never occurs"):
        cb.brier_score(["Dead"] * 2, [0.1, 0.2], pos_label="Daed")
