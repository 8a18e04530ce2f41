"""``fit`` and ``apply``."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import click

import calibridge
from calibridge._calibrators.method_table import CLASS_METHOD, DEFAULT_METHOD, METHODS
from calibridge._cli import console, options
from calibridge._cli.help_page import command, heading
from calibridge._files import check_not_input, check_writable

_RULE_ENDINGS = (".json", ".rule")


class _RatioOrNone(options.Ratio):
    name = "number|none"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return None if str(value).lower() == "none" else super().convert(value, param, ctx)


@command(
    "Fit a calibration map and a cut-off, and write a rule file.",
    "calibridge fit scores.csv --outcome y --score p --cost-fp 1 --cost-fn 5 --out rule.json",
)
@click.argument("file")
@heading("Columns")
@options.outcome(required=True)
@click.option(
    "--score",
    metavar="COLUMN",
    required=True,
    multiple=True,
    help="A model's held-out scores. Repeat it for each --class.",
)
@options.classes
@options.costs
@click.option(
    "--costs",
    metavar="FILE",
    help="In their place, a table with a row for each action and a column for each outcome.",
)
@heading("Limits")
@options.number("--min-recall", "Act on at least this share of events.")
@options.number("--min-precision", "At least this share of actions are on events.")
@options.number("--max-rate", "Act on at most this share of rows.")
@click.option(
    "--confidence",
    type=_RatioOrNone(),
    default=0.95,
    show_default=True,
    help="The probability that those limits hold on new rows. With none, they hold on FILE only.",
)
@options.choice(
    "--limits",
    among=["each", "shared"],
    help="With --group, whether they hold in each group, or in all rows together.",
)
@heading("The rule")
@click.option(
    "--out", type=options.NewFile(*_RULE_ENDINGS), required=True, help="The rule file to write."
)
@click.option(
    "--method",
    type=click.Choice([*METHODS, CLASS_METHOD]),
    metavar="NAME",
    default=DEFAULT_METHOD,
    show_default=True,
    help=f"One of {', '.join(METHODS)}; or with --class, {CLASS_METHOD}.",
)
@options.choice(
    "--cutoff",
    among=["bayes", "empirical"],
    help="Cut where the costs say, or at the cheapest point on these rows.",
)
@options.column("--group", "Fit a map for each of this column's labels.")
@options.several(
    "--feature",
    metavar="COLUMN",
    help="Correct the probabilities by this column, where that helps.",
)
@options.design
@options.number(
    "--prevalence", "The event rate where the rule will be used, if FILE was sampled by outcome."
)
@heading("Large tables")
@options.stream
@options.reading
def fit(file: str, out: str, score: tuple[str, ...], **given: Any) -> None:
    """Fit a rule to the scores in FILE, which the model must not have been trained on.

    Give two costs, or a limit on recall, precision or the rate of acting, or both. With
    neither, the rule is a map alone, which gives probabilities and no decisions.
    """
    from calibridge._tables.loading import Reading, TableFile

    if len(score) > 1 and not given["classes"]:
        raise click.UsageError("A rule is for one --score, or for one with each --class.")
    check_not_input(out, file, given["costs"])
    given["score"] = score if given["classes"] else score[0]
    if given["costs"]:
        given["costs"] = TableFile(given["costs"], Reading(decimal=given["decimal"]))
    if scheduler := given.pop("scheduler"):
        given["stream"] = True
    with console.workers(scheduler), console.suggesting_stream(given["stream"]):
        rule = calibridge.fit_rule(options.read(file, given), **given)
    calibridge.save_rule(rule, out)
    click.echo(str(rule))
    console.say(f"Wrote {out}.")


@command(
    "Add a rule's probabilities and decisions to a file.",
    "calibridge apply rule.json new.csv --out decided.csv",
)
@click.argument("rule")
@click.argument("file")
@heading("Output")
@click.option(
    "--out",
    type=click.Path(dir_okay=False),
    help="A .csv, .tsv, .parquet, .feather or .xlsx file.  [default: standard output]",
)
@options.prefix
@options.unseen_group
@options.rule_columns
@options.reading
def apply(rule: str, file: str, out: str | None, **given: Any) -> None:
    """Copy FILE's table, adding "probability" and "decision" from the RULE file.

    The decision is 1 to act, or the name of an action. A map alone adds none.
    """
    if Path(file).suffix in _RULE_ENDINGS and Path(rule).suffix not in _RULE_ENDINGS:
        raise click.UsageError(f"The rule comes first: give {file}, then {rule}.")
    if out:
        check_writable(out)
        _say_decisions(calibridge.apply_rule(rule, file, out=out, **given))
        console.say(f"Wrote {out}.")
        return
    # Through a file, so that a bad row late in the table leaves no partial output.
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "table.txt"
        counts = calibridge.apply_rule(rule, file, out=table, **given)
        with table.open("rb") as written, click.open_file("-", "wb") as output:
            shutil.copyfileobj(written, output)
            output.flush()
    _say_decisions(counts)


def _say_decisions(counts: dict[Any, int]) -> None:
    rows = sum(counts.values())
    taken = {f"Took {action!r}": count for action, count in counts.items()}
    if counts and counts.keys() <= {0, 1}:
        taken = {"Acted": counts.get(1, 0)}
    for action, count in taken.items():
        console.say(
            f"{action} on {count:,} of {rows:,} row{'s' * (rows > 1)} ({count / rows:.1%})."
        )
