"""False alarms and coverage under multiple imputation: python -m benchmarks.imputation

Two normal predictors differ by outcome, so that a logistic model of them is exactly right, and so
is the normal model that imputes one of them.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr
from statsmodels.api import Logit, add_constant

import calibridge as cb

SHIFTS = np.array([0.7, 1.2])
#: What differs from `stacked`'s defaults.
CASES = {
    "usual": {},
    "five copies": {"copies": 5},
    "three copies": {"copies": 3},
    "70% missing": {"missing": 0.7},
    "200 rows": {"rows": 200},
    "25 events": {"rate": 0.025},
    "outcome missing": {"of_outcome": True},
    "outcome, five copies": {"of_outcome": True, "copies": 5},
    "20 clusters": {"clusters": 20},
}


def _posterior(draw, design, estimate, information):
    return design @ draw.multivariate_normal(estimate, np.linalg.inv(information))


def _predictor(draw, y, x, is_missing):
    design = np.column_stack([np.ones(len(y)), y, x[:, 0]])
    seen = design[~is_missing]
    estimate, (squares,), *_ = np.linalg.lstsq(seen, x[~is_missing, 1])
    variance = squares / draw.chisquare(len(seen) - 3)
    means = _posterior(draw, design, estimate, seen.T @ seen / variance)
    return np.where(is_missing, draw.normal(means, variance**0.5), x[:, 1])


def _outcome(draw, y, x, is_missing, fit):
    design = np.column_stack([np.ones(len(y)), x])
    estimate, seen = fit.params, design[~is_missing]
    risks = expit(seen @ estimate)
    logits = _posterior(draw, design, estimate, (seen.T * risks * (1 - risks)) @ seen)
    return np.where(is_missing, draw.random(len(y)) < expit(logits), y)


def stacked(seed, rows=1000, copies=10, missing=0.4, rate=0.2, of_outcome=False, clusters=0, off=0):
    """In mice's long format. The true log-odds are those of `p`, and `off` more."""
    draw = np.random.default_rng([47, seed])
    y = (draw.random(rows) < rate) * 1
    x = draw.normal(size=(rows, 2)) + np.outer(y, SHIFTS)
    is_missing = draw.random(rows) < expit(logit(missing) + 0.5 * x[:, 0])
    fit = of_outcome and Logit(y[~is_missing], add_constant(x[~is_missing])).fit(disp=False)
    tables = []
    for copy in range(1, copies + 1):
        filled = x if fit else np.column_stack([x[:, 0], _predictor(draw, y, x, is_missing)])
        p = expit(logit(rate) + (filled - SHIFTS / 2) @ SHIFTS - off)
        own = _outcome(draw, y, x, is_missing, fit) if fit else y
        tables.append(pd.DataFrame({".imp": copy, ".id": np.arange(rows), "y": own, "p": p}))
        tables[-1] = tables[-1].assign(x=filled[:, 1], site=np.arange(rows) % (clusters or 4))
    return pd.concat(tables, ignore_index=True)


def truths(rate, threshold):
    distance = np.linalg.norm(SHIFTS)
    cut = (logit(threshold) - logit(rate)) / distance
    caught, alarms = ndtr(distance / 2 - cut), ndtr(-distance / 2 - cut)
    return {
        "observed_expected": 1,
        "calibration_intercept": 0,
        "calibration_slope": 1,
        "auc": ndtr(distance / 2**0.5),
        "net benefit": rate * caught - (1 - rate) * alarms * threshold / (1 - threshold),
    }


def outcomes(case, seed):
    """Whether each alarm rang, and whether each interval held."""
    rate = CASES[case].get("rate", 0.2)
    table, true = stacked(seed, **CASES[case]), truths(rate, rate)
    design = {"imputation": ".imp", "cluster": ["site"] * ("clusters" in CASES[case])}
    with warnings.catch_warnings(action="ignore", category=cb.CalibrationWarning):
        found = cb.diagnose(
            table,
            outcome="y",
            score="p",
            metrics=list(true)[:4],
            thresholds=rate,
            feature="x",
            cost_fp=rate,
            cost_fn=1 - rate,
            **design,
        )
    benefit = found.net_benefit[:1].assign(metric="net benefit")
    limits = pd.concat([found.metrics, benefit]).set_index("metric")
    band = found.curves.query("curve == 'smooth'")
    held = {name: limits.lower[name] <= true[name] <= limits.upper[name] for name in true}
    return {
        "alarm: test": found.tests.p_value[0] < 0.05,
        "alarm: gap": found.tests.gap_lower[0] > 0,
        "alarm: scan": found.features.p_value[0] < 0.05,
        "alarm: regret": found.regret.lower[0] > 0,
        **held,
        "curve": band["at"].between(band.lower, band.upper).mean(),
    }


def rates(case, sets):
    return pd.DataFrame([outcomes(case, seed) for seed in range(sets)]).mean()


def passes(sets, off, margin, **options):
    """How often the gate lets a model through."""
    named = {"outcome": "y", "score": "p", "metrics": "brier", "imputation": ".imp"}
    tables = (stacked(seed, off=off, **options) for seed in range(sets))
    return np.mean([cb.diagnose(table, **named, margin=margin).passed for table in tables])


def keeps_recall(sets, **options):
    """How often a rule with a recall of 0.8 and 95% confidence has that recall in truth."""
    named = {"outcome": "y", "score": "p", "imputation": ".imp", "method": "none"}
    rules = (cb.fit_rule(stacked(seed, **options), **named, min_recall=0.8) for seed in range(sets))
    cuts = logit([rule.raw_threshold for rule in rules]) - logit(0.2)
    distance = np.linalg.norm(SHIFTS)
    return np.mean(ndtr(distance / 2 - cuts / distance) >= 0.8)


def main(sets):
    found = {case: rates(case, sets) for case in CASES}
    print(f"Per cent of {sets:,} sets\n{(100 * pd.DataFrame(found).T).round(1).to_string()}")
    # A shift of 0.48 in log-odds is a mean gap of 0.0502.
    for options in ({"rows": 2000}, {"rows": 2000, "of_outcome": True, "copies": 5}):
        shares = [100 * passes(sets, off, 0.05, **options) for off in (0, 0.48)]
        print(options, "pass a margin of 0.05, if right and if just beyond it:", *shares)
        print(options, "keep a limit on recall:", 100 * keeps_recall(sets, **options))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 300)
