"""Net benefit (Vickers and Elkin, 2006): what acting on a score gains, in events per row."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Floats, Indices, Locator, by_blocks
from calibridge._rows import checks
from calibridge._rows.rows import Rows
from calibridge._rows.sampling_options import sampled_rows
from calibridge._rows.units import Spread

_MOST_THRESHOLDS = 1000


def decision_curve(
    y: ArrayLike,
    p: ArrayLike,
    thresholds: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    sampling_weight: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
    follow_up: ArrayLike | None = None,
    horizon: float | None = None,
    competing: Hashable | Iterable[Hashable] | None = None,
    censoring: str = "auto",
    pos_label: Hashable | None = None,
) -> pd.DataFrame:
    """The net benefit of acting when ``p >= t``: ``(TP - FP * t / (1 - t)) / n``.

    A threshold t says that one event caught is worth ``(1 - t) / t`` false alarms. The score is of
    use there if it beats both acting on all and acting on none, whose net benefit is 0.

    Parameters
    ----------
    thresholds : array, optional
        From 0 up to, but not including, 1. The default is 0, 0.01, ..., 0.99.

    Other arguments are those of `calibration_metrics`. Under independent censoring, the event rate
    among the rows acted on is their own Kaplan-Meier or Aalen-Johansen risk. It is NaN if some of
    them were censored and none was followed to the horizon.

    Returns
    -------
    pandas.DataFrame
        ``threshold``, ``net_benefit``, ``act_on_all``, and the 95% limits ``lower`` and ``upper``
        of ``net_benefit`` at each threshold.

    Examples
    --------
    >>> curve = cb.decision_curve([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9], [0.2, 0.5])
    >>> curve[["threshold", "net_benefit", "act_on_all"]]
       threshold  net_benefit  act_on_all
    0        0.2       0.4375       0.375
    1        0.5       0.0000       0.000
    """
    cuts = np.arange(100) / 100 if thresholds is None else as_thresholds(thresholds)
    design = sample_weight, sampling_weight, cluster, follow_up, horizon, competing, censoring
    rows = sampled_rows(y, p, pos_label, *design)
    distinct, order = np.unique(cuts, return_inverse=True)
    value, lower, upper = next(benefits_over(rows, [0.0], distinct))[:, order]
    of_all = rows.risk - (1 - rows.risk) * cuts / (1 - cuts)
    columns = {"threshold": cuts, "net_benefit": value, "act_on_all": of_all}
    return pd.DataFrame(columns | {"lower": lower, "upper": upper})


def as_thresholds(thresholds: ArrayLike) -> Floats:
    cuts = checks.as_numbers(np.atleast_1d(thresholds), "thresholds")
    if len(cuts) > _MOST_THRESHOLDS:
        raise InputError(f"There are {len(cuts):,} thresholds; the limit is {_MOST_THRESHOLDS:,}.")
    if len(outside := cuts[(cuts < 0) | (cuts >= 1)]):
        raise InputError(f"thresholds must be at least 0 and below 1; got {outside[0]:g}.")
    return cuts


def benefits_over(rows: Rows, rivals: list[float] | Floats, thresholds: Floats) -> Iterator[Floats]:
    """At ascending thresholds, the net benefit less a rival's; and its lower and upper limits.

    The rival is another model's scores; or each of a list, with 1 for acting on all and 0 on none.
    """
    count = len(thresholds)
    # A row is acted on at this many of the thresholds.
    codes = steps = by_blocks(Locator(thresholds), rows.scores, np.intp)
    if isinstance(rivals, list):
        others = [(of, np.broadcast_to(int(of) * count, len(rows))) for of in rivals]
    else:
        others = [(np.nan, by_blocks(Locator(thresholds), rivals, np.intp))]
        codes = steps * (count + 1) + others[0][1]
    which, units = rows.merged(2 * codes + rows.outcomes)
    outcomes = rows.outcomes[which].astype(float)
    event, other = (_share_of_one_unit(rows, rows.outcomes == value) for value in (1, 0))
    for rival, rival_steps in others:
        found, mean_of = np.full((3, count), np.nan), units.running_means()
        ours, theirs = (_acted_and_caught(rows, of[which], outcomes) for of in (steps, rival_steps))
        for i, odds in enumerate(thresholds / (1 - thresholds)):
            acted, caught = (a - b for a, b in zip(next(ours), next(theirs), strict=True))
            found[0, i], spread = mean_of([caught, acted], [1 + odds, -odds])
            # What one more unit could lose, and gain, where the rules differ; and what all could.
            effects = np.array([[other * odds, event], [odds, 1]])
            if np.isnan(rival):
                effects[:] = effects.max(axis=1, keepdims=True)
            elif rival:
                effects = effects[:, ::-1]
            if rows.has_enough_units:
                limits = found[0, i] + _half_widths(spread, effects[0]) * [-1, 1]
                found[1:, i] = limits.clip(-effects[1, 0], effects[1, 1])
        yield found


def _acted_and_caught(rows: Rows, steps: Indices, outcomes: Floats) -> Iterator[tuple[Any, Floats]]:
    """By row, at one threshold after another. Under censoring, each new set of rows is costly."""
    while True:
        acted = steps > 0
        unchanged = int(steps.min(where=acted, initial=_MOST_THRESHOLDS))
        caught = rows.follow_up.events_among(acted, outcomes)
        yield from repeat((acted.view(np.int8), caught), unchanged)
        steps = steps - unchanged


def _share_of_one_unit(rows: Rows, in_class: Flags) -> float:
    if not in_class.any():
        in_class = ~in_class
    return float(np.average(in_class, weights=rows.weights)) / rows.effective_units(in_class)


def _half_widths(spread: Spread, effects: Floats) -> Floats:
    """``a + √(h² + a²)`` for the t interval's half-width h, and ``a = z² effect / 2``.

    Like that of Wilson (1927), it never shrinks to 0. It is calibridge's own: see
    ``docs/derivations.md``.
    """
    shift = 1.96**2 * effects / 2
    return shift + np.hypot(spread.half_width(), shift)
