import pytest

import calibridge as cb


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("p;w\n0,5;1.234\n0,25;12\n", [1234, 12]),
        ("p;w\n0.5;1,234\n0.25;12\n", [1234, 12]),
        ("p;w\n0,5;1,234\n0,25;12\n", [1.234, 12]),
        ("p;w\n1;1 234,5\n0;1.234.567\n", [1234.5, 1234567]),
    ],
)
def test_thousands(saved, text, weights):
    assert cb.read_table(saved(text)).w.tolist() == weights


def test_a_doubtful_mark_is_not_guessed(saved):
    path = saved("p;w\n1;1,234\n0;12\n")
    with pytest.raises(ValueError, match=r"'1,234'.*--decimal"):
        cb.read_table(path)
    assert cb.read_table(path, decimal=".").w[0] == 1234


@pytest.mark.parametrize("code", ["007", "12345678901234567891"])
def test_codes_that_lose_digits_as_numbers_warn(saved, code):
    path = saved(f"id,p\n1,0.5\n{code},0.25\n")
    with pytest.warns(cb.CalibrationWarning, match=code):
        cb.read_table(path)
    assert cb.read_table(path, text="id").id[1] == code
