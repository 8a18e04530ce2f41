import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import calibridge as cb
from tests.helpers.plots import diagnosis, marked


def test_a_forest_marks_the_group_that_is_off(table):
    table["site"] = np.resize(["NA", "EU"], len(table))
    table["p"] = table.good.where(table.site == "NA", table.good / 3)
    ax = cb.plots.forest(diagnosis(table, group="site"), ax=Figure().subplots())
    sums = table.groupby("site")[["y", "p"]].sum()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["(all)", "EU", "NA"]
    assert_allclose(marked(ax, "s")[1], [sums.y["EU"] / sums.p["EU"], 1])
    assert_allclose(marked(ax, "o"), [[sums.y["NA"] / sums.p["NA"], 2]])


@pytest.mark.slow
def test_a_long_forest_keeps_the_group_that_is_off():
    draw, site = np.random.default_rng(0), np.arange(3290) // 100
    p = draw.uniform(0.3, 0.7, len(site))
    table = {"y": draw.random(len(p)) < p, "p": np.where(site == 32, p / 5, p), "site": site}
    ax = cb.plots.forest(diagnosis(table, group="site"), ax=Figure().subplots())
    assert "32" in [label.get_text() for label in ax.get_yticklabels()]
    assert (len(ax.get_yticks()), ax.get_title()) == (31, "p: 30 of 33 groups")


def test_a_forest_needs_groups(table):
    with pytest.raises(cb.InputError, match="group column"):
        cb.plots.forest(diagnosis(table, score="good"))
