import pytest
from matplotlib.figure import Figure

import calibridge as cb


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_a_grouped_rules_plot_names_its_groups(table):
    def legend(rows, group):
        rule = cb.fit_rule(rows, outcome="y", score="good", cost_fp=1, cost_fn=2, group=group)
        return rule.plot(ax=Figure().subplots()).get_legend()

    assert legend(table, None) is None
    assert [text.get_text() for text in legend(table, "site").get_texts()] == ["EU", "NA"]
    assert legend(table.assign(g=table.index % 17), "g").get_texts()[-1].get_text() == "3 others"
