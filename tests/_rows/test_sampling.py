import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import calibridge as cb
from calibridge._rows.sampling import Sampling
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


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize("total", [1, 100, 1e-9])
def test_shares_are_rescaled_to_a_mean_of_1(total):
    rows = ROWS.assign(
        share=total * ROWS.chance / ROWS.chance.sum(),
        scaled=ROWS.chance / ROWS.chance.mean() * (1 + 1e-13),
        equal=total / len(ROWS),
    )
    assert_allclose(fitted(rows, weight="equal"), fitted(rows), atol=1e-9)
    assert_allclose(fitted(rows, weight="share"), fitted(rows, weight="scaled"), atol=1e-9)
    a, b = (diagnose(rows, weight=name) for name in ("share", "scaled"))
    assert_same(a, b)
    assert "rests on 240 rows" in " ".join(str(a).split())


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_a_group_with_small_shares_is_fitted_on_all_its_rows():
    rows = ROWS.assign(share=np.where(ROWS.cases == 1, 1e-6, 1e-2))
    options = {"outcome": "y", "score": "p", "cost_fp": 1, "cost_fn": 1, "group": "cases"}
    a, b = cb.fit_rule(rows, weight="share", **options), cb.fit_rule(rows, **options)
    pd.testing.assert_frame_equal(a.frames()["parts"], b.frames()["parts"])
    # So it is in each fold of the cross-validation.
    sampling = Sampling(rows.y.to_numpy(np.int8), rows.share.to_numpy())
    small = sampling.rows(rows.p.to_numpy()).take(rows.cases.to_numpy() == 1)
    assert_allclose(small.fitting_weights, 1)


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize("weights", [[0, 0, 0, 1], [0, 0, 0, 1.5], [0.5, 1.5, 0.25, 2]])
def test_other_weights_keep_their_scale(weights):
    rows = ROWS.assign(w=np.resize(weights, len(ROWS)))
    rule = cb.fit_rule(rows, outcome="y", score="p", cost_fp=1, cost_fn=1, weight="w")
    own = cb.ShrinkageCalibrator().fit(rows.p, rows.y, rows.w)
    assert_allclose(rule.predict(rows.p), own.predict(rows.p))
    assert rule.frames()["parts"].rows[0] == 60 * sum(weights)
