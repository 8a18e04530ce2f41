import numpy as np

import calibridge as cb
from benchmarks.constraints import draw

#: From the top score down, the outcomes are 1 1 0 1 0 0 1 0 0 0.
TEN = {"y": [0, 0, 0, 1, 0, 0, 1, 0, 1, 1] * 5, "p": list(np.arange(10) / 10 + 0.05) * 5}
ROWS = draw("independent", 2000, np.random.default_rng(0))
#: Reviewing is best from 0.1, where 10 p = 1, to 0.75, where 4 (1 - p) = 1.
ACTIONS = {"approve": {0: 0, 1: 10}, "review": {0: 1, 1: 1}, "decline": {0: 4, 1: 0}}


def fit(rows=ROWS, **options):
    return cb.fit_rule(rows, outcome="y", score="p", **options)
