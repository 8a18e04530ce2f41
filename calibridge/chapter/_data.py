"""The random stream, and the simulated data."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from calibridge._numerics.r_stream import RStream
from calibridge._numerics.synthetic import draw_population, draw_split
from calibridge._rows import checks

MOST_OBSERVATIONS = 10_000_000


class _Session(threading.local):
    """Each thread is like one R session, whose stream starts anywhere until it is seeded."""

    def __init__(self) -> None:
        self.stream = RStream(secrets.randbits(31))


session = _Session()


@contextmanager
def borrowed_stream(seed: int) -> Iterator[None]:
    """Seed the stream for a block, and give the user's own back afterwards."""
    users, session.stream = session.stream, RStream(seed)
    try:
        yield
    finally:
        session.stream = users


def set_seed(seed: int) -> None:
    """R's ``set.seed``: later calls in this thread draw what they would draw in R.

    Examples
    --------
    >>> cb.chapter.set_seed(1)
    >>> round(float(cb.chapter.sim_data().x1[0]), 7)  # R's first runif()
    0.2655087
    """
    session.stream = RStream(checks.as_seed(seed))


def sim_data(
    n_obs: int = 2000, seed: int | None = None, alpha: float = 1, gamma: float = 1
) -> pd.DataFrame:
    """True probabilities ``p``, scores ``p_u``, outcomes ``d`` and covariates ``x1`` to ``x4``.

    With ``eta = -0.1 x1 + 0.05 x2 + 0.2 x3 - 0.05 x4 + N(0, 0.5**2)``, ``p = sigmoid(eta)`` and
    ``p_u = sigmoid(gamma * eta)**alpha``. Without `seed`, the stream goes on from where it is.

    Examples
    --------
    >>> list(cb.chapter.sim_data(seed=1, alpha=3))
    ['p', 'p_u', 'd', 'x1', 'x2', 'x3', 'x4']
    """
    n_obs = checks.as_whole(n_obs, "n_obs", 1, MOST_OBSERVATIONS)
    alpha, gamma = checks.as_positive(alpha, "alpha"), checks.as_positive(gamma, "gamma")
    if seed is not None:
        set_seed(seed)
    drawn = draw_population(session.stream, n_obs)
    return pd.DataFrame(
        {
            "p": drawn.probabilities,
            "p_u": drawn.distorted(alpha, gamma),
            "d": drawn.outcomes.astype(int),
            **{f"x{i}": column for i, column in enumerate(drawn.covariates, start=1)},
        }
    )


def get_samples(seed: int, n_obs: int = 2000, alpha: float = 1, gamma: float = 1) -> dict[str, Any]:
    """``data_all`` from `sim_data`, and ``calib_index``: 60% of its rows, in the order drawn.

    Examples
    --------
    >>> samples = cb.chapter.get_samples(seed=1)
    >>> samples["data_all"].drop(index=samples["calib_index"]).shape  # the test set
    (800, 7)
    """
    data = sim_data(n_obs, seed, alpha, gamma)
    return {"data_all": data, "calib_index": draw_split(session.stream, len(data))[0]}
