"""How often a planned study passes the gate: python -m benchmarks.planning"""

import sys
import warnings

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

import calibridge as cb

SCORES = {
    "usual": lambda draw, rows: expit(draw.normal(-1.5, 1, rows)),
    "weak": lambda draw, rows: expit(draw.normal(-0.5, 0.3, rows)),
    "strong": lambda draw, rows: expit(draw.normal(-1, 3, rows)),
    "rare": lambda draw, rows: expit(draw.normal(-5, 1.2, rows)),
    "grades": lambda draw, rows: draw.choice([0.01, 0.03, 0.06, 0.1, 0.2, 0.4], rows),
    "hundredths": lambda draw, rows: expit(draw.normal(-1, 1, rows)).round(2),
    "thousandths": lambda draw, rows: expit(draw.normal(-1.5, 1, rows)).round(3),
}
PLANS = [
    *(("usual", {"margin": 0.03, "power": power}) for power in (0.5, 0.8, 0.95)),
    ("usual", {"margin": 0.1}),
    *(("usual", {"margin": 0.03, "true_gap": gap}) for gap in (-0.01, 0.015, 0.02)),
    *((name, {"margin": 0.04}) for name in ("weak", "strong", "grades", "hundredths")),
    ("thousandths", {"margin": 0.02, "pilot": 300}),
    ("usual", {"margin": 0.03, "pilot": 300}),
    ("rare", {"margin": 0.02}),
    ("rare", {"relative_margin": 0.3, "true_gap": 0.001}),
    ("grades", {"relative_margin": 0.25, "true_gap": -0.01, "power": 0.9}),
]


def power_of(name, options, sets):
    """The planned rows, and the share of such studies that pass."""
    pilot = SCORES[name](np.random.default_rng(48), (options := dict(options)).pop("pilot", 20_000))
    rows, passed = cb.sample_size(pilot, **options).rows, 0
    mean = pilot.mean() + options.get("true_gap", 0)
    shift = brentq(lambda by: expit(logit(pilot) + by).mean() - mean, -5, 5)
    margins = {key: value for key, value in options.items() if "margin" in key}
    for seed in range(sets):
        draw = np.random.default_rng([49, seed])
        p = SCORES[name](draw, rows)
        table = {"y": draw.random(rows) < expit(logit(p) + shift), "p": p}
        with warnings.catch_warnings(action="ignore", category=cb.CalibrationWarning):
            passed += cb.diagnose(table, outcome="y", score="p", metrics="brier", **margins).passed
    return rows, passed / sets


if __name__ == "__main__":
    for name, options in PLANS:
        print(name, options, *power_of(name, options, int([*sys.argv, 1000][1])), flush=True)
