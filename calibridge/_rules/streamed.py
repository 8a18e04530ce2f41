"""The parts of a rule that was fitted to a streamed table's counts."""

from dataclasses import replace

import numpy as np

from calibridge._decisions.ranking import midway
from calibridge._errors import InputError
from calibridge._rules.part import RulePart
from calibridge._rules.policy import ByScore
from calibridge._streaming.grid import HIGHEST, LOWEST, bucket_means
from calibridge._streaming.table import StreamedTable


def for_single_rows(
    part: RulePart, table: StreamedTable, score: str, label: str | None, *, has_limits: bool
) -> RulePart:
    """With the rows' own range. Limits were met by whole buckets, so the cut goes between two."""
    own, overall = (table.counts[key][score].buckets() for key in (label, None))
    assert part.basis is not None
    ends = float(own[0, LOWEST]), float(own[-1, HIGHEST])
    basis = part.basis._replace(lowest_score=ends[0], highest_score=ends[1])
    if not has_limits:
        return replace(part, basis=basis)
    if part.fall():
        raise InputError(
            "The map gives some higher scores lower probabilities, so min_recall, min_precision "
            "and max_rate cannot be kept when the table is streamed. Choose a method that only "
            'rises, such as "isotonic", or load the table whole.'
        )
    means = bucket_means(overall)
    acts = part.policy.acts(means, part.map(means))
    if acts.all() or not acts.any():
        return RulePart(part.map, ByScore(-np.inf if acts.any() else np.inf), basis)
    threshold = midway(overall[acts.argmax(), LOWEST], overall[acts.argmax() - 1, HIGHEST])
    return RulePart(part.map, ByScore(threshold), basis)
