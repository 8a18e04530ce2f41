import random

import numpy as np
import pytest

import calibridge as cb
from tests.helpers.validation import source, statuses_of, validate

pytestmark = [pytest.mark.r, pytest.mark.usefixtures("table_file")]


def needs_eight(obs, scores):
    return scores[7] * 0 + len(obs)


def words(result):
    return " ".join(str(result).split())


def test_a_port_that_raises_where_r_answers_fails_with_the_shrunken_case():
    result = validate({"length(obs)": needs_eight}, cases=18)  # one kind in nine is short
    assert (result.verdict, result.checks.status.tolist()) == ("failed", ["pass", "python_error"])
    found, pasted = result.cases.iloc[0], {"np": np}
    assert (found.agreed, found.python_refused, found.python_failed, found.rows) == (16, 2, 2, 2)
    exec(found.python_input, pasted)
    with pytest.raises(IndexError):
        needs_eight(pasted["obs"], pasted["scores"])
    assert "R answers, but Python raised IndexError" in words(result)
    assert "Python raised where R answers in 2, which fails" in words(result)


def test_refusals_that_fail_nothing_are_counted():
    short = "stopifnot(length(obs) > 7); length(obs)"
    pairs = {"length(obs)": cb.Pair(needs_eight, may_refuse=True), short: needs_eight}
    result = validate(pairs | {f"{short} + 0": lambda y, p: len(y)}, cases=18)
    assert result.passed
    columns = ["agreed", "python_refused", "both_refused", "r_refused", "python_failed"]
    expected = [[16, 2, 0, 0, 0], [16, 2, 2, 0, 0], [16, 0, 0, 2, 0]]
    assert result.cases[columns].to_numpy().tolist() == expected
    assert "as it may, in 2; only R refused in 2; both refused in 2." in words(result)


@pytest.mark.parametrize(("error", "verdict"), [(cb.InputError, "passed"), (KeyError, "failed")])
def test_calibridge_may_refuse_but_not_break(monkeypatch, error, verdict):
    def metrics(obs, scores, metrics):
        if len(obs) < 8:
            raise error("Too few.")
        return cb.calibration_metrics(obs, scores, metrics=metrics)

    monkeypatch.setattr("calibridge._validation.pairs.calibration_metrics", metrics)
    result = validate({"mean((obs - scores)^2)": "brier"}, cases=9)
    assert (result.verdict, result.cases.python_refused[0]) == (verdict, 1)


def test_a_refusal_of_the_users_own_data_is_never_a_pass(table):
    def refuse(data):
        raise cb.InputError("No.")

    pairs = {
        "1": cb.Pair(refuse, may_refuse=True),
        "2": refuse,
        "stop(1)": cb.Pair(refuse, may_refuse=True),
        "stop(2)": refuse,
        "3": cb.Pair(lambda data: object(), may_refuse=True),
    }
    expected = ["not_compared", "python_error", "r_error", "python_error", "python_error"]
    assert list(statuses_of(table, pairs).values()) == expected


def test_each_side_gets_the_inputs_that_it_asks_for(table):
    pairs = {
        "sum(data$w, na.rm = TRUE)": lambda data: data.pop(
            "w"
        ).sum(),  # the next pair still has the column
        "max(data$w)": lambda frame, skip=False: frame.w.max(skipna=skip),
        "sum(data$w * obs)": lambda data, obs: data.w @ obs,
        "2 * max(scores)": lambda scores, times=2: times * scores.max(),
        "sum(scores)": lambda data: data.good.sum(),
        "mean((data$y - data$good)^2)": "brier",
        "data <- data.frame(obs); sum(data$obs)": lambda data, p: data.sum(),
    }
    result = validate(pairs, cases=7)
    assert result.passed, str(result)
    assert result.checks.score[:7].tolist() == ["", "", *["good"] * 5]
    with pytest.raises(cb.InputError, match=r"The pair sum\(obs\) uses obs and scores"):
        cb.validate(table, pairs={"nrow(data)": len, "sum(obs)": lambda y, p: y.sum()})


def test_a_sources_own_data_stays_unless_python_takes_the_table(table):
    pairs = {"data$k * sum(obs)": lambda y, p: 2 * y.sum(), "nrow(data)": lambda data: len(table)}
    assert validate(pairs, r_source=source("data <- list(k = 2)")).passed


def test_both_sides_are_seeded_for_each_call(table):
    def draws(data):
        return [np.random.rand(), random.random()]  # noqa: NPY002

    first = f"c({np.random.RandomState(1).rand()}, {random.Random(1).random()})"
    random.seed(5)
    pairs = {first: draws, "runif(1) + 0 * nrow(data)": lambda data: 0.26550866314}
    assert cb.validate(table, pairs=pairs, cases=3).passed
    assert random.random() == random.Random(5).random()


def test_a_pairs_own_tolerance_and_name_win(table):
    def off(data):
        return 1.001

    pairs = {"1": cb.Pair(off, tolerance=0.01, name="loose"), "1L": off}
    assert statuses_of(table, pairs, tolerance=1e-6) == {"loose": "pass", "1L": "mismatch"}
    pairs = {"1": cb.Pair(off, tolerance=0), "1L": cb.Pair(off)}
    assert statuses_of(table, pairs, tolerance=0.01) == {"1": "mismatch", "1L": "pass"}
