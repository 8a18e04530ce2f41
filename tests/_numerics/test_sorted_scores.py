import numpy as np
import pytest

from calibridge._numerics.sorted_scores import ascending_order


@pytest.mark.parametrize("spread", [1, 1e-13, 0])
def test_the_quick_order_sorts_scores_however_close(spread):
    scores = np.append(0.3 + spread * np.random.default_rng(0).random(30_000), [0, -0.0, 1e300])
    order = ascending_order(scores)
    assert (scores[order] == np.sort(scores)).all()
    assert (np.sort(order) == np.arange(len(scores))).all()
