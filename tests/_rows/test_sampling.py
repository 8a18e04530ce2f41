import numpy as np
import pytest
from numpy.testing import assert_allclose

import calibridge as cb
from tests.helpers.design_variants import (
    ALL,
    CENSORED,
    ROWS,
    SMOOTH,
    assert_same,
    diagnose,
    each_design,
    fitted,
)


def test_several_cluster_columns_are_their_combination():
    split = ROWS.assign(tens=ROWS.site // 10, units=(ROWS.site % 10).map("ward {}".format))
    a = diagnose(split, cluster=["tens", "units"], metrics=SMOOTH)
    assert_same(a, diagnose(ROWS, cluster="site", metrics=SMOOTH), ["metrics"])


@each_design
def test_the_array_functions_agree_with_diagnose(design):
    given = design | {"sampling_weight": "chance"}
    found, y = diagnose(ROWS, **given), ROWS[given.pop("outcome", "y")]
    arrays = {key: value if key == "horizon" else ROWS[value] for key, value in given.items()}
    assert_allclose(cb.calibration_metrics(y, ROWS.p, metrics=ALL, **arrays), found.metrics.value)
    curve = cb.calibration_curve(y, ROWS.p, method="smooth", **arrays)
    drawn = found.curves.query("curve == 'smooth'")[["at", "observed", "lower", "upper"]]
    assert_allclose(curve.iloc[:, :4], drawn)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"time": ROWS.time - 2}, CENSORED, r"'time' has \d+ negative times"),
        ({}, CENSORED | {"horizon": 9}, "horizon, 9: the longest follow-up is 8"),
        (
            {"time": ROWS.time + 0.5 * ROWS.event},
            CENSORED | {"horizon": 9},
            "horizon, 9: the longest follow-up is 8.5",
        ),
        ({}, CENSORED | {"horizon": 0}, "horizon must be positive"),
        ({}, {"horizon": 5}, "follow_up and horizon .* go together"),
        ({}, {"follow_up": "time"}, "follow_up and horizon .* go together"),
        ({}, {"cluster": "one"}, "cluster .* has the same label in every row"),
        ({"site": ROWS.site.where(ROWS.row > 2)}, {"cluster": "site"}, "'site' has 3 missing"),
        ({"chance": -ROWS.chance}, {"sampling_weight": "chance"}, "'chance' has 240 negative"),
        ({"chance": 0}, {"sampling_weight": "chance"}, "'chance' is zero in every row"),
        ({}, {"weight": "cases", "sampling_weight": "CASES"}, "both weight and sampling_weight"),
        ({}, {"cluster": ["site", "y"]}, "'y' cannot be both outcome and cluster"),
        ({}, {"sampling_weight": "p"}, "'p' cannot be both score and sampling_weight"),
        ({}, CENSORED | {"cluster": "time"}, "'time' cannot be both follow_up and cluster"),
        ({}, {"cluster": ROWS.site}, "cluster takes the name of a column"),
    ],
)
@pytest.mark.parametrize("call", [diagnose, fitted])
def test_a_bad_design_is_refused_by_name(call, changes, options, message):
    with pytest.raises(cb.InputError, match=message):
        call(ROWS.assign(**changes), **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cluster": ["a", None, "b"]}, "cluster has 1 missing"),
        ({"cluster": [1, np.nan, 2]}, "cluster has 1 missing"),
        ({"cluster": ["a", "a", "a"]}, "same label in every row"),
        ({"cluster": [1, 2]}, "cluster has 2"),
        ({"follow_up": [1, -1, 3], "horizon": 2}, "follow_up has 1 negative time"),
    ],
)
@pytest.mark.parametrize("call", [cb.calibration_metrics, cb.calibration_curve])
def test_bad_design_arrays_are_refused_by_name(call, options, message):
    with pytest.raises(cb.InputError, match=message):
        call([0, 1, 0], [0.2, 0.5, 0.6], **options)
