from pathlib import Path

import calibridge as cb

TIDY = Path(__file__).parents[1] / "_validation/chapter_names.R"
BRIER = "brier_score <- function(scores, obs) mean((obs - scores)^2)\n"
VALIDATE = "validate table.csv --outcome y --score good --r-source"


def validate(pairs=None, **options):
    return cb.validate("table.csv", outcome="y", score="good", pairs=pairs, **options)


def source(code, name="mine.R"):
    Path(name).write_text(code, encoding="utf-8")
    return name


def statuses(code, **options):
    result = cb.validate("table.csv", outcome="y", score="good", r_source=source(code), **options)
    return result.checks.set_index("quantity")


def checks_of(table, pairs, **options):
    return cb.validate(table, pairs=pairs, **options).checks


def statuses_of(table, pairs, **options):
    found = checks_of(table, pairs, **options)
    return dict(zip(found.quantity, found.status, strict=True))
