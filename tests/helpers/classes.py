import numpy as np
import pandas as pd
from scipy.special import softmax

PETS = ["owl", "cat", "dog"]
SCORES = [f"p_{pet}" for pet in PETS]
NAMED = {"outcome": "pet", "score": SCORES, "classes": PETS}
COSTS = {f"say {said}": {pet: float(pet != said) for pet in PETS} for said in PETS} | {
    "ask a person": dict.fromkeys(PETS, 0.3)
}


def drawn(rows=600, classes=3, *, fault=lambda z: z, seed=0):
    """A model's probabilities, the outcomes' positions, and the true probabilities."""
    draw = np.random.default_rng(seed)
    logits = draw.normal(0, 1.5, (rows, classes))
    y = (logits + draw.gumbel(size=logits.shape)).argmax(axis=1)
    return softmax(fault(logits), axis=1), y, softmax(logits, axis=1)


def pets(rows=600, **options):
    p, y, _ = drawn(rows, **options)
    order = np.arange(rows)
    others = {"pet": np.take(PETS, y), "site": np.take(["a", "b"], order % 2), "n": order % 3 + 1}
    return pd.DataFrame(p, columns=SCORES).assign(**others)
