"""Seeded data with a known calibration curve, under each sampling design."""

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

import calibridge as cb

#: The true event rate at each score.
CURVES = {
    "calibrated": lambda p: p,
    "shift": lambda p: expit(logit(p) + 0.405),
    "slope": lambda p: expit(0.85 * logit(p)),
    "wiggle": lambda p: p + 0.4 * p * (1 - p) * np.sin(4 * np.pi * p),
}
#: The mean and sd of the scores' log-odds. The rare scores have a mean of 0.002.
COMMON, LOW, RARE = (-0.5, 1.5), (-2.5, 1.5), (-6.7, 1.0)


def _rows(draw, rows, curve, shape=COMMON):
    p = expit(draw.normal(*shape, rows))
    return {"y": draw.random(rows) < curve(p), "p": p}


def independent(draw, curve):
    return _rows(draw, 500, curve), {}


def rare(draw, curve):
    return _rows(draw, 30_000, curve, RARE), {}


def repeated(draw, curve):
    """100 outcomes, each on 20 rows."""
    table = {name: values.repeat(20) for name, values in _rows(draw, 100, curve).items()}
    return table | {"c": np.arange(100).repeat(20)}, {"cluster": "c"}


def centres(draw, curve):
    """30 centres of unequal size, each with its own level of risk."""
    table, centre = _rows(draw, 1500, curve), draw.choice(30, 1500, p=np.arange(1, 31) / 465)
    luck = np.sqrt(0.1) * draw.normal(size=30)[centre] + np.sqrt(0.9) * draw.normal(size=1500)
    return table | {"y": ndtr(luck) < curve(table["p"]), "c": centre}, {"cluster": "c"}


def survey(draw, curve):
    weights = draw.lognormal(3, 0.8, 1000)
    return _rows(draw, 1000, curve) | {"w": weights}, {"sampling_weight": "w"}


def downsampled(draw, curve):
    """Every event among 30,000 rows, and one in 20 of the others."""
    table = _rows(draw, 30_000, curve, RARE)
    kept = table["y"] | (draw.random(30_000) < 0.05)
    table = {name: values[kept] for name, values in table.items()}
    return table | {"w": np.where(table["y"], 1, 20)}, {"sampling_weight": "w"}


def censored(draw, curve):
    """A third of the rows are lost before the horizon."""
    p = _rows(draw, 1000, curve)["p"]
    event, loss = draw.exponential(-1 / np.log1p(-curve(p))), draw.exponential(1.8, 1000)
    table = {"y": event <= loss, "p": p, "t": np.minimum(event, loss)}
    return table, {"follow_up": "t", "horizon": 1}


def followed_up(draw, p, rates, hazard_of_loss, *, competing=0.0, visits=None):
    """Times and statuses: 1 for the event, which has these `rates` by time 1, and 0 for a loss.

    This share of the others have a `competing` event, 2. `visits` rounds the times up to so many.
    """
    time, status = draw.exponential(-1 / np.log1p(-rates)), np.ones(len(p), dtype=int)
    competes = (time > 1) & (draw.random(len(p)) < competing)
    time[competes], status[competes] = draw.random(competes.sum()), 2
    loss = draw.exponential(1 / hazard_of_loss)
    if visits:
        time, loss = (np.ceil(of * visits) / visits for of in (time, loss))
    table = {"y": status * (time <= loss), "p": p, "t": np.minimum(time, loss)}
    return table, {"follow_up": "t", "horizon": 1, "competing": 2 if competing else None}


def lost_by_score(draw, curve):
    """Loss rises with the score, and three in ten non-events are competing events."""
    p = _rows(draw, 1000, curve)["p"]
    return followed_up(draw, p, curve(p), 0.7 * np.exp(0.7 * logit(p)), competing=0.3)


def selected(draw, curve):
    """Of 5,000 rows, each is kept with a chance equal to its score, and at least 1 in 50."""
    table = _rows(draw, 5000, curve, LOW)
    chance = table["p"].clip(0.02)
    kept = draw.random(5000) < chance
    table = {name: values[kept] for name, values in table.items()}
    return table | {"w": 1 / chance[kept]}, {"sampling_weight": "w"}


def thirty(draw, curve):
    return _rows(draw, 30, curve), {}


def hundred(draw, curve):
    return _rows(draw, 100, curve), {}


#: The scores of the designs that have few values.
GRADED = {
    "twentieths": np.arange(1, 20).repeat(300) / 20,
    "ratings": np.repeat(
        [0.0005, 0.002, 0.005, 0.015, 0.04, 0.1, 0.25], [200, 500, 900, 800, 400, 150, 50]
    ),
    "five_values": np.repeat([0.1, 0.3, 0.5, 0.7, 0.9], 12),
}


def _graded(p):
    return lambda draw, curve: ({"y": draw.random(len(p)) < curve(p), "p": p}, {})


def jagged(p):
    """Alternate score values are 4 points too high and too low, or 80% of a smaller score."""
    return p + np.minimum(0.04, 0.8 * p) * (-1) ** np.unique(p, return_inverse=True)[1]


DESIGNS = {
    design.__name__: design
    for design in (
        *(independent, rare, repeated, centres, survey, downsampled, censored),
        *(lost_by_score, selected, thirty, hundred),
    )
} | {name: _graded(p) for name, p in GRADED.items()}
TRUTHS = CURVES | {"jagged": jagged}
CASES = [
    (design, curve) for design in DESIGNS for curve in (TRUTHS if design in GRADED else CURVES)
]


def true_values(design, curve):
    return population_values(population(design), TRUTHS[curve])


def population(design):
    shape = {"rare": RARE, "downsampled": RARE, "selected": LOW}.get(design, COMMON)
    return GRADED.get(design, normal_scores(shape))


def normal_scores(shape):
    return expit(shape[0] + shape[1] * ndtri((np.arange(100_000) + 0.5) / 100_000))


def population_values(p, curve):
    """Each metric in a population with these sorted scores."""
    rate, both = curve(p), {"y": np.repeat([1, 0], len(p)), "p": np.tile(p, 2)}
    names = ["brier", "scaled_brier", "log_loss", "auc", "observed_expected", "calibration_slope"]
    names += ["calibration_intercept", "ece", "miscalibration", "discrimination", "uncertainty"]
    truth = cb.calibration_metrics(**both, sample_weight=np.append(rate, 1 - rate), metrics=names)
    bins = np.unique(np.quantile(p, np.arange(11) / 10))[1:-1].searchsorted(p)
    deciles = np.bincount(bins, rate - p)[bins] / np.bincount(bins)[bins]
    return truth.to_dict() | {"ici": abs(rate - p).mean(), "qmse": np.mean(deciles**2)}
