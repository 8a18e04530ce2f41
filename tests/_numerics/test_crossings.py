import numpy as np
import pytest

from calibridge._numerics import knot_maps, maps
from calibridge._numerics.confusion import cost_per_row
from calibridge._numerics.crossings import mapped_for
from calibridge._numerics.sorted_scores import sort_scores


@pytest.mark.parametrize("decimals", [1, 3, 15])
def test_pooled_runs_cost_what_single_rows_do(decimals):
    draw = np.random.default_rng(decimals)
    s, y = draw.random(20_000).round(decimals), draw.integers(2, size=20_000).astype(np.int8)
    view = sort_scores(s, y)
    for _ in range(15):
        knots, values = np.sort(draw.uniform(0.2, 0.8, 8)), draw.random(8).round(1)
        steps = knot_maps.LinearMap(knots, np.sort(values))
        wavy = knot_maps.HermiteMap(knots, values, draw.normal(0, 4, 8), draw.normal(0, 20))
        for fitted in (
            *(
                steps,
                wavy,
                knot_maps.ExtendedLinearMap(knots, values),
                knot_maps.StepMap(knots, values),
            ),
            *(maps.BetaMap(*draw.normal(1, 1, 3), 1e-6), maps.AverageMap((steps, steps))),
        ):
            p = fitted(s)
            # Flat stretches sit on a threshold, and only a few rows reach each peak or trough.
            along = fitted(np.unique(s))
            peaks = along[1:-1][np.diff(np.sign(np.diff(along))) != 0][:20]
            cuts = np.concatenate([values, p[:3], peaks, peaks + 1e-7])
            wanted = [(3 * ((p >= t) > y).sum() + ((p >= t) < y).sum()) / len(y) for t in cuts]
            assert cost_per_row(mapped_for(view, fitted, cuts), cuts, 3).tolist() == wanted
    assert len(mapped_for(view, wavy, np.array([0.55]))) < len(y) / 5
