import numpy as np
import pandas as pd
import pytest

from calibridge._validation.answers import from_r
from calibridge._validation.criteria import Criteria
from calibridge._validation.matching import compare
from calibridge._validation.python_answers import from_python


def status(ours, numbers, names=(), **described):
    theirs = from_r({"numbers": numbers, "names": names} | described)
    return compare(from_python(ours), theirs, Criteria(1e-8)).status


@pytest.mark.parametrize(
    ("labels", "names", "in_order", "crossed"),
    [
        ([2, 1], ["1", "2"], "mismatch", "pass"),
        ([1.0, 0.0], ["0", "1"], "mismatch", "pass"),
        ([0, 1], ["1", "0"], "mismatch", "pass"),
        ([200000, 100000], ["1e+05", "2e+05"], "mismatch", "pass"),
        ([0.1 + 0.2, 0.1], ["0.1", "0.3"], "mismatch", "pass"),
        ([0.75, 0.25], ["25%", "75%"], "mismatch", "pass"),
        (pd.interval_range(0, 2)[::-1], ["(0,1]", "(1,2]"], "mismatch", "pass"),
        ([True, False], ["FALSE", "TRUE"], "mismatch", "pass"),
        ([np.nan, 1], ["1", "<NA>"], "mismatch", "pass"),
        (pd.CategoricalIndex(["b", "a"]), ["a", "b"], "mismatch", "pass"),
        (
            pd.to_datetime(["2024-02-01", "2024-01-01"]),
            ["2024-01-01", "2024-02-01"],
            "mismatch",
            "pass",
        ),
        (
            pd.cut([1, 2000], [0, 1234.5, np.inf])[::-1],
            ["(0,1.23e+03]", "(1.23e+03,Inf]"],
            "mismatch",
            "pass",
        ),
        (pd.cut([10, 0], [0, 9, 10], include_lowest=True), ["[0,9]", "(9,10]"], "mismatch", "pass"),
        ([2 / 3, 1 / 3], ["33.33333%", "66.66667%"], "mismatch", "pass"),
        (pd.MultiIndex.from_tuples([("b", 1), ("a", 1)]), ["a.1", "b.1"], "mismatch", "pass"),
        (["sex[T.M]", "Intercept"], ["(Intercept)", "sexM"], "mismatch", "pass"),
        # Numbers of rows go by position.
        ([0, 1], ["1", "2"], "pass", "mismatch"),
        ([0, 1], ["a", "b"], "pass", "mismatch"),
        ([3, 7], ["4", "8"], "pass", "mismatch"),
        ([3, 7], ["1", "2"], "pass", "mismatch"),
        # These are other labels.
        (pd.interval_range(0, 2), ["low", "high"], "mismatch", "mismatch"),
        (pd.interval_range(0, 2), ["[0,1)", "[1,2)"], "mismatch", "mismatch"),
        (pd.Index([0, 1], name="group"), ["2", "3"], "mismatch", "mismatch"),
        ([5, 6], ["low", "high"], "mismatch", "mismatch"),
        (
            pd.date_range("2024-01-02", periods=2),
            ["2024-01-01", "2024-01-02"],
            "mismatch",
            "mismatch",
        ),
        ([3, 7], ["3", "8"], "mismatch", "mismatch"),
        (["a", "c"], ["a", "b"], "mismatch", "mismatch"),
    ],
)
def test_a_series_is_matched_by_its_labels(labels, names, in_order, crossed):
    assert status(pd.Series([10, 20], labels), [10, 20], names) == in_order
    assert status(pd.Series([20, 10], labels), [10, 20], names) == crossed


def test_a_frame_meets_a_matrix_by_both_kinds_of_label():
    matrix = {"numbers": [1, 2, 3, 4], "names": ["0", "1"], "columns": ["a", "b"], "shape": [2, 2]}
    assert status(pd.DataFrame({"b": [4, 3], "a": [2, 1]}, [1, 0]), **matrix) == "pass"
    assert status(pd.DataFrame({"a": [1, 2], "b": [3, 4]}, [1, 0]), **matrix) == "mismatch"
    assert status(pd.DataFrame({"b": [1, 2], "a": [3, 4]}), **matrix) == "mismatch"
    assert status(np.array([[1, 3], [2, 4]]), **matrix) == "pass"


