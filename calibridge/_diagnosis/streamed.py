"""The parts of a diagnosis that differ when the table is streamed."""

import numpy as np
import pandas as pd

from calibridge._cautions import caution
from calibridge._diagnosis.diagnosis_settings import ALL_ROWS
from calibridge._diagnosis.periods import period_table
from calibridge._errors import InputError
from calibridge._metrics.metric_table import METRICS
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._streaming.days import period_rows
from calibridge._streaming.pooled import PooledTable, sample_of
from calibridge._tables.date_order import period_codes

#: These follow from sums that pooling keeps.
_EXACT = ("brier", "log_loss", "ece", "mce", "observed_expected", "uncertainty", "scaled_brier")


def streamable(names: list[str]) -> list[str]:
    left_out = [name for name in names if not METRICS[name].takes_weights]
    if left_out == names:
        raise InputError(f"{', '.join(left_out)} cannot be streamed, for want of single rows.")
    if left_out:
        caution("left_out", f"Left out, since they cannot be streamed: {', '.join(left_out)}.")
    return [name for name in names if name not in left_out]


def samples_by_group(
    table: PooledTable, options: MetricOptions
) -> dict[str, tuple[dict[str, Sample], tuple[float, float]]]:
    """Each model's sample, with the rows and events counted."""
    if ALL_ROWS in table.pools:
        raise InputError(f"The label {ALL_ROWS!r} stands for all rows; rename that group.")
    groups = {}
    for label, pools in table.pools.items():
        samples = {score: sample_of(pool, options) for score, pool in pools.items()}
        rows = next(iter(samples.values())).rows
        groups[ALL_ROWS if label is None else label] = samples, (rows.total, rows.events.sum())
    return groups


def streamed_periods(
    table: PooledTable, date: str, period: str, margin: float | None
) -> pd.DataFrame:
    parts = []
    for score, days in table.days.items():
        periods, labels = period_codes(pd.Series(list(days), name=date), period)
        rows, codes = period_rows(list(days.values()), periods)
        models = len(table.days)
        parts.append(period_table({score: rows}, codes, labels, rows.weights, margin, models))
    return pd.concat(parts, ignore_index=True)


def marked(frames: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Say of each metric whether its value rests on pooled scores."""
    return frames | {
        name: frames[name].assign(pooled=np.logical_not(frames[name]["metric"].isin(_EXACT)))
        for name in ("metrics", "differences")
    }
