import pandas as pd

from calibridge._validation.cases import awkward_cases
from calibridge._validation.given import Given
from calibridge._validation.inputs import Inputs


def test_the_score_sets_are_awkward_in_every_promised_way():
    cases = [case.vectors.values() for case in awkward_cases(Inputs(), 18)]
    assert all(set(y) == {0, 1} and 0 <= p.min() <= p.max() <= 1 for y, p in cases)
    assert any(set(p[y == 0]) & set(p[y == 1]) for y, p in cases)
    assert any({0, 1} <= set(p) for _, p in cases)
    assert any(y.mean() < 0.02 for y, _ in cases)
    assert any(len(y) < 8 for y, _ in cases)


def given(table, *named):
    return Given.read(table, *named, True, pos_label=None, drop_missing=False)


def test_the_tables_are_awkward_in_every_promised_way(table):
    table = table.astype({"site": "category"}).assign(row=range(600))
    before = table.copy()
    cases = [case.frames["data"].table for case in awkward_cases(given(table, None, []).whole, 42)]
    assert any(len(case) < 4 for case in cases)
    assert any(len(case) > 19 and case.site.nunique() == 1 for case in cases)
    assert any(len(case) > 19 and 1 < case.good.nunique() < 6 for case in cases)
    assert all(any(case[name].hasnans for case in cases) for name in table)
    assert any(case.row.is_unique and (case.row.diff() < 0).any() for case in cases)
    assert any(case.good.eq(0.5).any() for case in cases)
    assert all(case.site.dtype == table.site.dtype for case in cases)
    pd.testing.assert_frame_equal(table, before)


def test_outcomes_and_scores_stay_whole_and_with_their_rows(table):
    inputs = given(table.assign(y=table.index < 3), "y", ["good"]).with_table("good")
    for case in awkward_cases(inputs, 21):
        assert set(case.vectors["obs"]) == {0, 1}
        assert (case.frames["data"].table.y == case.vectors["obs"]).all()
        assert (case.frames["data"].table.good == case.vectors["scores"]).all()
