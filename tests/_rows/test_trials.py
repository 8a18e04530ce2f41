import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import calibridge as cb
from calibridge._rows.trials import count_faults
from tests.helpers.design_variants import assert_same, diagnose
from tests.helpers.inputs import COUNTED, GRADES

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
DRAW = np.random.default_rng(0)
COUNTS = pd.DataFrame(
    {"p": np.tile([0.05, 0.2, 0.4, 0.7], 8), "n": DRAW.integers(0, 30, 32), "g": np.arange(32) // 4}
).assign(y=lambda t: DRAW.binomial(t.n, t.p), half=lambda t: t.g % 2, w=lambda t: 1 + t.g % 3)
COUNTS.loc[5, ["n", "y"]] = 0
CASES = COUNTS.loc[COUNTS.index.repeat(COUNTS.n)]
CASES = CASES.assign(y=1 * (CASES.groupby(level=0).cumcount() < CASES.y))


@pytest.mark.parametrize(
    "options",
    [{}, {"group": "half"}, {"cluster": "g"}, {"weight": "w"}, {"stream": True, "group": "half"}],
    ids=str,
)
def test_counts_equal_their_cases(options):
    counted, single = diagnose(COUNTS, trials="n", **options), diagnose(CASES, **options)
    assert_same(counted, single, ["tests", "grades", "net_benefit"])
    columns = ["value", "lower", "upper"]
    assert_allclose(counted.metrics[columns], single.metrics[columns], rtol=1e-6)


@pytest.mark.parametrize("options", [{"stream": True, "cost_fn": 3}, {"cost_fn": "w"}], ids=str)
def test_a_rule_is_that_of_the_cases(options):
    given = {"outcome": "y", "score": "p", "cost_fp": 1, "group": "half"} | options
    counted, single = cb.fit_rule(COUNTS, trials="n", **given), cb.fit_rule(CASES, **given)
    assert_allclose(*(rule.predict(COUNTS.p, group=COUNTS.half) for rule in (counted, single)))
    assert f"{COUNTS.n.sum():,} rows with {COUNTS.y.sum()} events" in " ".join(str(counted).split())


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"y": 30}, {}, "'y' has 32 values above the number of trials"),
        ({"y": 0.25, "n": 4}, {}, "'y' has 32 values that cannot be a count"),
        ({"y": -1}, {}, "'y' has 32 values that cannot be a count"),
        ({"n": 40.5}, {}, "'n' has 32 values that cannot be a count"),
        ({"y": "yes"}, {}, "'y' must hold numbers"),
        ({"n": 0, "y": 0}, {}, "'n' is zero in every row"),
        ({"w": 1.5}, {"weight": "w"}, "'w' has 32 values that cannot be a count"),
        ({}, {"pos_label": 1}, "trials and pos_label"),
        ({}, {"follow_up": "w", "horizon": 1}, "trials and follow_up"),
        ({}, {"weight": "n"}, "both weight and trials"),
        ({}, {"outcome": "n"}, "both outcome and trials"),
    ],
)
def test_what_cannot_be_counts_is_refused(changes, options, message, stream):
    with pytest.raises(cb.InputError, match=message):
        diagnose(COUNTS.assign(**changes), trials="n", stream=stream, **options)


@pytest.mark.parametrize("stream", [False, True])
def test_a_row_of_totals_is_refused_in_any_place(stream):
    table = pd.DataFrame({"p": [0.1, 0.3, 0.2], "n": [100, 100, 200], "y": [12, 27, 39]})
    given = {"outcome": "y", "score": "p", "trials": "n", "metrics": "brier", "stream": stream}
    for order in ([0, 1, 2], [2, 0, 1], [0, 2, 1]):
        with pytest.raises(cb.InputError, match="Delete a row of totals"):
            cb.diagnose(table.iloc[order], **given)
    for kept in (
        table.iloc[[0, 1, 2, 2]].assign(n=100, y=[12, 27, 20, 19]),
        table.assign(y=[12, 27, 40]),
    ):
        assert cb.diagnose(kept, **given).grades.rows.sum() == 400


@pytest.mark.parametrize("rows", [range(7), range(8), range(7, -1, -1)])
def test_subtotals_are_refused(rows):
    counts = {"n": [300, 200, 500, 100, 80, 20, 200, 700], "y": [1, 4, 5, 9, 12, 8, 29, 34]}
    table = pd.DataFrame(counts).eval("p = y / n").iloc[list(rows)]
    with pytest.raises(cb.InputError, match=r"'n' has 2 values that .* row of totals"):
        cb.diagnose(table, outcome="y", score="p", trials="n")


@pytest.mark.parametrize(("rows", "most"), [(8, 30), (20, 300), (5000, 30)])
def test_honest_counts_are_seldom_taken_for_totals(rows, most):
    draw = np.random.default_rng(0)
    trials = draw.integers(1, most, (300, rows))
    tables = zip(draw.binomial(trials, 0.1) * 1.0, trials * 1.0, strict=True)
    assert sum(count_faults(*table, None)[-1][2].any() for table in tables) <= 1


@pytest.mark.parametrize(
    ("row", "place"), [(["B to C", 3000, 175, 0.02], 1), (["Portfolio", 7010, 187, 0.01], 3)]
)
def test_a_lone_subtotal_and_a_total_that_is_a_little_off(row, place):
    rows = GRADES.assign(y=[12, 30, 145]).to_numpy().tolist()
    rows.insert(place, row)
    with pytest.raises(cb.InputError, match="may be a sum of other rows"):
        cb.diagnose(pd.DataFrame(rows, columns=GRADES.columns), **COUNTED)


def test_grade_tables_as_they_are_typed(tmp_path):
    path, text = tmp_path / "t.csv", GRADES.to_csv(index=False)
    path.write_text(text + "Unrated,200,4,\nTotal,7200,91,0.01\n")
    with pytest.raises(cb.InputError, match="a row called 'Total'"):
        cb.diagnose(path, **COUNTED, drop_missing=True)
    path.write_text(text.replace(",12,", ",-,") + "(1) At the start of the year,,,\n")
    with pytest.raises(cb.InputError, match=r"1 missing value in 3 rows\.\nIf a dash means none"):
        cb.diagnose(path, **COUNTED)
    with pytest.raises(cb.InputError, match="'year' has 2 missing values"):
        cb.diagnose(GRADES.assign(year=[2024, None, None]), **COUNTED, where={"year": 2024})
    named = COUNTED | {"score": "PD (%)"}
    assert cb.diagnose(GRADES.rename(columns={"pd": "PD (%)"}), **named).tests.rows[0] == 7000
    with pytest.raises(cb.InputError, match="seems to hold per cent"):
        cb.diagnose(GRADES.assign(y=[8, 12, 9], **{"PD (%)": [0.2, 0.5, 0.9]}), **named)
