import pytest
from numpy.testing import assert_allclose

import calibridge as cb


def test_the_simulations_curves_equal_the_chapter_functions(simulation):
    samples = cb.chapter.get_samples(seed=1, alpha=3)
    test = samples["data_all"].drop(index=samples["calib_index"])
    expected = cb.chapter.ci_scores_bins(test.d, test.p_u, k=10)
    ax = cb.plots.simulated_curve(simulation, alpha=3, curve="quantile")
    assert_allclose(ax.lines[-1].get_xydata(), expected[["prediction", "mean"]], atol=1e-6)
    bars = [segment[:, 1] for segment in ax.collections[-1].get_segments()]
    assert_allclose(bars, expected[["lower", "upper"]])


def test_metric_boxes_stand_at_the_medians(simulation):
    ax = cb.plots.metric_boxes(simulation, metric="brier")
    medians = simulation.metrics.query("sample == 'test'").groupby(["scale", "method"], sort=False)
    assert_allclose(
        [line[0, 1] for line in ax.collections[-1].get_segments()], medians.brier.median()
    )


def test_an_absent_choice_lists_those_present(simulation):
    with pytest.raises(ValueError, match=r"no scale 2; it has 1.0, 3.0"):
        cb.plots.fitted_maps(simulation, alpha=2)
