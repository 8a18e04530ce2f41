from sklearn.metrics import roc_auc_score

import calibridge as cb


def test_the_summary_has_the_difference_in_auc(table):
    table = table.assign(rough=(table.good * 2).round() / 4 + 0.25)
    text = str(cb.diagnose(table, outcome="y", score=["good", "rough"], metrics="auc"))
    gap = roc_auc_score(table.y, table.good) - roc_auc_score(table.y, table.rough)
    line = text.partition("Difference in AUC")[2].splitlines()[3].split()
    assert line[:4] == ["good", "minus", "rough", f"{gap:.4f}"]
    assert 0 < float(line[4]) < gap < float(line[6])
    assert "Difference" not in str(cb.diagnose(table, outcome="y", score="good"))
