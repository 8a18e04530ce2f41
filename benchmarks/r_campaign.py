"""Compare Python with live R on many generated score sets: python -m benchmarks.r_campaign"""

import argparse
import math
import time
from dataclasses import asdict

import pandas as pd
from tqdm import tqdm

from calibridge._validation import catalogue
from calibridge._validation.judging import run_check
from calibridge._validation.r_side import RSide
from calibridge._validation.session import RSession, reference_sources
from calibridge._validation.validate import density_form
from tests.generated import SHAPES, generate


def campaign(seeds: range, every: int, minutes: float) -> pd.DataFrame:
    rows, end = [], time.monotonic() + 60 * minutes
    with RSession(reference_sources(), timeout=10) as session:
        print(session.versions)
        density = density_form(session.versions["R"])
        for seed in tqdm(seeds, mininterval=30):
            shape, obs, scores = generate(seed)
            checks = list(catalogue.chapter_checks(obs, scores, density))
            checks += catalogue.further_checks(obs, scores)
            # The shapes take turns too, so step once a round: each check then meets each shape.
            for check in checks[seed // len(SHAPES) % every :: every]:
                case = {"seed": seed, "shape": shape, "rows": len(obs), "quantity": check.quantity}
                rows.append(case | asdict(run_check(check, RSide.live(session))))
                if rows[-1]["status"] not in ("pass", "no_reference"):
                    print(rows[-1], flush=True)
            if time.monotonic() > end:
                break
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--cases", type=int, default=5000)
    parser.add_argument("--every", type=int, default=1, help="give a case every n-th check only")
    parser.add_argument("--minutes", type=float, default=math.inf, help="stop after this long")
    parser.add_argument("--out", help="a CSV file for every row")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.cases)
    rows = campaign(seeds, options.every, options.minutes)
    print(f"{rows['seed'].nunique():,} cases:", rows["status"].value_counts().to_dict())
    if options.out:
        rows.to_csv(options.out, index=False)
    table = pd.crosstab(rows["quantity"], rows["status"])
    judged = rows[rows["status"].isin(["pass", "mismatch"])]
    print(table.assign(largest_gap=judged.groupby("quantity")["gap"].max()).to_string())
    raise SystemExit(int(not rows["status"].isin(["pass", "no_reference"]).all()))


if __name__ == "__main__":
    main()
