"""A predicted label and its confidence."""

import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.inputs import NAMED, PETS, P, Y

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")


@pytest.mark.parametrize("more", ["", "--stream"])
def test_the_confidence_of_a_predicted_label(more, run):
    saved = {"label": PETS[Y], "guess": np.char.title(PETS[P.argmax(1)]), "sure": P.max(1)}
    pd.DataFrame(saved).to_csv("t.csv", index=False)
    line = f"metrics t.csv --outcome label --score sure --metric brier --format csv {more}"
    assert "--predicted" in run(line, status=2).stderr
    found = run(f"{line} --predicted guess").stdout.splitlines()[1].split(",")[2]
    assert float(found) == pytest.approx(np.square(P.max(1) - (P.argmax(1) == Y)).mean())


def test_a_predicted_label_that_is_missing_or_of_another_kind():
    table = pd.DataFrame({"y": PETS[Y], "guess": PETS[P.argmax(1)], "good": P.max(1)})
    with pytest.raises(cb.InputError, match="share no label"):
        cb.diagnose(table.assign(guess=P.argmax(1)), **NAMED, predicted="guess")
    table.loc[0, "y"] = "NA"
    with pytest.raises(cb.InputError, match="'y' has 1 missing value"):
        cb.diagnose(table, **NAMED, predicted="guess")


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("classes", [2, 3])
def test_one_classs_probability_is_no_confidence(classes, stream):
    draw = np.random.default_rng(0)
    p = draw.dirichlet([0.5] * classes, 500)
    y = (draw.random((500, 1)) > p.cumsum(axis=1)).sum(axis=1)
    rows, named = {"y": y, "guess": p.argmax(axis=1)}, {"outcome": "y", "predicted": "guess"}
    with pytest.raises(cb.InputError, match="probability of '1', and not the confidence"):
        cb.diagnose(rows | {"p": p[:, 1]}, **named, score="p", stream=stream)
    found = cb.diagnose(rows | {"p": p.max(axis=1)}, **named, score="p", stream=stream)
    assert found.tests.events[0] == np.sum(y == rows["guess"])
