import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from calibridge._validation.locking import locked, unlocked
from tests.helpers.validation import source

DRAW = np.random.RandomState(0)
PATIENTS = pd.DataFrame(
    {
        "name": [f"Zyx{i:03} Qwv{i:03}" for i in range(200)],
        "band": DRAW.choice(["low", "high"], 200),
        "pay": 987_000.25 + np.arange(200),
        "born": pd.date_range("1931-01-01", periods=200),
    }
)
OF_A_ROW = re.compile(r"zyx\d|qwv\d|(987|1974)\d{3}\b|1931\b|\"x00", re.IGNORECASE)
SPLIT = "split(data$name, data$band)"


def split(data):
    return {band: rows.name.to_numpy() for band, rows in data.groupby("band")}


def shown_by(result):
    cb.save_results(result, "out")
    texts = [file.read_text(encoding="utf-8") for file in Path("out").iterdir()]
    whole = " ".join([*texts, str(result), repr(result), result.to_json()])
    return OF_A_ROW.findall(re.sub(r"base64,[^\"]*|\b[0-9a-f]{64}\b", "", whole))


@pytest.mark.r
@pytest.mark.usefixtures("run")
def test_a_record_checks_the_rows_without_showing_them():
    pairs = {SPLIT: split, "max(data$pay)": lambda data: data.pay.max(skipna=False)}
    live = cb.validate(PATIENTS, pairs=pairs, cases=3, record="r.json")
    answers = json.loads(Path("r.json").read_bytes())["answers"][SPLIT]
    assert [list(answer) for answer in answers.values()] == [["values"], ["locked"]]
    assert "Zyx0" not in Path("r.json").read_text()
    assert not shown_by(live)
    assert cb.validate(PATIENTS, pairs=pairs, replay="r.json").cases.agreed[0] == 3
    wrong = {SPLIT: lambda data: split(data[::-1])}
    assert cb.validate(PATIENTS, pairs=wrong, replay="r.json").verdict == "failed"
    cb.validate(PATIENTS, pairs={SPLIT: split}, record="open.json", record_rows=True)
    assert all(name in Path("open.json").read_text() for name in PATIENTS.name)


@pytest.mark.r
@pytest.mark.usefixtures("run")
@pytest.mark.parametrize("record_rows", [False, True])
def test_a_failure_shows_rows_only_with_consent(record_rows):
    pairs = {
        SPLIT: lambda data: split(data.assign(name=data.name.str.upper())),
        "setNames(data$pay, data$name)": lambda data: data.set_index("name").pay + 1,
        "lapply(split(data$born, data$name), identity)": lambda data: dict.fromkeys(data.name, 1),
        "data[c('born', 'pay')]": cb.Pair(lambda data: data[["born", "pay"]][1:], keys="born"),
        "coef(lm(pay ~ name, data))[1:3]": lambda data: {"a": 1},
        "setNames(1:2, paste0('X', data$pay[1:2]))": lambda data: {"a": 1},
        "format(data$born[1], '%d/%m/%Y')": lambda data: data.born[0].strftime("%d %B %Y"),
        "substr(data$name, 3, 5)": lambda data: data.name.str[2:4],
        "data$pay * 2": lambda data: data.pay * 2 + 1,
        "nrow(data)": lambda data: int(data.name[0]),
        "stop(data$name[1])": len,
        "sum(data$pay > 9e5, na.rm = TRUE)": lambda data: 0,
    }
    result = cb.validate(PATIENTS, pairs=pairs, cases=2, record_rows=record_rows)
    assert result.verdict == "failed"
    assert bool(shown_by(result)) == record_rows
    assert OF_A_ROW.search(result.checks.detail[0])  # in memory, it is all there
    assert result.checks.r[1] in set(PATIENTS.pay)
    assert "result$high[1]" in str(result)


@pytest.mark.r
def test_a_short_id_is_withheld_where_it_labels_a_row():
    table = pd.DataFrame({"id": range(1, 41), "ill": [0, 1] * 20})
    wrong = cb.Pair(lambda data: data.assign(ill=data.ill.mask(data.id == 17, 1)), keys="id")
    shown = repr(cb.validate(table, pairs={"data": wrong}))
    assert 'result$ill["***"] is 1.0 in Python and 0.0 in R.' in shown


@pytest.mark.r
def test_a_failing_case_is_shown_with_made_up_values():
    table = PATIENTS.astype({"name": "category"})
    pairs = {
        "sum(!duplicated(data[c('name', 'pay', 'born')]))": lambda data: len(
            data[["name", "pay", "born"]]
        )
    }
    result = cb.validate(table, pairs=pairs, cases=2)
    assert (result.verdict, result.cases.rows[0]) == ("failed", 2)
    assert '"pay" = as.numeric(c(1, 1))' in str(result)
    assert not OF_A_ROW.search(str(result) + result.cases.r_input[0])


@pytest.mark.r
@pytest.mark.usefixtures("run")
def test_rows_that_r_reads_by_itself_are_withheld_too():
    PATIENTS.to_csv("private.csv")
    script = source('people <- read.csv("private.csv")')
    pairs = {"people$name": lambda data: PATIENTS.name[::-1].to_numpy()}
    result = cb.validate({"x": [1]}, r_source=script, pairs=pairs, record="r.json")
    assert (result.verdict, shown_by(result)) == ("failed", [])
    assert "Zyx0" not in Path("r.json").read_text()


def test_only_the_secret_unlocks():
    text = "Zyx001 " * 9
    assert unlocked(locked(text, "a"), "a") == text
    assert unlocked(locked(text, "a"), "b") is None
    assert locked(text, "a")[44:] != locked(text, "b")[44:]
