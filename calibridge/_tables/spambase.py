"""The bundled example data."""

from importlib.resources import files

import numpy as np
import pandas as pd

from calibridge._numerics.arrays import Counts

_ROWS, _SPAM = 4601, 1813


def load_spambase() -> pd.DataFrame:
    """4,601 e-mails: 57 predictors, and the outcome ``spam`` (1 for spam, else 0).

    Spambase is by Hopkins, Reeber, Forman and Suermondt (UCI Machine Learning Repository,
    CC BY 4.0). Rows and predictor names are those of the ``spam`` table in R's kernlab.

    Examples
    --------
    >>> spam = cb.load_spambase()
    >>> spam.shape, int(spam["spam"].sum())
    ((4601, 58), 1813)
    """
    with (files("calibridge") / "data" / "spambase.csv.gz").open("rb") as packed:
        table = pd.read_csv(packed, compression="gzip")
    labels = table.pop("type")
    return table.assign(spam=(labels == "spam").astype(int))


def is_spambase(outcomes: Counts) -> bool:
    """Whether these are its outcomes, in its order, which has all the spam first."""
    return len(outcomes) == _ROWS and np.array_equal(outcomes, np.arange(_ROWS) < _SPAM)
