import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import calibridge as cb
from calibridge._findings.contest.features import feature_table
from tests.helpers.contests import run
from tests.helpers.round_trips import ODD


def test_features_with_categories_missing_values_and_an_id(table):
    table = table.assign(id=range(600), good=table.good.where(table.w > 0))
    table["site"] = table.site.where(table.w < 3)
    own = make_pipeline(make_column_transformer((OneHotEncoder(), ["site"])), LogisticRegression())
    options = {"estimators": {"study": "logreg", "bayes": GaussianNB(), "own": own}, "seeds": 2}
    with pytest.warns(cb.CalibrationWarning, match="'id' looks like an ID"):
        run(table, **options)
    result = run(table, **options, ignore="id")
    assert result.costs.cost.notna().all()
    assert result.settings.size == (100, 120)
    assert result.diagnostics.groupby("family").auc.mean()["study"] > 0.75


def test_a_stray_word_among_numbers_is_mentioned(table):
    table["w"] = table.w.astype(str).where(table.index != 3, "three")
    with pytest.warns(cb.CalibrationWarning, match="'w' is taken as categories.*'three'"):
        run(table, estimators=GaussianNB())


def test_a_column_of_lists_is_no_feature():
    table = cb.read_table(ODD, table="typed", columns=["p", "survival"])
    with pytest.warns(cb.CalibrationWarning, match="'survival' holds lists"):
        assert list(feature_table(table, [], ())) == ["p"]
