"""R's ``sample`` with ``prob``, draw for draw. Positions count from 0."""

import numpy as np

from calibridge._numerics.arrays import Floats, Indices
from calibridge._numerics.r_stream import RStream

#: With more items than this that are not unlikely, R draws with replacement by Walker's method.
_ALIASED_ABOVE = 200


def weighted_sample(stream: RStream, weights: Floats, size: int, replace: bool) -> Indices:
    shares = weights / weights.cumsum()[-1]  # summed in order, as R does
    if replace and (len(shares) * shares > 0.1).sum() > _ALIASED_ABOVE:
        return _by_aliases(stream, shares, size)
    order = _largest_first(shares.tolist())
    shares, draws = shares[order], stream.uniform(size)
    if replace:
        return order[shares.cumsum()[:-1].searchsorted(draws)]
    chosen, left = np.empty(size, dtype=np.intp), 1.0
    for i, draw in enumerate(draws):
        found = shares.cumsum()[:-1].searchsorted(left * draw)
        chosen[i], left = order[found], left - shares[found]
        order, shares = np.delete(order, found), np.delete(shares, found)
    return chosen


def _largest_first(shares: list[float]) -> Indices:
    """By heapsort, since equal shares must fall in the order that R's leaves them in."""
    heap = list(range(len(shares)))

    def sift(item: int, place: int, end: int) -> None:
        while (child := 2 * place + 1) < end:
            child += child + 1 < end and shares[heap[child]] > shares[heap[child + 1]]
            if shares[item] <= shares[heap[child]]:
                break
            heap[place], place = heap[child], child
        heap[place] = item

    for place in reversed(range(len(heap) // 2)):
        sift(heap[place], place, len(heap))
    for end in reversed(range(1, len(heap))):
        item, heap[end] = heap[end], heap[0]
        sift(item, 0, end)
    return np.array(heap, dtype=np.intp)


def _by_aliases(stream: RStream, shares: Floats, size: int) -> Indices:
    """Walker (1977): each item fills a slot of its own, which a likelier item tops up."""
    n, scaled = len(shares), shares * len(shares)
    queue = [*np.flatnonzero(scaled < 1).tolist(), *np.flatnonzero(scaled >= 1)[::-1].tolist()]
    filled, alias, giver = scaled.tolist(), np.arange(n), int((scaled < 1).sum())
    for item in queue[:-1] if giver else ():
        if giver == n:
            break
        alias[item] = queue[giver]
        filled[queue[giver]] += filled[item] - 1
        giver += filled[queue[giver]] < 1
    chosen = np.empty(size, dtype=np.intp)
    for i in range(size):  # a slot takes as many tries as it needs, and then one draw decides
        slot = stream.index(n)
        chosen[i] = slot if stream.one_uniform() < filled[slot] else alias[slot]
    return chosen
