import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from calibridge._metrics.sample import GRID
from calibridge._numerics.sorted_scores import sort_scores
from calibridge._numerics.windows import NearestDistance, nearest_events
from tests.generated import generate


@given(st.integers(0, 10**6), st.floats(0.01, 1))
def test_windows_are_exact_on_tied_scores(seed, share):
    _, outcomes, scores = generate(seed)
    outcomes, k = outcomes.astype(np.int8), max(1, int(share * len(scores)))
    view, distances = sort_scores(scores, outcomes), abs(scores - GRID[:, None])
    assert_array_equal(NearestDistance(view, k)(GRID), np.sort(distances)[:, k - 1])
    assert [NearestDistance(view, k).at(t) for t in GRID] == np.sort(distances)[:, k - 1].tolist()
    nearest = distances.argsort(kind="stable")[:, :k]
    assert_array_equal(
        nearest_events(view, scores, outcomes, GRID, k), outcomes[nearest].sum(axis=1)
    )
