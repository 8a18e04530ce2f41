import numpy as np
from sklearn.datasets import make_classification

X, y = make_classification(400, 6, flip_y=0.2, random_state=0)
WEIGHTS = np.random.default_rng(0).uniform(0.5, 3, len(y))
