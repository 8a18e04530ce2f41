"""An outcome that is not two classes is offered the option that fits."""

import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.inputs import NAMED, PETS

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")


@pytest.mark.parametrize(
    ("values", "options", "offered"),
    [
        ([2, 9, 14], {}, {"trials"}),
        ([0, 1, 3], {}, {"trials"}),
        ([0, 1, 0.5] * 20, {}, {"where"}),
        (["yes", "no", "unsure"] * 20, {}, {"where"}),
        (["H", "D", "A"] * 20, {}, {"where"}),
        ([*PETS] * 20, {}, {"class", "predicted"}),
        ([*range(10)] * 20, {}, {"class", "predicted", "trials"}),
        ([0.1, 0.25, 0.4, 0.7], {}, {"trials"}),
        ([0, 1, 2] * 20, {"follow_up": "t", "horizon": 1}, {"competing"}),
        ([2, 9, 14], {"stream": True}, {"trials"}),
    ],
)
def test_an_outcome_of_many_values_is_offered_what_fits(values, options, offered):
    table = pd.DataFrame({"y": values, "good": 0.3, "t": 2})
    with pytest.raises(cb.InputError, match="two classes") as refusal:
        cb.diagnose(table, **NAMED, **options)
    flags = "trials", "where", "class", "predicted", "competing"
    assert {flag for flag in flags if f"--{flag}" in str(refusal.value)} == offered
