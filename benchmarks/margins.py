"""How often a true gap is called smaller where that is likeliest: python -m benchmarks.margins

In most designs the true gap is far below any limit, so the error cannot happen. Here each gap is
about as large as the limit of a calibrated model, and spread so as to hide in the noise.
"""

import numpy as np
from scipy.special import expit, logit, ndtr

from benchmarks.designs import COMMON, LOW
from calibridge._inference.metric_intervals import MetricIntervals
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._rows.sampling_options import sampled_rows


def _normal(mean, sd):
    return lambda draw, rows: expit(draw.normal(mean, sd, rows))


def _even(draw, rows):
    return draw.uniform(0.05, 0.95, rows)


def _values(count):
    return lambda draw, rows: np.resize(np.linspace(0.2, 0.8, count), rows)


def _line(shift, slope=1):
    return lambda p: expit(shift + slope * logit(p))


def _waves(height, count):
    return lambda p: p + 4 * height * p * (1 - p) * np.sin(2 * count * np.pi * p)


def _jagged(size):
    return lambda p: p + size * np.sqrt(p * (1 - p)) * (-1) ** np.unique(p, return_inverse=True)[1]


#: The rows, their scores, the true rate at each score, and the design.
HARD_CASES = {
    "30 rows": (30, _normal(*COMMON), _line(0, -0.3), None),
    "100 rows": (100, _normal(*COMMON), _line(0, 0.2), None),
    "rare events": (2000, _normal(-5.5, 1), _line(1.2), None),
    "three waves": (2000, _even, _waves(0.08, 3), None),
    "four waves": (20_000, _even, _waves(0.03, 4), None),
    "ten waves": (20_000, _even, _waves(0.05, 10), None),
    "twenty waves": (20_000, _even, _waves(0.05, 20), None),
    "ten waves, survey": (20_000, _even, _waves(0.1, 10), "survey"),
    "5 values": (100, _values(5), _jagged(0.4), None),
    "19 values": (950, _values(19), _jagged(0.16), None),
    "200 values": (4000, _values(200), _jagged(0.15), None),
    "3,000 values": (60_000, _values(3000), _jagged(0.12), None),
    "6 centres": (600, _normal(*COMMON), _line(1), "centres"),
    "survey, rare events": (1000, _normal(-4, 1), _line(1.2), "survey"),
    "selected by score": (8000, _normal(*LOW), lambda p: 0.07 + 0.93 * p, "selected"),
    "censored, 50 values": (5000, _values(50), _jagged(0.13), "censored"),
}
#: Too faint for the rows to show every time, and too fine for ten bins to hold.
TOO_ROUGH = {
    f"{count} faint waves": (20_000, _even, _waves(0.03, count), None) for count in (10, 20)
}


def _sampled(draw, p, rates, design):
    rows, y = len(p), draw.random(len(p)) < rates
    weights = clusters = times = horizon = None
    if design == "centres":
        clusters = draw.integers(6, size=rows)
        y = (
            ndtr(0.1**0.5 * draw.normal(size=6)[clusters] + 0.9**0.5 * draw.normal(size=rows))
            < rates
        )
    elif design == "survey":
        weights = draw.lognormal(0, 1, rows)
    elif design == "selected":
        kept = draw.random(rows) < p.clip(0.02)
        p, y, weights = p[kept], y[kept], 1 / p[kept].clip(0.02)
    elif design == "censored":
        event, loss = draw.exponential(-1 / np.log1p(-rates)), draw.exponential(1.2, rows)
        y, times, horizon = event <= loss, np.minimum(event, loss), 1
    return sampled_rows(y, p, None, None, weights, clusters, times, horizon)


def hard_case(name, sets):
    rows, scores, curve, design = (HARD_CASES | TOO_ROUGH)[name]
    population = scores(np.random.default_rng(0), 1000 * rows)[:950_000]
    gap, limits = abs(curve(population) - population).mean(), []
    for seed in range(sets):
        draw = np.random.default_rng([12, seed])
        p = scores(draw, rows)
        sample = Sample(_sampled(draw, p, curve(p), design), MetricOptions())
        limits.append(MetricIntervals(sample).of_gap(0.05, 0.05)[1])
    return np.mean(np.array(limits) < gap)


if __name__ == "__main__":
    for case in HARD_CASES | TOO_ROUGH:
        print(f"{case}: {hard_case(case, 1000):.1%}", flush=True)
