import numpy as np
import pytest
from numpy.testing import assert_allclose

import calibridge as cb

TIED = np.arange(1, 151) % 7
WIDE = np.arange(1, 1001) % 13 + 0.5
#: R's call, and the same in Python.
CALLS = {
    "sample(10)": lambda r: r.sample(10),
    "sample(1, 3, TRUE)": lambda r: r.sample(1, 3, True),
    "sample(numeric(), replace = TRUE)": lambda r: r.sample([], replace=True),
    "sample(5, 0)": lambda r: r.sample(5, 0),
    "sample(c(2.5, 7, 9), 2)": lambda r: r.sample([2.5, 7, 9], 2),
    "sample(65537, 5000, replace = TRUE)": lambda r: r.sample(65537, 5000, replace=True),
    "sample(1024, 5000, replace = TRUE)": lambda r: r.sample(1024, 5000, replace=True),
    "sample(2e9, 50, replace = TRUE)": lambda r: r.sample(2e9, 50, replace=True),
    "sample(1e7 + 1, 20000)": lambda r: r.sample(10**7 + 1, 20000),
    "sample(150, 900, TRUE, 1:150 %% 7)": lambda r: r.sample(150, 900, True, TIED),
    "sample(150, 120, prob = 1:150 %% 7)": lambda r: r.sample(150, 120, prob=TIED),
    "sample(2, 99, TRUE, c(0.5, 0.5))": lambda r: r.sample(2, 99, True, [0.5, 0.5]),
    "sample(1000, 9000, TRUE, 1:1000 %% 13 + 0.5)": lambda r: r.sample(1000, 9000, True, WIDE),
    "sample(300, 900, TRUE, rep(1, 300))": lambda r: r.sample(300, 900, True, np.ones(300)),
    "sample(1000, 1, prob = 1:1000 %% 13 + 0.5)": lambda r: r.sample(1000, 1, prob=WIDE),
    "runif(9, c(0, 2, -3), 2)": lambda r: r.runif(9, [0, 2, -3], 2),
    "rnorm(99, 1:2, c(1, 0, 4))": lambda r: r.rnorm(99, [1, 2], [1, 0, 4]),
    "rbinom(999, 1, 0:10 / 10)": lambda r: r.rbinom(999, 1, np.arange(11) / 10),
    "rbinom(9999, 0:200, 1:8 / 9)": lambda r: r.rbinom(9999, range(201), np.arange(1, 9) / 9),
    "rbinom(5e4, 400, 0.45)": lambda r: r.rbinom(50_000, 400, 0.45),
    "rbinom(5000, 1e6, c(1e-5, 0.9))": lambda r: r.rbinom(5000, 1e6, [1e-5, 0.9]),
}


@pytest.mark.r
@pytest.mark.parametrize("code", CALLS)
def test_each_call_draws_as_r_does_and_leaves_the_stream_where_r_does(r_session, code):
    for seed in (42, -7):
        r = cb.RRandom(seed)
        theirs = r_session.ask("evaluate", f"c({code}, runif(1))", {}, seed)["values"]["numbers"]
        assert_allclose([*CALLS[code](r), *r.runif(1)], theirs, rtol=1e-13)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.sample(3, 4), "at most 3"),
        (lambda r: r.sample(3, 3, prob=[1, 0, 1]), "at most 2"),
        (lambda r: r.sample(3, prob=[1, 1]), "prob must have 3 values"),
        (lambda r: r.sample(np.eye(2)), "a vector of items"),
        (lambda r: r.sample(2.5), "x must be a whole number"),
        (lambda r: r.runif(2, 1, 0), "max must be at least min"),
        (lambda r: r.rnorm(2, np.nan), "mean must be a number"),
        (lambda r: r.rbinom(2, 1.5, 0.5), "size must hold whole"),
        (lambda r: r.rbinom(2, 1, 1.5), "prob must be between 0 and 1"),
    ],
)
def test_what_r_would_not_draw_is_refused(call, message):
    with pytest.raises(cb.InputError, match=message):
        call(cb.RRandom(1))
