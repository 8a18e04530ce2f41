"""``export``."""

from typing import Any

import click

import calibridge
from calibridge._cli import console, options
from calibridge._files import check_not_input, write_text


def _renamed(option: str, what: str) -> options.Decorator:
    return click.option(
        option, metavar="COLUMN", help=f"{what}, if not under the name in the rule."
    )


@click.command(short_help="Write a rule as one SQL query.")
@click.argument("rule")
@click.option(
    "--to", type=click.Choice(["sql"]), default="sql", expose_value=False, help="The language."
)
@click.option(
    "--table",
    metavar="NAME",
    default="scores",
    show_default=True,
    help="The table or view to select from, which may be SCHEMA.TABLE.",
)
@click.option(
    "--out", type=options.NewFile(".sql"), help="A .sql file.  [default: standard output]"
)
@_renamed("--score", "The scores")
@_renamed("--group", "The groups")
@_renamed("--cost-fp", "Each row's cost of acting on a non-event")
@_renamed("--cost-fn", "Each row's cost of missing an event")
@_renamed("--cost-tp", "Each row's cost of acting on an event")
@_renamed("--cost-tn", "Each row's cost of leaving a non-event alone")
@click.option("--prefix", default="", help="Put before the names of the two new columns.")
@options.unseen_group
def export(rule: str, out: str | None, **given: Any) -> None:
    """Write the RULE file as a SELECT of every column, with "probability" and "decision" added.

    Both are NULL in a row that apply would refuse.

    \b
    Example:
      calibridge export rule.json --to sql --table claims --out rule.sql
    """
    if out:
        check_not_input(out, rule)
    query = calibridge.load_rule(rule).to_sql(**given) + ";\n"
    if out:
        write_text(out, query)
        console.say(f"Wrote {out}.")
    else:
        # As bytes, so that neither the console's encoding nor its line ends change a label.
        click.echo(query.encode(), nl=False)
