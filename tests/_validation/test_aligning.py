"""Tables as answers."""

import numpy as np
import pytest

import calibridge as cb
from tests._validation.analyses import trial
from tests.helpers.validation import checks_of

pytestmark = pytest.mark.r
TABLE = trial(60).assign(id=np.arange(60) + 10**9)


def means(data):
    return data.groupby(["arm", "sex"]).bmi.mean()


def test_rows_are_matched_by_keys_and_by_an_index():
    def keyed(port, keys="id"):
        return cb.Pair(port, keys=keys)

    grouped = "aggregate(bmi ~ arm + sex, data, mean)"
    right = {
        "data[60:1, ]": keyed(lambda data: data),
        "data[order(-data$age), c('sex', 'age')]": keyed(lambda data: data[["age", "sex"]], "sex"),
        grouped: keyed(means, ["arm", "sex"]),
        "aggregate(bmi ~ sex + arm, data, mean)": lambda data: means(data).to_frame(),
        "setNames(as.data.frame(table(data$arm)), c('arm', 'n'))": lambda data: data.groupby(
            "arm"
        ).size(),
        "tapply(data$bmi, data[c('arm', 'sex')], mean)": means,
        "with(data[data$arm != 'low' | data$sex == 'F', ], tapply(bmi, list(arm, sex), mean))": (
            lambda data: means(data).drop(("low", "M"))
        ),
        "cbind(data$age) %*% 2": lambda data: 2 * data.age,
        "rowsum(data$bmi, data$arm)": lambda data: data.groupby("arm").bmi.sum()[::-1],
        "data$age": lambda data: data[["age"]].to_numpy(),
    }
    wrong = {
        "(data[60:1, ])": lambda data: data,
        "data[-1, ]": keyed(lambda data: data[:-1]),
        "data[c(1, 1, 2), ]": keyed(lambda data: data.iloc[[0, 1, 1]]),
        "data[2:1, ]": keyed(lambda data: data[:2].assign(id=data.id[1::-1].to_numpy())),
        f"({grouped})": keyed(
            lambda data: means(data).rename({"low": "none", "none": "low"}), "arm"
        ),
        "tapply(data$bmi, data[c('sex', 'arm')], mean)": means,
        "(tapply(data$bmi, data[c('arm', 'sex')], mean))": lambda data: means(data)[1:],
    }
    found = checks_of(TABLE, right | wrong | {"data": keyed(lambda data: data, "ID")})
    assert found.status.tolist() == ["pass"] * 10 + ["mismatch"] * 7 + ["not_compared"]
    assert found.detail.str.contains("same, in another order").tolist() == [
        i == 10 for i in range(18)
    ]
    assert (
        '"id = 1000000000" only in Python, and has "id = 1000000059" only in R'
        in found.detail.iloc[11]
    )


def test_every_column_that_differs_is_listed_and_has_its_own_tolerance():
    def port(data):
        return data.assign(age=data.age * (1 + 1e-5 * (data.index < 3)), sex="F", bmi=data.bmi + 1)

    def only_age(data):
        return data.assign(age=port(data).age)

    pairs = {
        "data": cb.Pair(port, keys="id"),
        "(data)": cb.Pair(only_age, tolerance={"age": 1e-4}),
        "((data))": cb.Pair(only_age, tolerance={"bmi": 1e-4}),
        "(((data)))": cb.Pair(lambda data: data, tolerance={"aeg": 1e-4}),
    }
    found = checks_of(TABLE, pairs)
    assert found.status.tolist() == ["mismatch", "pass", "mismatch", "not_compared"]
    males = (TABLE.sex == "M").sum()
    assert f"age (3 of 60), sex ({males} of 60) and bmi (60 of 60)." in found.detail.iloc[0]
    assert found.worst.iloc[0] == f'result$bmi["id = {TABLE.id[TABLE.bmi.idxmin()]}"]'


def test_ordered_holds_names_and_levels_to_their_order():
    sides = {
        "c(a = 1, b = 2)": lambda data: {"b": 2, "a": 1},
        "data[c('age', 'sex')]": lambda data: data[["sex", "age"]],
        "factor(data$sex, c('M', 'F'))": lambda data: data.sex.astype("category"),
        "factor(data$sex, c('F', 'M', 'X'))": lambda data: data.sex,
        "factor(data$sex)": lambda data: data.sex,
    }
    strict = {f"({code})": cb.Pair(side, ordered=True) for code, side in sides.items()}
    assert checks_of(TABLE, sides | strict).status.tolist() == ["pass"] * 5 + ["mismatch"] * 4 + [
        "pass"
    ]


def test_generated_cases_keep_the_fewest_rows_even_when_shrunk():
    sizes = []

    def port(data):
        sizes.append(len(data))
        return data.age.count()

    result = cb.validate(TABLE[["age"]], pairs={"nrow(data)": cb.Pair(port, min_rows=25)}, cases=7)
    assert (result.verdict, min(sizes), result.cases.rows[0]) == ("failed", 25, 25)
