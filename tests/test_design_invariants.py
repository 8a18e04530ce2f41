"""What must not change with the way that a design is written down, and what is refused."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import calibridge as cb
from tests.reference import FOLDER

ROWS = pd.read_csv(FOLDER / "design_rows.csv").assign(
    row=np.arange(240), cases=1 + np.arange(240) % 3, one=1
)
SMOOTH = ["brier", "log_loss", "auc", "scaled_brier", "observed_expected"]
COEFFICIENTS = ["calibration_intercept", "calibration_slope"]
ALL = [*SMOOTH, *COEFFICIENTS, "spiegelhalter_z", "ece", "ici", "miscalibration"]
CENSORED = {"outcome": "event", "follow_up": "time", "horizon": 5}
DESIGNS = {
    "plain": {},
    "cluster": {"cluster": "site"},
    "censored": CENSORED,
    "censored cluster": CENSORED | {"cluster": "site"},
}
each_design = pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)


def diagnose(rows, **options):
    defaults = {"outcome": "y", "score": "p", "metrics": ALL, "n_resamples": 20}
    return cb.diagnose(rows, **defaults | options)


def fitted(rows, **options):
    costs = {"outcome": "y", "score": "p", "cost_fp": 1, "cost_fn": 3, "cutoff": "empirical"}
    rules = [
        cb.fit_rule(rows, method=method, **costs | options)
        for method in ("shrinkage", "platt", "intercept", "beta", "isotonic")
    ]
    return [[*rule.predict(ROWS.q), rule.threshold] for rule in rules]


def assert_same(a, b, tables=("metrics", "tests", "curves")):
    for name in tables:
        first, second = (getattr(found, name) for found in (a, b))
        pd.testing.assert_frame_equal(first, second, rtol=1e-7, atol=1e-10)


@pytest.mark.parametrize(
    ("design", "factor"), list(zip(DESIGNS.values(), [1e-9, 1000.3, 1 / 7, 1e20], strict=True))
)
def test_rescaling_sampling_weights_changes_nothing(design, factor):
    scaled, given = ROWS.assign(chance=ROWS.chance * factor), design | {"sampling_weight": "chance"}
    a, b = (
        diagnose(rows, score=["p", "q"], compare_calibrators=True, **given)
        for rows in (ROWS, scaled)
    )
    assert_same(a, b, ["metrics", "differences", "tests", "curves", "calibrators", "coefficients"])
    assert_allclose(fitted(scaled, **given), fitted(ROWS, **given), atol=1e-9)


@each_design
@pytest.mark.parametrize("weighting", [{}, {"sampling_weight": "chance"}], ids=["equal", "unequal"])
def test_a_whole_weight_equals_repeated_rows(design, weighting):
    repeated, given = ROWS.loc[ROWS.index.repeat(ROWS.cases)], design | weighting
    a, b = diagnose(ROWS, weight="cases", **given), diagnose(repeated, **given)
    columns = ["value", "standard_error"]
    assert_allclose(a.metrics[columns], b.metrics[columns], rtol=1e-8)
    smooth, limits = a.metrics.metric.isin(SMOOTH + COEFFICIENTS), ["lower", "upper"]
    assert_allclose(a.metrics[smooth][limits], b.metrics[smooth][limits], rtol=1e-8)
    assert_allclose(a.tests[["rows", "events"]], b.tests[["rows", "events"]])
    assert_allclose(fitted(ROWS, weight="cases", **given), fitted(repeated, **given), atol=1e-8)


@pytest.mark.parametrize("design", [{"sampling_weight": "chance"}, CENSORED])
def test_clusters_of_one_row_change_nothing(design):
    a, b = diagnose(ROWS, cluster="row", **design), diagnose(ROWS, **design)
    assert_same(a, b, ["metrics", "tests"])


def test_clusters_of_one_row_give_the_errors_of_independent_rows():
    a, b = diagnose(ROWS, cluster="row", metrics=SMOOTH), diagnose(ROWS, metrics=SMOOTH)
    assert_same(a, b, ["metrics"])
    assert_allclose(fitted(ROWS, cluster="row"), fitted(ROWS), atol=1e-9)


def test_copies_of_a_row_within_its_cluster_add_nothing():
    copies = ROWS.loc[ROWS.index.repeat(4)]
    options = {"cluster": "row", "metrics": SMOOTH + COEFFICIENTS}
    assert_same(diagnose(copies, **options), diagnose(ROWS, **options), ["metrics"])
    assert_allclose(fitted(copies, cluster="row")[1:], fitted(ROWS)[1:], atol=1e-9)


@pytest.mark.parametrize("design", [{}, {"cluster": "site"}])
def test_follow_up_with_no_loss_is_a_plain_outcome(design):
    rows = ROWS.assign(time=np.where(ROWS.y, 3, 5 + ROWS.event), event=ROWS.y | ROWS.event)
    assert_same(diagnose(rows, **CENSORED, **design), diagnose(rows, **design))
    assert_allclose(fitted(rows, **CENSORED, **design), fitted(rows, **design))


def test_kaplan_meier_by_hand():
    # One of five fails at 1. At 2, one of four fails and another is lost. Then one of two fails.
    found = cb.calibration_metrics(
        [1, 1, 0, 1, 1],
        [0.2, 0.4, 0.9, 0.6, 0.4],
        follow_up=[1, 2, 2, 3, 9],
        horizon=4,
        metrics=["observed_expected", "brier"],
    )
    assert found["observed_expected"] == pytest.approx((1 - 4 / 5 * 3 / 4 * 1 / 2) / 0.5)
    assert found["brier"] == pytest.approx((0.64 + 0.36 + 1.5 * 0.16 + 1.5 * 0.16) / 5)


def test_several_cluster_columns_are_their_combination():
    split = ROWS.assign(tens=ROWS.site // 10, units=(ROWS.site % 10).map("ward {}".format))
    a = diagnose(split, cluster=["tens", "units"], metrics=SMOOTH)
    assert_same(a, diagnose(ROWS, cluster="site", metrics=SMOOTH), ["metrics"])


def test_each_group_has_its_own_censoring_curve():
    given = CENSORED | {"metrics": SMOOTH, "cluster": "site", "sampling_weight": "chance"}
    found, columns = diagnose(ROWS, group="cases", **given).metrics, ["value", "standard_error"]
    for label, rows in ROWS.groupby("cases"):
        alone = diagnose(rows, **given).metrics
        assert_allclose(found[found.group == str(label)][columns], alone[columns])


@each_design
def test_the_array_functions_agree_with_diagnose(design):
    given = design | {"sampling_weight": "chance"}
    found, y = diagnose(ROWS, **given), ROWS[given.pop("outcome", "y")]
    arrays = {key: value if key == "horizon" else ROWS[value] for key, value in given.items()}
    assert_allclose(cb.calibration_metrics(y, ROWS.p, metrics=ALL, **arrays), found.metrics.value)
    curve = cb.calibration_curve(y, ROWS.p, method="smooth", **arrays)
    drawn = found.curves.query("curve == 'smooth'")[["at", "observed", "lower", "upper"]]
    assert_allclose(curve.iloc[:, :4], drawn)


def test_the_smooth_curve_follows_the_weights_and_its_band_the_clusters():
    draw = np.random.default_rng(0)
    p = draw.uniform(0.05, 0.6, 20_000)
    y = draw.random(len(p)) < p
    kept = y | (draw.random(len(p)) < 0.25)
    weighted, unweighted = (
        cb.calibration_curve(y[kept], p[kept], method="smooth", sampling_weight=weights)
        for weights in (np.where(y, 1, 4)[kept], None)
    )
    assert abs(weighted.observed - weighted.score).mean() < 0.015
    assert (unweighted.lower > unweighted.score).all()

    def width(y, p, **design):
        curve = cb.calibration_curve(y, p, method="smooth", **design)
        return (curve.upper - curve.lower).median()

    y, p, person = y[:2000], p[:2000], np.arange(2000).repeat(9)
    assert width(y[person], p[person], cluster=person) == pytest.approx(width(y, p), rel=0.2)
    assert width(y[person], p[person]) < 0.8 * width(y, p)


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
