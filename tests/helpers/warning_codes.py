import warnings

import numpy as np


def drawn(p, truth=None, seed=1):
    return {
        "y": np.random.default_rng(seed).random(len(p)) < (p if truth is None else truth),
        "p": p,
    }


def codes(call, *arguments, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        call(*arguments, **options)
    return {warning.message.code for warning in caught}
