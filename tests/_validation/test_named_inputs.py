import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.validation import checks_of

DRAW = np.random.RandomState(0)
PEOPLE = pd.DataFrame({"id": np.arange(3000) + 70_000, "age": DRAW.randint(20, 90, 3000)})
PEOPLE["row"] = range(3000)  # it has more in common with the visits' than the IDs have
VISITS = pd.DataFrame({"person": DRAW.choice(PEOPLE.id, 5000), "fee": DRAW.gamma(9, 9, 5000)})
VISITS["row"] = range(5000)
JOINED = "sum(merge(data, visits, by.x = 'id', by.y = 'person')$fee, na.rm = TRUE) * rate"


def fees(data, visits, rate):
    return data.merge(visits, left_on="id", right_on="person").fee.sum() * rate


@pytest.mark.r
def test_constants_cross_as_r_would_have_them():
    constants = {
        "28": 28,
        "TRUE": True,
        '"a\\"); stop() #"': 'a"); stop() #',
        "c(1, 2.5, NA)": [1, 2.5, None],
        'c(low = "a", high = "b")': {"low": "a", "high": "b"},
        'as.Date("2024-02-29")': datetime.date(2024, 2, 29),
        "rbind(c(1, 2, 3), c(4, 5, 6))": np.array([[1, 2, 3], [4, 5, 6]]),
        "data.frame(a = 1:2)": {"a": [1, 2]},
    }
    inputs = {f"x{i}": value for i, value in enumerate(constants.values())}
    pairs = {f"identical(x{i}, {code})": lambda: True for i, code in enumerate(constants)}
    pairs |= {"x0 * sum(x7$a)": lambda x7, x0: x7.pop("a").sum() * x0, "x7": lambda x7: x7}
    pairs |= {
        "local(function() x0, globalenv())()": lambda x0: x0,
        "exists('x0')": lambda x1: False,
    }
    assert set(checks_of(None, pairs, inputs=inputs).status) == {"pass"}


@pytest.mark.r
def test_long_tables_still_join_in_generated_cases_and_both_vary():
    seen = []

    def watched(data, visits, rate):
        seen.append((data.id.isin(visits.person).mean(), visits.fee.hasnans, len(visits)))
        return fees(data, visits, rate)

    def counts_each_person_once(data, visits, rate):
        return fees(data.drop_duplicates("id"), visits, rate)

    pairs = {JOINED: watched, f"({JOINED})": counts_each_person_once}
    result = cb.validate(PEOPLE, inputs={"visits": VISITS, "rate": 1.2}, pairs=pairs, cases=21)
    assert result.checks.status.tolist() == ["pass"] * 3 + ["mismatch"]
    shares, are_gappy, sizes = np.array(seen[1:]).T
    assert np.median(shares) > 0.5  # drawn apart, about 0.1 would
    assert (are_gappy.any(), sizes.max() < 1300) == (True, True)
    pasted = {"pd": pd}
    exec(result.cases.python_input[1], pasted)
    assert (len(pasted["data"]), len(pasted["visits"])) == (2, 1)
    assert "visits <- " in result.cases.r_input[1]


@pytest.mark.r
def test_the_command_takes_inputs_and_a_replay_notices_a_change_in_any(run):
    PEOPLE.to_csv("people.csv", index=False)
    VISITS.to_csv("visits.csv", index=False)
    VISITS[1:].to_csv("fewer.csv", index=False)
    Path("port.py").write_text(f"from {__name__} import fees")

    def prove(options, **status):
        return run(f"validate people.csv {options}", "--pair", JOINED, "port.py:fees", **status)

    prove("--input visits=visits.csv --input rate=1.2 --cases 3 --record r.json --report r.html")
    page = Path("r.html").read_text(encoding="utf-8")
    assert all(f"SHA-256 of {name}" in page for name in ("visits.csv", "the input rate"))
    prove("--input rate=1.2 --input visits=visits.csv --replay r.json")
    prove("--input visits=visits.csv --input rate=1.3 --replay r.json", status=3)
    prove("--input visits=fewer.csv --input rate=1.2 --replay r.json", status=3)
    said = prove("--input visits=visits.csv --input rate=1 --record visits.csv", status=2).stderr
    assert "also an input" in said


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([1], "must map names"),
        ({"data": 1}, "cannot have the name data"),
        ({"my rate": 1}, "both R and Python"),
        ({"rate": [1, "a"]}, "The input rate: .*cannot go to R"),
        ({"rate": "absent.csv"}, "The input rate: .*absent.csv"),
        ({"other": 1}, "takes rate. Name its parameters after"),
    ],
)
def test_bad_inputs_are_refused_before_r_starts(inputs, message):
    with pytest.raises(cb.InputError, match=message):
        cb.validate(PEOPLE, inputs=inputs, pairs={"rate": lambda rate: rate})
