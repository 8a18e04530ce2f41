"""Limits on recall, precision and the share acted on, and the cut-offs that meet them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from calibridge._cautions import caution
from calibridge._decisions.ranking import Ranking
from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Indices
from calibridge._rows import checks
from calibridge._rows.shares import Share

DEFAULT_CONFIDENCE = 0.95
#: How every refusal that is owed to confidence ends.
WITHOUT_CONFIDENCE = "confidence=None (--confidence none) keeps the limits on these rows only."
#: Each constraint's measure, as `Ranking` names it.
_MEASURES = {"min_recall": "recall", "min_precision": "precision", "max_rate": "rate"}
#: A share that misses its limit by less than this misses it by round-off alone.
_ROUND_OFF = 1e-12
#: With more cuts than this, those tested are spaced geometrically from either end.
_MOST_TESTED = 2000
_PRECISION_STARTS = 4


@dataclass(frozen=True)
class Constraints:
    min_recall: float | None = None
    min_precision: float | None = None
    max_rate: float | None = None
    #: None if there are no limits, or they hold on the fitted rows only.
    confidence: float | None = None
    #: Whether they hold in all groups' rows together, and not in each.
    are_shared: bool = False

    @classmethod
    def checked(cls, confidence: Any, limits: str, **given: Any) -> "Constraints":
        are_shared = checks.as_choice(limits, "limits", ("each", "shared")) == "shared"
        given = {name: value for name, value in given.items() if value is not None}
        for name, value in given.items():
            if not 0 < checks.as_real(value, name) <= 1:
                raise InputError(f"{name} must be a share above 0 and at most 1; got {value}.")
        if confidence is not None:
            confidence = checks.as_real(confidence, "confidence")
            if not 0.5 <= confidence < 1:
                raise InputError(
                    f"confidence must be at least 0.5 and below 1, such as 0.95; got {confidence}."
                )
        if not given and (are_shared or confidence not in (None, DEFAULT_CONFIDENCE)):
            option = 'limits="shared" (--limits)' if are_shared else "confidence"
            raise InputError(f"{option} needs min_recall, min_precision or max_rate.")
        shares = {name: float(value) for name, value in given.items()}
        return cls(**shares, confidence=confidence if given else None, are_shared=are_shared)

    def to_record(self) -> dict[str, Any]:
        """The arguments of `checked`."""
        asked = {name: getattr(self, name) for name in (*_MEASURES, "confidence")}
        return asked | ({"limits": "shared"} if self.are_shared else {})

    @property
    def limits(self) -> dict[str, float]:
        return {name: value for name in _MEASURES if (value := getattr(self, name)) is not None}

    def met(self, ranking: Ranking, parts: int = 1) -> Flags:
        """Which cuts meet every limit. The limits and a rule's `parts` split the chance of failing
        evenly, by Bonferroni's inequality.
        """
        seen = {name: self._seen(name, ranking) for name in self.limits}
        if not (met := np.all(list(seen.values()), axis=0))[1:].any():
            raise InputError(self._conflict(seen, ranking))
        if self.confidence is None:
            return met
        tail = (1 - self.confidence) / (len(seen) * parts)
        shown = {name: seen[name] & self._shown(name, ranking, tail) for name in seen}
        if not (met := np.all(list(shown.values()), axis=0))[1:].any():
            raise InputError(f"{self._shortfall(shown, ranking)} {WITHOUT_CONFIDENCE}")
        return met

    def mention_ties(self, ranking: Ranking, cut: int, noun: str) -> None:
        """If a tie stops a rule that would act on more at this cut, well short of its rate."""
        if self.max_rate is None:
            return
        (rate, after), (value, cases) = ranking.estimate("rate")[cut:][:2], ranking.step_after(cut)
        unused = self.max_rate - rate
        # With confidence, a step that ends just under the limit may be out of reach too.
        is_short = self.confidence is not None and self.min_precision is None
        if cases > 1 and unused > self.max_rate / 20 and after - rate > unused / (1 + is_short):
            caution(
                "tied_scores",
                f"Ties leave part of max_rate {self.max_rate:g} unused: the rule acts on "
                f"{100 * rate:.3g}% of the rows, which leaves {100 * unused:.3g}%. The next step "
                f"takes all {cases:,.0f} whose {noun} is {value:.4g}, and would act on "
                f"{100 * after:.3g}%. Raise max_rate above that, or use a finer score.",
            )

    def _seen(self, name: str, ranking: Ranking) -> Flags:
        found, limit = ranking.estimate(_MEASURES[name]), self.limits[name]
        return found <= limit + _ROUND_OFF if name == "max_rate" else found >= limit - _ROUND_OFF

    def _shown(self, name: str, ranking: Ranking, tail: float) -> Flags:
        """The cuts that meet one limit on new rows, all of them but for a chance of `tail`."""
        cuts, limit = _tested_cuts(len(ranking.sizes)), self.limits[name]
        share = ranking.share(_MEASURES[name], cuts)
        # Recall and the rate only rise with the cut, so searching along them costs nothing.
        if name == "min_recall":
            passed = np.logical_or.accumulate(share.lower(tail) >= limit)
        elif name == "max_rate":
            passed = share.opposite().lower(tail) >= 1 - limit
            passed = np.logical_or.accumulate(passed[::-1])[::-1]
        else:
            passed = _in_sequence(share, limit, tail)
        # A cut that was not tested needs both of its neighbours.
        gaps = np.diff(cuts, append=cuts[-1] + 1)
        shown = np.repeat(passed & np.append(passed[1:], True), gaps)
        shown[cuts] = passed
        return shown

    def _listed(self, *names: str) -> str:
        return " and ".join(f"{name} {self.limits[name]:g}" for name in names or self.limits)

    def _shortfall(self, shown: dict[str, Flags], ranking: Ranking) -> str:
        """Why limits that these rows meet cannot be promised of new ones."""
        failed = [name for name, cuts in shown.items() if not cuts[1:].any()]
        if perfect := [name for name in failed if self.limits[name] == 1]:
            return f"No number of rows can promise {self._listed(*perfect)}. Ask for less."
        if "min_precision" in failed:
            last = np.flatnonzero(self._seen("min_precision", ranking))[-1]
            return (
                f"The rows are too few to promise {self._listed(*failed)} with confidence "
                f"{self.confidence:g}, or the scores too weak: of {ranking.basis()}, only the top "
                f"{100 * ranking.estimate('rate')[last]:.2g}% reach that precision."
            )
        return (
            f"The rows are too few to promise {self._listed(*failed)}{' at once' * (not failed)} "
            f"with confidence {self.confidence:g}: the cut-off would rest on {ranking.basis()}. "
            "Use more rows, or ask for less."
        )

    def _conflict(self, seen: dict[str, Flags], ranking: Ranking) -> str:
        rate, precision = ranking.estimate("rate"), ranking.estimate("precision")
        if "max_rate" in seen and not seen["max_rate"][1:].any():
            return (
                f"The rows are too few, or their scores too tied, for max_rate {self.max_rate:g}: "
                f"the highest cut-off acts on {rate[1]:.3g} of them."
            )
        if not precision[-1]:
            return f"The rows are too few to meet {self._listed()}: they hold no events."
        if "min_precision" in seen and not seen["min_precision"].any():
            return (
                f"No cut-off meets min_precision {self.min_precision:g}: the highest precision on "
                f"these rows is {np.nanmax(precision):.3g}. The scores are too weak for it, or the "
                "rows are too few."
            )
        first = seen["min_recall" if "min_recall" in seen else "min_precision"].argmax()
        return (
            f"The constraints conflict: no cut-off meets {self._listed()} on these rows. The "
            f"highest that meets the first acts on {rate[first]:.3g} of them, with a precision of "
            f"{precision[first]:.3g}."
        )


def _tested_cuts(cuts: int) -> Indices:
    if cuts <= _MOST_TESTED:
        return np.arange(cuts)
    steps = np.geomspace(1, cuts, _MOST_TESTED).round().astype(np.intp) - 1
    return np.union1d(steps, cuts - 1 - steps)


def _in_sequence(share: Share, limit: float, tail: float) -> Flags:
    """Precision can rise and fall, so cuts are tested by a fallback procedure (Wiens, 2003).

    The top few rows can show nothing, and how many can is not known. So there are several starts,
    each with a part of `tail`, which is handed down the cuts until one fails. Where they lie is
    calibridge's own: see ``docs/derivations.md``.
    """
    size = share.good + share.bad
    passed = np.zeros(len(size), dtype=bool)
    piece = tail / _PRECISION_STARTS
    # Twice the rows that would pass if all of them were events.
    fewest = 2 * share.unseen[1] * np.log(piece) / np.log(min(limit, 1 - 1e-12))
    first = min(fewest, size[-1])
    last = max(first, min(size[-1] / 4, 100 * first))
    starts = size.searchsorted(np.geomspace(first, last, _PRECISION_STARTS)).clip(0, len(size) - 1)
    held = 0.0
    for start, end in zip(starts, [*starts[1:], len(size)], strict=True):
        held += piece
        passed[start:end] = np.logical_and.accumulate(share.lower(held)[start:end] >= limit)
        held *= passed[start:end].all()
    return passed
