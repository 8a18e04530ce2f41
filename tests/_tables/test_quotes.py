import pytest

import calibridge as cb


def test_stray_quotes_that_merge_rows_warn(saved):
    with pytest.warns(cb.CalibrationWarning, match="Line 3 opens a quote that closes on line 5"):
        cb.read_table(saved('y\tname\tp\n1\ta\t0.5\n0\t"Big\t0.1\n1\tb\t0.2\n0\tJim"\t0.3\n'))
    found = cb.read_table(saved('y,"the\nnote",p\n1,"two, or\n""three"" lines",0.5\n0,b,0.1\n'))
    assert found["the\nnote"].tolist() == ['two, or\n"three" lines', "b"]
