"""``metrics`` and ``validate``."""

import json
import os
import sys
from contextlib import redirect_stdout
from typing import Any

import click

import calibridge
from calibridge._cli import console, options, pair_option
from calibridge._cli.help_page import command, heading
from calibridge._errors import InputError
from calibridge._files import check_not_input
from calibridge._report.terminal import printable

_REPORT_RESAMPLES = 500
_EXIT_STATUS = {"passed": 0, "failed": 1, "incomplete": 3}


@command(
    "Measure and test the calibration of scores in a file.",
    "calibridge metrics scores.csv --outcome y --score p --report report.html",
    "calibridge metrics scores.csv --outcome y --score p --date day",
    "calibridge metrics scores.csv --outcome y --score p --margin 0.02 --check",
    "calibridge metrics scores.csv --outcome y --score p --cost-fp 1 --cost-fn 10\n"
    "--max-regret 0.05 --check",
)
@click.argument("file")
@heading("Columns")
@options.outcome(required=True)
@options.several("--score", metavar="COLUMN", required=True, help="A model's probabilities.")
@options.classes
@options.design
@heading("Where to look")
@options.several(
    "--group", metavar="COLUMN", help="Also measure each label, or each combination of labels."
)
@options.several(
    "--feature", metavar="COLUMN", help="Seek values of this column at which the scores are wrong."
)
@options.column("--date", "Watch for drift over this column's dates.")
@click.option(
    "--period",
    metavar="UNIT",
    help="With --date: day, week, month, quarter or year.  [default: month]",
)
@heading("What to measure")
@options.several(
    "--metric",
    "metrics",
    metavar="NAME",
    help="Only this metric.",
    otherwise="the leading ones in a table, else all",
)
@options.several(
    "--thresholds",
    metavar="RISKS",
    callback=options.numbers,
    help="Report net benefit at these, such as 0.1,0.2.",
)
@click.option("--bins", "n_bins", default=10, show_default=True, help="Bins of the binned metrics.")
@options.choice(
    "--strategy",
    among=["uniform", "quantile"],
    help="Whether the bins of ece and mce have equal widths or equal counts.",
)
@click.option(
    "--resamples",
    "n_resamples",
    type=int,
    help="Redraws for each error's own test. Above 0, metrics also get intervals.  "
    f"[default: 0, or {_REPORT_RESAMPLES} with --report]",
)
@click.option("--random-state", default=0, show_default=True, help="The seed of the redraws.")
@options.costs
@heading("Calibrated enough?")
@options.number(
    "--margin",
    "The largest average gap between scores and event rate that would not matter, "
    "such as 0.02 for two percentage points.",
)
@options.number(
    "--relative-margin",
    "That gap as a share of each part's own event rate, such as 0.2. The tighter margin holds; "
    "inf turns this one off.  [default: 0.5 with --margin]",
)
@options.number(
    "--max-regret",
    "With costs, the largest share of them that acting at face value may waste, such as 0.05.",
)
@click.option(
    "--check",
    is_flag=True,
    help="Exit with 1 unless every model is shown to be within these bounds, and no grade, "
    "group or other part is shown to be beyond them.",
)
@heading("Output")
@options.output_format
@options.report
@click.option(
    "--out", type=click.Path(file_okay=False), help="Also write every table to this folder."
)
@heading("Large tables")
@options.jobs(1)
@options.stream
@options.reading
def metrics(
    file: str, style: str, report: str | None, out: str | None, check: bool, **given: Any
) -> None:
    """Measure the calibration of the scores in FILE.

    FILE is delimited text, xlsx, Parquet or a folder of it, Feather, JSON, JSON Lines, .npz, .rds
    or .rda, or from Stata, SPSS or SAS; or - for standard input.
    """
    from calibridge._diagnosis.topics import sure_tables
    from calibridge._metrics.metric_table import DEFAULT_METRICS, LEADING_METRICS
    from calibridge._report.folder import check_folder
    from calibridge._tables.matrices import by_class

    has_margin = given["margin"] is not None or given["relative_margin"] is not None
    if check and not has_margin and given["max_regret"] is None:
        raise console.Refusal("--check needs --margin, --relative-margin or --max-regret.")
    if given["cost_fp"] is not None and style != "table" and not (report or out or check):
        raise console.Refusal(f"--format {style} has no regret: costs need --out DIR.")
    if given["thresholds"] and style != "table" and not (report or out):
        raise console.Refusal(f"--format {style} has no net benefit: --thresholds needs --out DIR.")
    if given["feature"] and style != "table" and not (report or out or check):
        raise console.Refusal(f"--format {style} has no segments: --feature needs --out DIR.")
    if report:
        check_not_input(report, file)
    data = options.read(file, given)
    named = given["outcome"], given["score"], given["classes"], given["pos_label"]
    given["score"], given["classes"] = by_class(data, *named, given["where"])
    given["group"] = given["group"] or None
    given["compare_calibrators"] = bool(report) and not given["classes"]
    if out:
        check_folder(out, sure_tables(**given), file)
    if given["n_resamples"] is None:
        given["n_resamples"] = _REPORT_RESAMPLES if report else 0
    # What is printed is asked for, and so may warn. What is not shown at all is not computed.
    shown = DEFAULT_METRICS if style != "table" else None if report or out else LEADING_METRICS
    given["metrics"] = given["metrics"] or (None if given["classes"] else shown)
    if scheduler := given.pop("scheduler"):
        given |= {"stream": True, "n_jobs": -1}
    with console.workers(scheduler), console.suggesting_stream(given["stream"]):
        result = calibridge.diagnose(data, **given, progress=console.progress)
    # Files come first, since whoever reads the output may stop early.
    if out:
        calibridge.save_results(result, out)
    _write(result, report)
    table = result.metrics
    if has_margin:
        table = table.merge(result.tests[["group", "score", "verdict"]], how="left")
    if style == "json":
        from calibridge._report.tidy import as_records

        click.echo(json.dumps(as_records(table), indent=1))
    else:
        _show(result, table, style)
    if check and not result.passed:
        console.say(printable(result._check()))
        raise SystemExit(1)


