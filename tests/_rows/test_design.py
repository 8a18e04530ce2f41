import pytest
from numpy.testing import assert_allclose

from tests.helpers.design_variants import (
    CENSORED,
    COEFFICIENTS,
    DESIGNS,
    ROWS,
    SMOOTH,
    assert_same,
    diagnose,
    each_design,
    fitted,
)


@pytest.mark.slow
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


@pytest.mark.slow
@each_design
@pytest.mark.parametrize("weighting", [{}, {"sampling_weight": "chance"}], ids=["equal", "unequal"])
def test_a_whole_weight_equals_repeated_rows(design, weighting):
    repeated, given = (
        ROWS.loc[ROWS.index.repeat(ROWS.cases)],
        {"cluster": False} | design | weighting,
    )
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
