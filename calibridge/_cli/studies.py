"""``contest`` and ``simulate``."""

from pathlib import Path
from typing import Any

import click

import calibridge
from calibridge._calibrators.method_table import METHODS
from calibridge._cli import console, options
from calibridge._cli.help_page import command, heading
from calibridge._files import check_writable

_METHOD = click.Choice(list(METHODS))


@command(
    "Advise a decision rule for unequal costs.",
    "calibridge contest loans.csv --outcome y --ignore id --cost-fp 200 --cost-fn amount",
    "calibridge contest scores.csv --outcome y --score p --cost-ratio 1/5",
)
@click.argument("file", required=False)
@heading("Columns")
@options.outcome(required=False)
@options.several(
    "--score",
    metavar="COLUMN",
    help="Existing scores. Without any, models are trained on the other columns.",
)
@options.several(
    "--feature", metavar="COLUMN", help="With --score, also try a rule corrected by this column."
)
@options.several("--ignore", metavar="COLUMN", help="Do not train on this, such as an ID.")
@heading("How the rows were collected")
@options.column("--group", "Keep rows that share this column's label in one split.")
@options.sampling
@options.column("--date", "Fit on earlier rows, and cost on later ones.")
@options.costs
@click.option(
    "--cost-ratio",
    type=options.Ratio(),
    multiple=True,
    help="In their place, the first over the second. Repeatable; the recommendation is for the "
    "first ratio.  [default: on Spambase, 10, 1, 2, 5, 20]",
)
@heading("The contest")
@options.several("--size", type=int, help="Held-out rows.", otherwise="100, 250, 500, ..., all")
@click.option("--seeds", default=15, show_default=True, help="How many splits, or test windows.")
@options.number(
    "--relative-margin", "Rules are equivalent within this share of the cost.", default=0.05
)
@options.several(
    "--estimator",
    "estimators",
    metavar="NAME",
    help="Train only logreg, random_forest or hist_gbdt.",
)
@options.several(
    "--calibrator",
    "calibrators",
    type=_METHOD,
    metavar="NAME",
    help="A further method, such as beta_chapter.",
)
@heading("Running")
@options.folder("results/contest")
@options.jobs(-1)
@options.scheduler
@options.reading
def contest(file: str | None, out: str, scheduler: str | None, **given: Any) -> None:
    """Compare decision rules on repeated splits of FILE, or else of Spambase. FILE needs costs.

    Fitted scores are kept in the results folder: an interrupted run resumes, and new ratios, sizes
    or calibrators need no training.
    """
    from calibridge._report.folder import check_folder

    if file and not given["outcome"]:
        raise click.UsageError("With a FILE, --outcome is required.")
    check_folder(out, calibridge.ContestResult._tables, file, has_rule=bool(given["score"]))
    if not given["score"]:
        check_writable(Path(out) / "scores", is_folder=True)
    for name in ("cost_ratio", "size", "estimators"):
        given[name] = given[name] or None
    data = options.read(file, given)
    with console.workers(scheduler):
        result = calibridge.run_contest(
            data, **given, cache=Path(out) / "scores", progress=console.progress
        )
    _finish(result, out)
    if result.rule is not None:
        console.say(f"The recommended rule, fitted to all rows, is {Path(out) / 'rule.json'}.")


@command(
    "Compare calibrators on simulated, distorted probabilities.",
    "calibridge simulate --replications 20 --gamma 3 --method platt",
)
@heading("The simulated data")
@click.option("--replications", default=200, show_default=True, help="Seeds for each distortion.")
@click.option("--n-obs", default=2000, show_default=True, help="Rows in a replication.")
@options.several("--alpha", type=options.Ratio(), help="A power of the probabilities.")
@options.several("--gamma", type=options.Ratio(), help="A factor on the log-odds.")
@heading("Recalibrating and measuring")
@options.several(
    "--method",
    "methods",
    type=_METHOD,
    metavar="NAME",
    help=f"One of {', '.join(METHODS)}.",
    otherwise="the chapter's six",
)
@options.choice(
    "--density",
    among=["r4.4", "r4.3"],
    help="R's density() from 4.4 on, or before it, as in the published tables.",
)
@heading("Running")
@options.folder("results/simulation")
@options.jobs(-1)
@options.scheduler
def simulate(out: str, scheduler: str | None, **given: Any) -> None:
    """Distort true probabilities, recalibrate them, and measure the result, on R's random stream.

    This is the study in chapter 2 of the ebook for Fernandes Machado et al. (2024),
    arXiv:2402.07790. Without --alpha and --gamma, each takes the chapter's 1/3, 2/3, 1, 3/2 and 3.
    """
    from calibridge._report.folder import check_folder

    check_folder(out, calibridge.SimulationResult._tables, None)
    for name in ("alpha", "gamma", "methods"):
        given[name] = given[name] or None
    with console.workers(scheduler):
        result = calibridge.simulate(**given, progress=console.progress)
    _finish(result, out)


def _finish(result: Any, out: str) -> None:
    calibridge.save_results(result, out)  # first, since the output's reader may stop early
    click.echo(str(result))
    console.say(f"\nWrote the tables and {Path(out) / 'report.html'}.")
