"""R's default random stream: Mersenne Twister, inversion for normals, rejection sampling."""

import numpy as np
from scipy.special import ndtri

from calibridge._numerics.arrays import Counts, Floats, Indices, blocks

_SCRAMBLES, _STATE_WORDS = 51, 624
# After i rounds of x -> 69069 x + 1, x is multiplier[i] * seed + increment[i], modulo 2**32.
_POWERS = np.cumprod([1] + [69069] * (_SCRAMBLES + _STATE_WORDS), dtype=np.uint32)
_MULTIPLIERS = _POWERS[-_STATE_WORDS:]
_INCREMENTS = _POWERS[:-1].cumsum(dtype=np.uint32)[-_STATE_WORDS:]
_LEAST = 0.5 / (2**32 - 1)
#: From a larger population, R draws with replacement and passes over what it has had.
_HASHED_ABOVE = 10**7


class RStream:
    """The draws that R makes after ``set.seed(seed)``."""

    def __init__(self, seed: int) -> None:
        state = _MULTIPLIERS * np.uint32(seed % 2**32) + _INCREMENTS
        self._twister = np.random.MT19937(0)
        self._twister.state = {
            "bit_generator": "MT19937",
            "state": {"key": state, "pos": _STATE_WORDS},
        }

    def uniform(self, n: int) -> Floats:
        """``runif(n)``."""
        draws = self._twister.random_raw(n).view(np.int64) * 2.0**-32
        return np.maximum(draws, _LEAST, out=draws)

    def one_uniform(self) -> float:
        """``runif(1)``, for a loop whose draws depend on one another."""
        return max(self._twister.random_raw() * 2.0**-32, _LEAST)

    def index(self, population: int) -> int:
        """``sample(population, 1) - 1``, likewise."""
        bits = (population - 1).bit_length()
        while True:
            joined = 0
            for _ in range(bits // 16 + 1):
                joined = joined << 16 | self._twister.random_raw() >> 16
            if (found := joined % (1 << bits)) < population:
                return found

    def normal(self, n: int, sd: float) -> Floats:
        """``rnorm(n, 0, sd)``. A zero sd draws nothing, as in R."""
        draws = np.zeros(n)
        for part in blocks(n if sd else 0):
            pairs = self.uniform(2 * len(draws[part]))
            draws[part] = sd * ndtri((np.floor(2**27 * pairs[::2]) + pairs[1::2]) / 2**27)
        return draws

    def bernoulli(self, p: Floats) -> Counts:
        """``rbinom(length(p), 1, p)``, for 0 < p < 1."""
        rarer_side = self.uniform(len(p)) >= 1 - np.minimum(p, 1 - p)
        return (rarer_side != (p > 0.5)).view(np.int8)

    def resample(self, population: int, size: int) -> Indices:
        """``sample(population, size, replace = TRUE) - 1``."""
        chosen, filled = np.empty(size, dtype=np.intp), 0
        while filled < size:  # no more tries than are sure to be made
            tried = self._random_bits((population - 1).bit_length(), min(size - filled, 2**20))
            kept = tried[tried < population]
            chosen[filled : filled + len(kept)] = kept
            filled += len(kept)
        return chosen

    def sample(self, population: int, size: int) -> Indices:
        """``sample(population, size) - 1``."""
        if population > _HASHED_ABOVE and size <= population / 2:
            seen: dict[int, None] = {}
            while len(seen) < size:
                seen |= dict.fromkeys(self.resample(population, size - len(seen)).tolist())
            return np.array(list(seen), dtype=np.intp)
        # Each draw depends on what the last one left, so this loop cannot be vectorised.
        moved: dict[int, int] = {}
        chosen: list[int] = []
        left = population
        while len(chosen) < size:
            bits = (left - 1).bit_length()
            # Take no more words than are sure to be used at this number of bits.
            tries = min(size - len(chosen), left - (1 << bits) // 2)
            for index in self._random_bits(bits, tries).tolist():
                if index < left:
                    left -= 1
                    chosen.append(moved.get(index, index))
                    moved[index] = moved.get(left, left)
        return np.array(chosen, dtype=np.intp)

    def _random_bits(self, bits: int, n: int) -> Indices:
        halves = self._twister.random_raw((n, bits // 16 + 1)) >> np.uint64(16)
        joined = halves[:, 0]
        for half in halves.T[1:]:
            joined = joined << np.uint64(16) | half
        return (joined & np.uint64((1 << bits) - 1)).astype(np.intp)
