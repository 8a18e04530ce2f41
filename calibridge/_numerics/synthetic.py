"""The chapter's data generator (Fernandes Machado and others, 2024)."""

from dataclasses import dataclass

import numpy as np

from calibridge._numerics.arrays import Counts, Floats, Indices
from calibridge._numerics.log_odds import sigmoid
from calibridge._numerics.r_stream import RStream


@dataclass(frozen=True)
class Population:
    """Four covariates, the true log-odds and probabilities, and outcomes drawn from those."""

    covariates: Floats
    log_odds: Floats
    probabilities: Floats
    outcomes: Counts

    def distorted(self, alpha: float, gamma: float) -> Floats:
        return sigmoid(gamma * self.log_odds) ** alpha


def draw_population(stream: RStream, n_obs: int) -> Population:
    """The chapter's logistic model: uniform covariates, normal noise and Bernoulli outcomes."""
    x = stream.uniform(4 * n_obs).reshape(4, n_obs)
    eta = -0.1 * x[0] + 0.05 * x[1] + 0.2 * x[2] - 0.05 * x[3] + stream.normal(n_obs, 0.5)
    probabilities = sigmoid(eta)
    return Population(x, eta, probabilities, stream.bernoulli(probabilities))


def draw_split(stream: RStream, n_obs: int) -> tuple[Indices, Indices]:
    """The calibration rows in the order drawn, and the test rows in their own."""
    calibration = stream.sample(n_obs, int(0.6 * n_obs))
    return calibration, np.delete(np.arange(n_obs), calibration)
