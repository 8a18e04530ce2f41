import numpy as np

import calibridge as cb

GRID = np.linspace(0, 1, 101)


def predictions(method, scores, outcomes, weights=None, at=GRID):
    return cb.make_calibrator(method).fit(scores, outcomes, weights).predict(at)
