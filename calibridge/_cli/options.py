"""Options that several commands share, spelt once."""

import re
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

from calibridge._cli.help_page import heading
from calibridge._files import check_writable

Decorator = Callable[[Any], Any]

_COSTS = {
    "fp": "acting on a non-event",
    "fn": "missing an event",
    "tp": "acting on an event",
    "tn": "leaving a non-event alone",
}


class Ratio(click.ParamType):
    """A number, which may be written as a fraction."""

    name = "number"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        try:
            return float(Fraction(value) if "/" in str(value) else value)
        except (ValueError, ArithmeticError):
            self.fail(f"{value!r} is not a number such as 0.25 or 1/4.", param, ctx)


class Cost(Ratio):
    """A number, or else the name of a column."""

    name = "number|column"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return super().convert(value, param, ctx)
        except click.BadParameter:
            if not any(letter.isalpha() for letter in value):
                raise
            return value


def _horizon(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> Any:
    # A comma after a time parts two scores, as in risk3=3,risk5=5.
    texts = (part for text in given for part in re.findall(r".*?=[\d./]+(?=,)|[^,].*", text))
    parts = [text.lstrip(",").rpartition("=") for text in dict.fromkeys(texts)]
    times = {score: Ratio().convert(time, param, ctx) for score, _, time in parts}
    if len(times) < len(parts) or ("" in times and len(times) > 1):
        raise click.BadParameter("give one time, or one for each score, as in risk5=5.", ctx, param)
    return times.get("", times or None)


def _where(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> Any:
    found: dict[str, list[str]] = {}
    for name, sign, value in (text.partition("=") for text in given):
        if not (name and sign) or value.startswith("=") or name[-1] in "!<>":
            raise click.BadParameter("give a column and its value, as in split=test.", ctx, param)
        found.setdefault(name, []).append(value)
    return found or None


def numbers(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> Any:
    """Of an option that is repeated, or lists them with commas."""
    return [Ratio().convert(x, param, ctx) for text in given for x in text.split(",")] or None


def one_or_several(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> Any:
    return given[0] if len(given) == 1 else given or None


def together(*options: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def column(flag: str, text: str, *, required: bool = False) -> Decorator:
    return click.option(flag, metavar="COLUMN", required=required, help=text)


def number(flag: str, text: str, **settings: Any) -> Decorator:
    return click.option(flag, type=Ratio(), help=text, show_default=True, **settings)


def several(*names: str, help: str, otherwise: str = "", **settings: Any) -> Decorator:
    """An option that may be repeated. `otherwise` says what leaving it out means."""
    note = f"  [default: {otherwise}]" if otherwise else ""
    return click.option(*names, multiple=True, help=f"{help} Repeatable.{note}", **settings)


def choice(*names: str, among: list[str], help: str) -> Decorator:
    """The first choice is the default."""
    kind = click.Choice(among)
    return click.option(*names, type=kind, default=among[0], show_default=True, help=help)


def outcome(*, required: bool) -> Decorator:
    text = "The outcome that is the event, unless they are 0/1, TRUE/FALSE or yes/no."
    return together(
        column("--outcome", "What happened.", required=required),
        click.option("--positive", "pos_label", metavar="LABEL", help=text),
    )


def jobs(default: int) -> Decorator:
    text = "Cores to use, or -1 for all. Results do not depend on it."
    return click.option("--jobs", "n_jobs", default=default, show_default=True, help=text)


def folder(default: str) -> Decorator:
    kind = click.Path(file_okay=False, writable=True)
    return click.option(
        "--out", type=kind, default=default, show_default=True, help="The folder for the results."
    )


class NewFile(click.Path):
    """A file to write. Its ending is checked, lest a slip of the hand replace a table."""

    def __init__(self, *endings: str) -> None:
        super().__init__(dir_okay=False)
        self.endings = endings

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if Path(value).suffix.lower() not in ("", *self.endings):
            self.fail(f"{value!r} should end in {self.endings[0]}.", param, ctx)
        check_writable(value)
        return super().convert(value, param, ctx)


classes = together(
    several(
        "--class",
        "classes",
        metavar="LABEL",
        callback=lambda ctx, param, given: given or None,
        help="The outcome that each --score is for, in turn, if they are one model's.",
    ),
    column("--predicted", "A predicted label, if --score is the confidence that it is right."),
)
sampling = together(
    several(
        "--where",
        metavar="COLUMN=VALUE",
        callback=_where,
        help="Use only the rows with this value, or with any that is given for the column.",
    ),
    column(
        "--sampling-weight",
        "The inverse of each row's chance of being sampled. Its scale does not matter.",
    ),
    click.option(
        "--cluster",
        metavar="COLUMN",
        multiple=True,
        help="Rows that share this label are not independent. Repeat it to combine columns.",
    ),
    click.option(
        "--independent", is_flag=True, help="Take the rows as independent, however alike they look."
    ),
)
design = together(
    heading("How the rows were collected"),
    column("--trials", "A number of cases, among which --outcome counts the events."),
    column("--weight", "How many cases each row stands for."),
    sampling,
    column("--strata", "The strata of a survey."),
    column("--imputation", "The number of each imputed copy of the rows."),
    heading("Time to the event"),
    column("--follow-up", "The time to the event or to censoring."),
    several(
        "--horizon",
        metavar="[SCORE=]TIME",
        callback=_horizon,
        help="The time that the scores are for, in the units of --follow-up; or one score's own.",
    ),
    several("--competing", metavar="LABEL", help="An outcome after which the event cannot happen."),
    choice(
        "--censoring",
        among=["auto", "independent", "score"],
        help="Whether loss to follow-up follows the scores; auto takes it to if p < 0.01.",
    ),
)
costs = together(
    heading("Costs"),
    *(
        click.option(
            f"--cost-{kind}",
            type=Cost(),
            default=None if kind in ("fp", "fn") else "0",
            help=f"The cost of {what}.",
        )
        for kind, what in _COSTS.items()
    ),
)
unseen_group = choice(
    "--unseen-group",
    among=["refuse", "pooled"],
    help="For a label that the rule has no part for: pooled uses the part fitted to all groups.",
)
rule_columns = together(
    heading("Columns, if not under their names in the rule"),
    several(
        "--score", metavar="COLUMN", callback=one_or_several, help="The scores, of each class."
    ),
    column("--group", "The groups."),
    *(column(f"--cost-{kind}", f"Each row's cost of {what}.") for kind, what in _COSTS.items()),
)
prefix = click.option("--prefix", default="", help="Put before the names of the new columns.")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
stream = together(
    click.option(
        "--stream", is_flag=True, help="Reduce FILE to counts a part at a time, in little memory."
    ),
    click.option(
        "--scheduler", metavar="ADDRESS", help="Stream Parquet files on this Dask cluster."
    ),
)
report = click.option(
    "--report", type=NewFile(".html", ".htm"), help="Also write a self-contained HTML page."
)
output_format = choice(
    "--format", "style", among=["table", "csv", "json"], help="How to print the result."
)
reading = together(
    heading("Reading FILE"),
    click.option(
        "--drop-missing", is_flag=True, help="Leave out rows with missing values, and say how many."
    ),
    click.option("--table", metavar="NAME", help="The sheet or R object, if there are several."),
    click.option(
        "--encoding", metavar="NAME", help="For text that is not UTF-8, UTF-16 or Windows-1252."
    ),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark, if it is in doubt."
    ),
    click.option(
        "--header-row", type=int, metavar="N", help="The line or row with the names, from 1."
    ),
    click.option("--separator", metavar="CHARACTER", help="Between the cells of text, or 'tab'."),
)


def read(file: str | None, options: dict[str, Any]) -> Any:
    """The file, with the options that say how to read it, which are taken out of `options`.

    So is ``--independent``, which Python spells ``cluster=False``.
    """
    from calibridge._tables.loading import Reading, TableFile

    if options.pop("independent", False):
        if options["cluster"]:
            raise click.UsageError("--independent and --cluster cannot be combined.")
        options["cluster"] = False
    how = Reading(*map(options.pop, Reading._fields))
    return None if file is None else TableFile(file, how)
