"""Compare Python with live R on many generated score sets: python -m benchmarks.r_campaign"""

import argparse
from dataclasses import asdict

import pandas as pd
from tqdm import trange

from calibridge._validation import catalogue
from calibridge._validation.judging import Outcome, python_side, run_check
from calibridge._validation.session import RSession, reference_sources
from calibridge._validation.validate import density_form
from tests.generated import generate


def campaign(first: int, cases: int) -> pd.DataFrame:
    rows = []
    with RSession(reference_sources(), timeout=10) as session:
        print(session.versions)
        density = density_form(session.versions["R"])
        for seed in trange(first, first + cases, mininterval=30):
            shape, obs, scores = generate(seed)
            checks = catalogue.chapter_checks(obs, scores, density)
            for check in (*checks, *catalogue.further_checks(obs, scores)):
                case = {"seed": seed, "shape": shape, "rows": len(obs), "quantity": check.quantity}
                # Where R has no trustworthy answer it often crashes, and a restart is slow.
                doubt = python_side(check)[1]
                outcome = Outcome("no_reference", doubt) if doubt else run_check(check, session)
                rows.append(case | asdict(outcome))
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--cases", type=int, default=5000)
    parser.add_argument("--out", help="a CSV file for every row")
    options = parser.parse_args()
    rows = campaign(options.first, options.cases)
    if options.out:
        rows.to_csv(options.out, index=False)
    table = pd.crosstab(rows["quantity"], rows["status"])
    judged = rows[rows["status"].isin(["pass", "mismatch"])]
    print(table.assign(largest_gap=judged.groupby("quantity")["gap"].max()).to_string())
    raise SystemExit(int((rows["status"] == "mismatch").any()))


if __name__ == "__main__":
    main()
