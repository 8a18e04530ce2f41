"""Seeded score sets of the shapes that break calibration code."""

import numpy as np


def _sigmoid(x):
    return 1 / (1 + np.exp(-x))


SHAPES = {
    "uniform": lambda draw, n: draw.random(n),
    "tied": lambda draw, n: draw.choice(draw.random(draw.integers(2, 40)), n),
    "rounded": lambda draw, n: draw.random(n).round(draw.integers(1, 4)),
    "skewed": lambda draw, n: draw.beta(draw.uniform(0.3, 1), draw.uniform(2, 20), n),
    "bimodal": lambda draw, n: _sigmoid(draw.normal(draw.choice([-3, 3], n), 1.5)),
    "narrow": lambda draw, n: draw.uniform(0.4, 0.4 + 10 ** draw.uniform(-3, -1), n),
    "tiny": lambda draw, n: draw.random(n) ** 3 * 10 ** draw.uniform(-6, -1),
    "ends": lambda draw, n: draw.normal(0.5, draw.uniform(0.2, 0.5), n).clip(0, 1),
    "forest": lambda draw, n: draw.binomial(60, draw.beta(0.6, 0.8, n)) / 60,
}


def generate(seed, rows=None):
    """The shape's name, outcomes of both classes, and scores."""
    draw = np.random.default_rng(seed)
    shape = list(SHAPES)[seed % len(SHAPES)]
    n = rows or int(np.exp(draw.uniform(np.log(8), np.log(1000))))
    scores = SHAPES[shape](draw, n)
    floor = draw.uniform(0, 0.15)
    outcomes = draw.random(n) < floor + (1 - 2 * floor) * scores ** draw.uniform(0.5, 2)
    outcomes[draw.choice(n, 2, replace=False)] = False, True
    return shape, outcomes.astype(float), scores
