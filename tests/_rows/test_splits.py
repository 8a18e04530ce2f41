import numpy as np
from sklearn.model_selection import train_test_split

from calibridge._rows.splits import split_in_two


def test_splits_hold_the_rows_of_scikit_learn_in_their_order():
    draw = np.random.default_rng(0)
    for seed in range(300):
        others, events = draw.integers(10, 80, 2)
        y = draw.permutation(np.repeat([0, 1], [others, events if seed % 3 else others]))
        share = (0.5, 0.45, 0.15 / 0.55)[seed // 100]
        wanted = train_test_split(
            np.arange(len(y)), train_size=share, stratify=y, random_state=seed
        )
        assert [*map(list, split_in_two(y, share, seed))] == [*map(list, wanted)]
