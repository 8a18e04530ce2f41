import json

import pytest
from numpy.testing import assert_allclose, assert_array_equal

import calibridge as cb
from calibridge._calibrators.method_table import METHODS
from tests.helpers.rules import COSTS, VERSION_1


@pytest.mark.filterwarnings("ignore:.*(The map falls|has a gap)")
@pytest.mark.parametrize("method", METHODS)
def test_a_loaded_rule_predicts_exactly_the_same(method, table, tmp_path):
    options = {"method": method, "weight": "w", "group": "site", "cutoff": "empirical"}
    cb.save_rule(
        rule := cb.fit_rule(table, outcome="y", score="good", **options, **COSTS), tmp_path / "r"
    )
    loaded, rows = cb.load_rule(tmp_path / "r"), table[table.site == "NA"].sort_values("good")
    expected = cb.make_calibrator(method).fit(rows.good, rows.y, rows.w).predict(rows.good)
    if method == "shrinkage":  # which borrows from the other groups
        expected = rule.predict(rows.good, group=rows.site)
    assert_array_equal(loaded.predict(table.good, group=table.site)[rows.index], expected)
    assert loaded.threshold["NA"] == cb.best_threshold(
        rows.y, expected, sample_weight=rows.w, **COSTS
    )


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("identity", [0, 0.5, 0.75]),
        ("logistic", [0.5, 0.75, 27**0.5 / (1 + 27**0.5)]),
        ("beta", [0, 1 / 3, 9 / 13]),
        ("linear", [0.1, 0.35, 0.6]),
        ("step", [0.1, 0.6, 0.6]),
        ("log_odds", [0.5, 0.5, 0.9]),
        ("extended_linear", [0, 0.35, 0.6]),
        ("hermite", [0.375, 0.3125, 0.5]),
        ("average", [0.25, 0.5, 0.625]),
    ],
)
def test_format_version_1_still_opens(kind, expected):
    found = cb.load_rule(VERSION_1).predict([0, 0.5, 0.75], group=[kind] * 3)
    assert_allclose(found, expected, atol=1e-11)


def test_never_and_always_survive_the_file(tmp_path):
    cb.save_rule(cb.load_rule(VERSION_1), tmp_path / "again.json")
    assert cb.load_rule(tmp_path / "again.json").threshold == cb.load_rule(VERSION_1).threshold
    assert cb.load_rule(tmp_path / "again.json").decide(
        [1, 0], group=["identity", "step"]
    ).tolist() == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 5', "format version 5, which is newer"),
        ('"version": 1', '"version": true', "damaged"),
        ("calibridge-rule", "other", "not a calibridge rule file"),
        ('"parts": [', '"parts": ', "damaged"),
        ('"slope"', '"slop"', "'slope' is missing"),
        ('"hermite",\n    "knots', '"pickle",\n    "knots', "kind must be one of"),
        ("0.75\n", "0.1\n", "knots do not rise"),
        ("0.6\n", "0.6, 0.7\n", "lengths differ"),
        ("0.6\n", "6\n", "values must hold probabilities"),
        ('"a": 2.0', '"a": NaN', "a must be a number"),
        ('"never"', '"sometimes"', "threshold"),
        ('"cost_fp": 1.0', '"cost_fp": -1', "positive"),
        ('"cost_fp"', '"cost_fn"', "twice"),
        ('"yes"', "[" * 20 + "]" * 20, "nesting"),
        pytest.param('"yes"', "[" * 10**6, "nesting", id="very deep"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_by_name(tmp_path, old, new, message):
    (tmp_path / "bad.json").write_text(VERSION_1.read_text().replace(old, new))
    with pytest.raises(ValueError, match=rf"bad\.json: .*{message}"):
        cb.load_rule(tmp_path / "bad.json")


def test_the_file_holds_no_training_rows(table, tmp_path):
    cb.save_rule(cb.fit_rule(table, outcome="y", score="good", **COSTS), tmp_path / "r")
    assert len(json.loads((tmp_path / "r").read_text())["parts"][0]["map"]["knots"]) < 30
