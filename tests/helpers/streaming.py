import numpy as np
import pandas as pd
from scipy.special import expit, logit

ASKED = {"outcome": "y", "score": "p"}


def rows(n=20_000, shape=(2, 3), shift=0.2, seed=0):
    generator = np.random.default_rng(seed)
    p = generator.beta(*shape, n)
    return pd.DataFrame(
        {
            "y": (generator.random(n) < expit(logit(p) + shift)).astype(int),
            "p": p,
            "q": p.round(1).astype(np.float32),
            "g": generator.choice(["10", "9", "north"], n),
            "w": generator.integers(0, 4, n),
        }
    )
