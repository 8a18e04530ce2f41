import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.special import expit

import calibridge as cb
from tests.helpers.plots import diagnosis, marked


def test_calibration_draws_deciles_the_curve_and_the_statistics(table):
    found = diagnosis(table, score=["good", "bold"])
    ax = cb.plots.calibration(found, score="bold", ax=Figure().subplots())
    deciles = table.groupby(pd.qcut(table.bold, 10), observed=True)[["bold", "y"]].mean()
    assert_allclose(marked(ax, "o"), deciles)
    smooth = found.curves.query("score == 'bold' and curve == 'smooth'")
    assert_allclose(ax.lines[1].get_xydata(), smooth[["at", "observed"]])
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert set(band) >= {*smooth.lower, *smooth.upper}
    assert f"O/E {table.y.sum() / table.bold.sum():.2f} (" in ax.texts[-1].get_text()
    assert ax.get_xscale() == "linear"


def test_events_rise_and_the_others_hang(table):
    ax = diagnosis(table, score="good").plot(ax=Figure().subplots())
    events, others = (shape.get_paths()[0].vertices for shape in ax.collections[-2:])
    assert events[events[:, 1].argmax(), 0] > 0.5 > others[others[:, 1].argmin(), 0]


@pytest.mark.parametrize("sign", [1, -1])
def test_rare_events_are_spread_over_the_axes(sign):
    draw = np.random.default_rng(1)
    p = expit(sign * draw.normal(-7, 1.2, 20_000))
    found = diagnosis({"y": draw.random(len(p)) < p, "p": p})
    ax = cb.plots.calibration(found, ax=Figure().subplots())
    assert ax.get_xscale() == ax.get_yscale() == "logit"
    bins = np.vstack([marked(ax, "o"), marked(ax, "v" if sign > 0 else "^")])
    places = (ax.transData - ax.transAxes).transform(bins)
    assert len(bins) == 10
    assert ((places > 0) & (places < 1)).all()
    assert np.ptp(places[:, 0]) > 0.3
    labels = [float(label.get_text().removesuffix("%")) for label in ax.get_xticklabels()]
    assert len(labels) >= 3
    assert_allclose(labels, 100 * ax.get_xticks())


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_few_values_each_get_a_point():
    p = np.arange(1, 20) / 20
    rows = {"p": p, "n": [20] * 19, "y": np.arange(19)}
    ax = cb.diagnose(rows, outcome="y", score="p", trials="n").plot()
    (points,) = (line for line in ax.lines if line.get_marker() == "o")
    assert points.get_xydata() == pytest.approx(np.column_stack([p, p - 0.05]))


def test_several_models_share_one_plot(table):
    found = cb.diagnose(table, outcome="y", score=["good", "bold"], metrics="brier")
    ax = cb.plots.calibration(found, score=["bold", "good"])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["bold", "good"]
    for line, score in zip(ax.lines[1:], ["bold", "good"], strict=True):
        curve = found.curves.query(f"curve == 'smooth' and score == '{score}'")
        assert list(line.get_ydata()) == curve.observed.tolist()
    with pytest.raises(cb.InputError, match="has no score 'other'"):
        cb.plots.calibration(found, score=["bold", "other"])