@pytest.mark.parametrize(
    ("index", "expected"),
    [(["u", "v"], "pass"), (["v", "u"], "mismatch"), (["x", "y"], "mismatch")],
)
def test_a_data_frames_row_names_count_where_they_are_the_index(index, expected):
    theirs = from_r({"names": ["a"], "row_names": ["u", "v"], "items": [{"numbers": [1, 2]}]})
    ours = from_python(pd.DataFrame({"a": [1, 2]}, index))
    assert compare(ours, theirs, Criteria(1e-8)).status == expected


def test_a_tables_names_are_no_row_numbers():
    assert status(pd.Series([10, 20], [3, 7]), [10, 20], ["1", "2"], table=[1]) == "mismatch"
    assert status(pd.Series([10, 20]), [10, 20], ["1", "2"], table=[1]) == "mismatch"
    assert status(np.array([10, 20]), [10, 20], ["1", "2"], table=[1]) == "pass"


def test_labels_that_only_one_side_has_are_named():
    theirs = from_r({"numbers": [1, 2], "names": ["low", "high"]})
    found = compare(from_python({"low": 1, "top": 2}), theirs, Criteria(1e-8))
    assert found.detail == 'result has "top" only in Python, and has "high" only in R.'


@pytest.mark.parametrize(
    ("in_r", "round_off_in_r", "round_off_in_python", "expected"),
    [
        (0, 0, 1e-9, "pass"),
        (-1e-13, 1e-12, 1e-9, "pass"),
        (2e-10, 1e-9, 0, "pass"),
        (0, 1e-12, 1e-12, "mismatch"),
        # R is sure of a value that is not 0, so a port cannot pass by being noisy.
        (2e-10, 1e-12, 1e-9, "mismatch"),
        (-2e-10, 0, 1e-9, "mismatch"),
    ],
)
def test_pythons_round_off_counts_only_where_r_has_zero(
    in_r, round_off_in_r, round_off_in_python, expected
):
    ours, theirs = from_python(1e-10), from_r({"numbers": [in_r]})
    ours.set_round_off({"1": round_off_in_python})
    theirs.set_round_off({"1": round_off_in_r})
    assert compare(ours, theirs, Criteria(1e-8)).status == expected


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ({"a": 1, "b": 2}, {"items": [{"numbers": [1]}, {"numbers": [2]}]}, "mismatch"),
        (np.array([[1, 2]]), {"numbers": [1, 2], "shape": [2, 1]}, "mismatch"),
        (["a", "b"], {"text": ["a", "c"]}, "mismatch"),
        ("2024-01-05 09:00:00", {"text": ["2024-01-05 10:00:00"]}, "mismatch"),
        ("2024-01-05 09:00:00 +0000", {"text": ["2024-01-05 09:00:00 +0100"]}, "mismatch"),
        ("2024-01-05 09:00:00 +0000", {"text": ["2024-01-05 10:00:00 +0100"]}, "pass"),
        ("<NA>", {"text": ["<NA>"]}, "not_compared"),
        (np.nan, {"numbers": [None]}, "not_compared"),
    ],
)
def test_names_shapes_and_text_must_agree_too(ours, theirs, expected):
    assert compare(from_python(ours), from_r(theirs), Criteria(1e-8)).status == expected


def test_a_polars_frame_has_names_too():
    polars = pytest.importorskip("polars")
    matrix = {"numbers": [1, 2], "columns": ["a", "b"], "shape": [1, 2]}
    assert status(polars.DataFrame({"b": [2], "a": [1]}), **matrix) == "pass"
    assert status(polars.DataFrame({"b": [1], "a": [2]}), **matrix) == "mismatch"