@command(
    "Check that Python and R give the same numbers.",
    "calibridge validate scores.csv --outcome y --score p",
    "calibridge validate scores.csv --outcome y --score p --r-source mine.R\n"
    '--pair "my_auc(scores, obs)" auc --cases 200',
    'calibridge validate trial.csv --r-source mine.R --pair "fit(data)" port.py:fit\n'
    "--replay answers.json",
)
@click.argument("file", required=False)
@heading("Columns")
@options.outcome(required=False)
@options.several("--score", metavar="COLUMN", help="A model's probabilities.")
@heading("Your own R code")
@options.several(
    "--r-source", metavar="FILE", help="Your own R file, in place of the bundled reference."
)
@options.several("--r-library", metavar="PACKAGE", help="Attach this R package first.")
@options.several(
    "--pair",
    "pairs",
    nargs=2,
    metavar="R_EXPRESSION PYTHON",
    help="An R expression of obs and scores, or of data, and what it should equal: a metric, a "
    "method, or file.py:name for a function or a cb.Pair.",
)
@options.several(
    "--input",
    "inputs",
    metavar="NAME=VALUE",
    help="A further table's file, or a constant, that both sides of a pair can use by name.",
)
@heading("The comparison")
@click.option("--cases", default=0, help="Also seek a difference on this many generated inputs.")
@click.option("--tolerance", type=float, help="The largest gap that passes, unless a Pair sets it.")
@click.option("--timeout", default=60.0, show_default=True, help="Seconds allowed for each R call.")
@click.option("--record", metavar="FILE", help="Store R's answers in this file.")
@click.option("--replay", metavar="FILE", help="Take R's answers from this file, without R.")
@click.option("--record-rows", is_flag=True, help="Let the record and the output show your rows.")
@heading("Output")
@options.output_format
@options.report
@options.reading
def validate(file: str | None, style: str, report: str | None, **given: Any) -> None:
    """Compute each quantity in Python and in R, on the scores in FILE or else on Spambase.

    Exits with 1 if any of them disagree or Python raises, and with 3 if a comparison could not be
    completed. Unless it replays, it needs R, and calibridge's extra "r".
    """
    from calibridge._validation.named_inputs import files_of
    from calibridge._validation.session import RUnavailableError

    given["inputs"] = pair_option.as_inputs(given["inputs"])
    if report:
        code = *given["r_source"], *pair_option.python_files(given["pairs"])
        check_not_input(report, file, *files_of(given["inputs"]), *code, given["replay"])
        if given["record"] and os.path.realpath(given["record"]) == os.path.realpath(report):
            raise InputError("--record and --report name the same file.")
    data = options.read(file, given)
    try:
        with redirect_stdout(sys.stderr):  # what the user's Python prints is no part of the result
            given["pairs"] = pair_option.as_mapping(given["pairs"])
            result = calibridge.validate(data, **given, progress=console.progress)
    except RUnavailableError as error:
        raise console.Refusal(str(error)) from None
    if report:
        check_not_input(report, *result.settings.r_files)
    _write(result, report)
    if style == "json":
        click.echo(result.to_json())
    else:
        _show(result, result.frames()["checks"], style)
    if status := _EXIT_STATUS[result.verdict]:
        raise SystemExit(status)


def _show(result: Any, table: Any, style: str) -> None:
    if style == "csv":
        from calibridge._report.folder import as_csv

        # As bytes, so that neither click nor the console's encoding changes a label.
        click.echo(as_csv(table).encode(), nl=False)
    else:
        click.echo(str(result))


def _write(result: Any, report: str | None) -> None:
    if report:
        calibridge.write_report(result, report)
        console.say(f"Wrote {report}.")
