"""A part's event rate, set against its own margin."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from calibridge._findings.findings import Findings, Objection, Part
from calibridge._findings.settings import DiagnosisSettings
from calibridge._inference.paired import ALPHA
from calibridge._metrics.sample import Sample
from calibridge._numerics.arrays import Flags, Floats
from calibridge._rows.part_rates import Rates


def level(settings: DiagnosisSettings) -> float:
    """The chance of a false objection that one model's parts of one kind share, by Bonferroni.

    The kinds are scores, groups, the latest periods, those in each group, segments and classes.
    """
    kinds = (1 + (settings.group is not None)) * (1 + (settings.date is not None))
    return ALPHA / len(settings.score) / (kinds + bool(settings.feature) + bool(settings.classes))


def are_certain(settings: DiagnosisSettings, sample: Sample, scores: Floats) -> Flags:
    """Which scores are those of `Sample.certain`, if that would widen a part's margin. Such rows
    are a part of their own, and of no other.
    """
    if settings._margin.is_relative:
        return sample.are_certain(scores)
    return np.zeros(np.shape(scores), dtype=bool)


def _claims(settings: DiagnosisSettings, sample: Sample, scores: Floats, rates: Floats) -> Any:
    """A share of the non-event rate would let no borrower in default be cured, so certain rows
    are allowed the widest margin.
    """
    widest = settings._margin.at(0.5)
    near = rates.clip(scores - widest, scores + widest)
    return np.where(are_certain(settings, sample, scores), near, sample.claims(scores, rates))


class Judged(NamedTuple):
    """Some parts' rates, set against their margins."""

    rates: Rates
    excess: Any
    is_clear: Any

    @classmethod
    def of(
        cls, settings: DiagnosisSettings, sample: Sample, rates: Rates, gap_lower: float = 0
    ) -> "Judged":
        """Of some of the rows of `sample`. `gap_lower` is the least mean gap along a part's curve,
        which may exceed its mean's.
        """
        margin, lower, upper = settings._margin, rates["lower"], rates["upper"]
        expected = _claims(settings, sample, rates["expected"], rates["observed"])
        beyond = gap_lower - abs(expected - rates["expected"])
        nearest = margin.multiples(np.clip(expected, lower, upper), expected)
        along = beyond.clip(0) / (margin.widest_between(lower, upper) + 1e-300)
        furthest = np.maximum(margin.multiples(lower, expected), margin.multiples(upper, expected))
        return cls(rates, np.nan_to_num(np.fmax(nearest, along)), furthest <= 1)

    def part(self, place: int, reason: str, score: str, name: str) -> Part:
        figures = (float(self.rates[field][place]) for field in Objection._fields[3:])
        objection = Objection(reason, score, name, *figures)
        return Part(objection, float(self.excess[place]), bool(self.is_clear[place]))

    @property
    def worst(self) -> int:
        """Of parts that overlap, one stands for all: the furthest beyond, or the largest open."""
        is_beyond = self.excess.max() > 1
        return int((self.excess if is_beyond else self.rates["rows"] * ~self.is_clear).argmax())


def with_parts(found: Findings, parts: Iterable[Part]) -> Findings:
    """A group that is also a grade is listed once."""
    listed: dict[tuple[Any, ...], Part] = {}
    for part in (*found._judged, *parts):
        key = part.objection.score, part.objection.part, part.objection.rows
        first = listed.get(key, part)
        worse = max(first, part, key=lambda one: (one.excess > 1, one.is_clear))
        listed[key] = worse._replace(
            objection=worse.objection._replace(reason=first.objection.reason)
        )
    return replace(found, _judged=tuple(listed.values()))
