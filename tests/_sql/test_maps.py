import pytest
from sklearn.isotonic import IsotonicRegression

import calibridge as cb


def test_an_estimator_with_code_of_its_own_is_refused():
    fitted = IsotonicRegression(out_of_bounds="clip").fit([0.2, 0.8], [0, 1])
    with pytest.raises(cb.InputError, match="cannot be written as SQL"):
        cb.Rule.from_calibrator(fitted).to_sql("t")
