"""How far a true event rate may lie from its score, and not matter."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

#: So that no margin is met by predicting zero: a rate may be from 2/3 of its score to twice it.
DEFAULT_SHARE = 0.5


class Margin(NamedTuple):
    """At a rate π, it is ``min(absolute, share π, share (1 - π))``."""

    absolute: float
    share: float

    @classmethod
    def of(cls, margin: float | None, relative_margin: float | None) -> "Margin":
        """From a user's options. It is 0 if there is neither."""
        return cls(margin or (math.inf if relative_margin else 0), relative_margin or DEFAULT_SHARE)

    @property
    def is_relative(self) -> bool:
        return self.absolute > 0 and self.share < math.inf

    def at(self, rate: Any) -> Any:
        if self.share == math.inf:
            return np.full(np.shape(rate), self.absolute)
        return np.minimum(self.absolute, self.share * np.minimum(rate, 1 - rate))

    def multiples(self, rate: Any, expected: Any) -> Any:
        """How many of its own margins a rate lies from what was expected."""
        return abs(rate - expected) / (self.at(rate) + 1e-300)

    def widest_between(self, lower: Any, upper: Any) -> Any:
        return self.at(np.clip(0.5, lower, upper))

    def widest_for(self, expected: Any) -> Any:
        """At any rate that it accepts of this mean score s: ``g ≤ share (s + g)``, solved for g."""
        share = self.share if self.share == math.inf else self.share / (1 - self.share)
        return self._replace(share=share).at(expected)

    def confidence(self, alpha: float, expected: Any, cases: Any) -> Any:
        """The level at which an interval misses all accepted rates with a chance of `alpha`.

        A true rate is at one end of their range at most. If that is d standard errors wide, its
        far tail is under ``exp(-z d)`` times its near one (after Hodges and Lehmann, 1954).
        """
        share = self.share if self.share == math.inf else self.share / (1 + self.share)
        width = 2 * self._replace(share=share).at(expected)  # twice the narrower side
        rarer = np.minimum(np.minimum(expected, 1 - expected) + self.widest_for(expected), 0.5)
        d = width * np.sqrt(cases / (rarer * (1 - rarer) + 1e-300))
        return 1 - 2 * alpha / (1 + np.exp(ndtri(alpha) * d))


#: Accepts only the expected rate, so its intervals are the usual two-sided ones.
NO_MARGIN = Margin(0, 0)
