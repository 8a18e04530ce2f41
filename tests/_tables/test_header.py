import pytest

import calibridge as cb

YEARS = "region,2019,2020\nnorth,1,2\neast,3,4\nwest,,\nsouth,5,6\n"


def test_a_label_that_equals_its_columns_name_is_no_header(saved):
    found = cb.read_table(saved('"",churn,x\n1,stay,5\n2,churn,6\n'), columns="churn")
    assert found.churn.tolist() == ["stay", "churn"]


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (YEARS, ["region", "2019", "2020"], 4),
        ("Sales\n\n" + YEARS, ["region", "2019", "2020"], 4),
        (",a,b\nr1,x,y\nr2,u,v\n", ["", "a", "b"], 2),
        (",a,b\nr1,1,2\nr2,x,y\nr3,3,4\n", ["", "a", "b"], 3),
    ],
)
def test_a_row_of_words_among_the_data_is_no_header(saved, text, names, rows):
    found = cb.read_table(saved(text))
    assert (list(found), len(found)) == (names, rows)


@pytest.mark.parametrize(("text", "rows"), [(YEARS.replace(",,", ",x,y"), 4), ("1,2\n3,4\n", 1)])
def test_a_doubtful_header_warns_unless_it_is_given(saved, text, rows):
    with pytest.warns(cb.CalibrationWarning, match="--header-row"):
        cb.read_table(saved(text))
    assert len(cb.read_table(saved(text), header_row=1)) == rows
