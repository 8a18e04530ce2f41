import subprocess
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import rankdata

from calibridge._validation import shrinking
from calibridge._validation.cases import awkward_cases
from calibridge._validation.inputs import Inputs
from calibridge._validation.outcome import Outcome
from tests.helpers.validation import BRIER, source, validate

STRICT_AUC = 'mean(outer(scores[obs == 1], scores[obs == 0], ">"))'


def test_shrinking_stops_when_time_is_up(monkeypatch):
    clock, tried = iter(range(0, 1000, 4)), []
    monkeypatch.setattr(shrinking, "time", SimpleNamespace(monotonic=lambda: next(clock)))

    def agrees(case):
        tried.append(case)
        return Outcome("pass")

    (case,) = awkward_cases(Inputs(), 1)
    assert shrinking.shrink(agrees, (case, Outcome("mismatch")), 0, None)[0] is case
    assert len(tried) == 2  # at 4 and at 8 seconds, of the 10 allowed


@pytest.mark.r
@pytest.mark.usefixtures("table_file")
def test_an_auc_that_ignores_ties_is_caught_only_by_the_cases():
    def by_ranks(obs, scores):
        events = obs.sum()
        return (rankdata(scores) @ obs - events * (events + 1) / 2) / events / (len(obs) - events)

    assert validate({STRICT_AUC: "auc"}).passed
    result = validate({STRICT_AUC: "auc", "sum(obs)": lambda y, p: y.sum()}, cases=30)
    assert result.verdict == "failed"
    assert result.cases.differed.astype(bool).tolist() == [True, False]
    found, pasted = result.cases.iloc[0], {"np": np}
    exec(found.python_input, pasted)
    assert (found.rows, by_ranks(pasted["obs"], pasted["scores"])) == (2, 0.5)
    assert found.r_input in str(result).replace("\n\n", "\n")


@pytest.mark.r
@pytest.mark.usefixtures("table_file")
def test_the_smallest_input_keeps_every_digit_in_both_languages():
    result = validate({"sum(scores != signif(scores, 9)) > 0": lambda y, p: 0}, cases=5)
    found, pasted = result.cases.iloc[0], {"np": np}
    exec(found.python_input, pasted)
    script = source(f'{found.r_input}\ncat(sprintf("%a", scores))')
    in_r = subprocess.run(["Rscript", script], capture_output=True, text=True).stdout.split()
    assert [float.fromhex(text) for text in in_r] == pasted["scores"].tolist()
    assert (pasted["scores"] != pasted["scores"].round(9)).any()


@pytest.mark.r
@pytest.mark.usefixtures("table_file")
def test_refused_cases_are_counted_but_all_refused_is_no_pass(table):
    some = validate({"stopifnot(length(obs) > 7); mean((obs - scores)^2)": "brier"}, cases=18)
    assert some.passed
    assert (some.cases.agreed[0], some.cases.r_refused[0]) == (16, 2)  # one kind in nine is short
    only_mine = f"stopifnot(length(obs) == {len(table)}); mean((obs - scores)^2)"
    assert validate({only_mine: "brier"}, cases=5).verdict == "incomplete"


@pytest.mark.r
@pytest.mark.usefixtures("table_file")
def test_chapter_functions_are_hunted_too():
    clipped = source(BRIER.replace("- scores", "- pmin(scores, 1 - 1e-4)"))
    assert validate(r_source=clipped, cases=20).checks.status.iloc[-1] == "mismatch"
