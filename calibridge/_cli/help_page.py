"""What every command shares: ``--help`` with examples first and headings, and strict options."""

from collections.abc import Callable, Sequence
from typing import Any

import click


def heading(title: str) -> Callable[[Any], Any]:
    """Put the options that follow this decorator under `title`, up to the next heading."""

    def decorate(function: Any) -> Any:
        # Decorators run from the bottom up, so the options of later headings have theirs already.
        for option in function.__click_params__:
            vars(option).setdefault("heading", title)
        return function

    return decorate


class Command(click.Command):
    """A command whose help starts with `examples`, which are shown as typed."""

    def __init__(self, *args: Any, examples: Sequence[str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.examples = examples

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Left alone, click keeps only the last value of an option that is given twice."""
        parser = self.make_parser(ctx)
        single = [
            p for p in self.params if isinstance(p, click.Option) and not (p.multiple or p.is_flag)
        ]
        for option in single:
            parser.add_option(option, option.opts, option.name, action="append")
        given = parser.parse_args(list(args))[0]
        for option in single:
            if len(values := dict.fromkeys(given.get(option.name or "", ()))) > 1:
                listed = " and ".join(map(repr, values))
                raise click.UsageError(f"{option.opts[0]} takes one value, but has {listed}.", ctx)
        return super().parse_args(ctx, args)

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Examples" if len(self.examples) > 1 else "Example"):
            for example in self.examples:
                formatter.write("  " + example.replace("\n", " \\\n    ") + "\n")
        formatter.write_paragraph()
        super().format_help(ctx, formatter)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (row := option.get_help_record(ctx)):
                sections.setdefault(getattr(option, "heading", "Help"), []).append(row)
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows)


def command(summary: str, *examples: str) -> Callable[[Any], Any]:
    return click.command(cls=Command, short_help=summary, examples=examples)
