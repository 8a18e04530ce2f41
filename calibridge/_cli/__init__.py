"""The command line. Commands import their libraries only when they run, so that help is quick."""

import gc
import io
import sys
import traceback

import click

from calibridge import __version__
from calibridge._cli.console import Commands
from calibridge._cli.deploy import apply, fit
from calibridge._cli.export import export
from calibridge._cli.measure import metrics, validate
from calibridge._cli.signals import run_until_stopped, usual_statuses
from calibridge._cli.studies import contest, simulate

#: EX_SOFTWARE in sysexits.h.
_BUG = 70


@click.group(
    cls=Commands,
    examples=[
        "calibridge metrics scores.csv --outcome y --score p --report report.html",
        "calibridge metrics --help",
    ],
    commands=[metrics, fit, apply, export, contest, simulate, validate],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 done, 1 --check failed or Python and R disagree, 2 bad input or no R, "
    "3 a comparison could not be completed, 70 a bug, 128 plus the signal if interrupted.",
)
@click.version_option(__version__, prog_name="calibridge")
def main() -> None:
    """Probability calibration and cost-sensitive decision rules, checked against R."""
    # Importing the libraries makes a million lasting objects, which need not be swept so often.
    gc.set_threshold(100_000)


def run() -> None:
    """The program. A bug gets a status of its own, since Python's usual 1 means a mismatch."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a name that the console lacks
    try:
        with usual_statuses():
            run_until_stopped(main)
    except Exception:
        traceback.print_exc()
        click.echo("This is a bug in calibridge, not a fault in your input.", err=True)
        raise SystemExit(_BUG) from None
