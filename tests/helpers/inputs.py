"""Small inputs, as newcomers bring them."""

import numpy as np
import pandas as pd
from scipy.special import softmax

NAMED = {"outcome": "y", "score": "good", "metrics": "brier"}
DRAW = np.random.default_rng(0)
P = softmax(2 * DRAW.normal(size=(400, 3)), axis=1)
Y = (np.log(P) + DRAW.gumbel(size=P.shape)).argmax(axis=1)
ONE_HOT, PETS = np.eye(3, dtype=int)[Y], np.array(["cat", "dog", "owl"])
BRIER = np.square(P - ONE_HOT).sum(axis=1).mean()
GRADES = pd.DataFrame(
    {"grade": [*"ABC"], "n": [4000, 2000, 1000], "y": [12, 30, 45], "pd": [0.002, 0.01, 0.03]}
)
COUNTED = {"outcome": "y", "trials": "n", "score": "pd"}
