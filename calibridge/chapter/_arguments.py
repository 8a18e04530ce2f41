"""The chapter's arguments, checked under the chapter's names."""

from numpy.typing import ArrayLike

from calibridge._metrics.sample import MOST_BINS, MetricOptions, Sample
from calibridge._numerics.binomial import INTERVALS
from calibridge._rows import checks
from calibridge._rows.rows import checked_rows


def sample_of(obs: ArrayLike, scores: ArrayLike, k: int = 10) -> Sample:
    rows = checked_rows(obs, scores, names=("obs", "scores"), takes_pos_label=False)
    return Sample(rows, MetricOptions(n_bins=checks.as_whole(k, "k", 1, MOST_BINS)))


def interval_options(prob: float, method: str) -> tuple[float, str]:
    return checks.as_positive(prob, "prob", below=1), checks.as_choice(method, "method", INTERVALS)
