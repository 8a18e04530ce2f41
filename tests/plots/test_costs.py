from dataclasses import replace

from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import calibridge as cb


def test_size_labels_do_not_collide(contest):
    sizes = (100, 250, 500, 1000, 2500, 5000, 10_000, 25_000, 29_000)
    ax = Figure(figsize=(3.5, 3)).subplots()
    cb.plots.cost_by_size(replace(contest, settings=replace(contest.settings, size=sizes)), ax=ax)
    ax.figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert len(boxes) > 2
    assert all(boxes[i].x1 < boxes[i + 1].x0 for i in range(len(boxes) - 1))


def test_cost_by_size_draws_mean_costs_on_the_given_axes(contest):
    ax = Figure().subplots()
    assert cb.plots.cost_by_size(contest, cost_ratio=2, rules=["platt_tstar"], ax=ax) is ax
    means = (
        contest.costs.query("cost_ratio == 2 and rule == 'platt_tstar'").groupby("size").cost.mean()
    )
    assert_allclose(ax.lines[0].get_xydata(), means.reset_index())
