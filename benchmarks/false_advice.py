"""How often the contest shows what is not so: python -m benchmarks.false_advice [DESIGN ...]

The scores are useless and the event rate is t*, so every rule has the same expected cost, as have
never and always acting. Whatever is "shown to be cheaper" is an error.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy import signal, special

import calibridge as cb

CONTESTS = 200
DESIGNS = ("plain", "clustered", "weighted", "rare", "dated", "priced")


def tied_contest(design: str, seed: int, seeds: int = 15) -> cb.ContestResult:
    draw = np.random.default_rng([3, seed])
    rows, rate = (1500, 0.015) if design == "rare" else (600, 0.3)
    # Standard normal values behind the outcome and the score, which are independent of each other.
    latent, table, options = draw.normal(size=(2, rows)), {}, {}
    if design == "clustered":
        table["site"], options["cluster"] = np.arange(rows) // 20, "site"
        latent = (latent + draw.normal(size=(2, 30))[:, table["site"]]) / np.sqrt(2)
    if design == "dated":
        table["day"], options["date"] = np.arange(rows) // 5, "day"
        drift = signal.lfilter([0.6], [1, -0.8], draw.normal(size=(2, 170)))[:, 50:]
        latent = np.sqrt(0.75) * latent + 0.5 * drift[:, table["day"]]
    table["y"] = special.ndtr(latent[0]) < rate
    table["p"] = special.expit(special.logit(rate) + latent[1])
    frame = pd.DataFrame(table)
    if design == "weighted":
        chance = np.where(frame.y, 1, np.where(frame.p > rate, 0.25, 0.75))
        frame = frame.assign(w=1 / chance)[draw.random(rows) < chance]
        options["sampling_weight"] = "w"
    options |= {"cost_ratio": rate / (1 - rate), "size": len(frame) * 2 // 5, "seeds": seeds}
    if design == "priced":  # each row breaks even at the event rate, whatever its size
        amounts = draw.lognormal(5, 1.5, rows)
        frame = frame.assign(fp=options.pop("cost_ratio") * amounts, fn=amounts)
        options |= {"cost_fp": "fp", "cost_fn": "fn"}
    with warnings.catch_warnings(action="ignore", category=cb.CalibrationWarning):
        return cb.run_contest(frame, outcome="y", score="p", n_jobs=1, **options)


def errors(result: cb.ContestResult) -> dict[str, bool]:
    chosen = result.recommendation
    costs = result.costs.pivot(index="seed", columns="rule", values="cost")
    plain = cb.paired_comparison(costs[chosen.default], costs[chosen.cheapest], margin=1e-9)
    return {
        "plain test of the cheapest": plain.lower > 0,
        "beats the default": bool(chosen.shown_cheaper),
        "fitting pays": chosen.surely_pays_from is not None,
        "beats ignoring the scores": chosen.rule in chosen.beat_blind,
        "raw interval misses": not chosen.saving_on_raw.lower <= 0 <= chosen.saving_on_raw.upper,
        "tuning interval misses": not (
            chosen.saving_on_tuning.lower <= 0 <= chosen.saving_on_tuning.upper
        ),
    }


def main() -> None:
    for design in sys.argv[1:] or DESIGNS:
        found = pd.DataFrame(errors(tied_contest(design, seed)) for seed in range(CONTESTS))
        print(f"{design}, of {CONTESTS}: {found.sum().to_dict()}", flush=True)


if __name__ == "__main__":
    main()
