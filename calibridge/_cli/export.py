"""``export``."""

from typing import Any

import click

import calibridge
from calibridge._cli import console, options
from calibridge._cli.help_page import command, heading
from calibridge._files import check_not_input, write_text
from calibridge._sql.dialects import DIALECTS


@command(
    "Write a rule as one SQL query.",
    "calibridge export rule.json --dialect postgres --table claims --out rule.sql",
)
@click.argument("rule")
@heading("The query")
@click.option(
    "--to", type=click.Choice(["sql"]), default="sql", expose_value=False, help="The language."
)
@click.option(
    "--dialect",
    type=click.Choice(list(DIALECTS)),
    metavar="NAME",
    help=f"The database: {', '.join(DIALECTS)}.  [default: what SQLite and DuckDB share]",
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
@options.prefix
@options.unseen_group
@options.rule_columns
def export(rule: str, out: str | None, **given: Any) -> None:
    """Write the RULE file as a SELECT of every column, with "probability" and any "decision" added.

    Both are NULL in a row that apply would refuse.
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
