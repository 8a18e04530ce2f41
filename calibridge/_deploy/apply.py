"""Add a rule's probabilities and decisions to a file, a batch at a time."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from calibridge._decisions.costs import ROLES, as_row_costs
from calibridge._deploy.rule import Rule
from calibridge._deploy.rule_file import load_rule
from calibridge._deploy.workload import Workload
from calibridge._errors import InputError, errors_about
from calibridge._files import FilePath, check_not_input
from calibridge._numerics.arrays import Floats
from calibridge._rules.far_scores import FarScores
from calibridge._tables.columns import describe, find_missing, missing_faults, numbers_of
from calibridge._tables.delimited import DelimitedSource
from calibridge._tables.formats import open_source
from calibridge._tables.names import Names, find_name, folded
from calibridge._tables.reader import AMOUNTS, LABELS, interpret
from calibridge._tables.source import Reading, Source
from calibridge._tables.unpacking import located
from calibridge._tables.writer import Dialect, write_table


def apply_rule(
    rule: Rule | FilePath,
    path: FilePath,
    *,
    out: FilePath,
    score: Names | None = None,
    group: str | None = None,
    unseen_group: str = "refuse",
    cost_fp: str | None = None,
    cost_fn: str | None = None,
    cost_tp: str | None = None,
    cost_tn: str | None = None,
    prefix: str = "",
    drop_missing: bool = False,
    table: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
    separator: str | None = None,
) -> dict[Any, int]:
    """Copy a file's table to `out`, adding ``probability`` and ``decision`` (1 to act, else 0).

    With a table of costs the decision is the action's name, and a map alone adds none.
    With classes, each has its own column, such as ``probability_cat``.
    Every other cell stays as it was written, and text keeps its separator and encoding. `out`
    appears whole or not at all. For arrays, use the rule's ``predict`` and ``decide``.

    It returns how many rows got each decision, and warns if that breaks the rule's `max_rate`.

    Parameters
    ----------
    rule : Rule or path of a rule file
    out : path
        Its ending sets the format: .csv, .tsv, .txt, .parquet, .feather or .xlsx. A value that
        the format cannot hold is written as text, or refused.
    score, group, cost_fp, cost_fn, cost_tp, cost_tn : str, optional
        The columns, if their names differ from those that the rule was fitted on.
    unseen_group : {"refuse", "pooled"}
        Whether a new label is refused, or gets the part fitted to all groups' rows.
    prefix : str
        Put before the new names, for a table that has them already.

    Other arguments are those of `diagnose` and `read_table`.

    Examples
    --------
    >>> table = {"y": [0, 1, 0, 1] * 5, "p": [0.1, 0.2, 0.4, 0.8] * 5}
    >>> rule = cb.fit_rule(table, outcome="y", score="p", cost_fp=3, cost_fn=1, method="isotonic")
    >>> _ = (folder / "new.csv").write_text("id,p\\n00007,0.30\\n")
    >>> cb.apply_rule(rule, folder / "new.csv", out=folder / "decided.csv")
    {0: 1}
    >>> print((folder / "decided.csv").read_text(), end="")
    id,p,probability,decision
    00007,0.30,0.5,0
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError("path must name a file; for data in memory, use the rule's predict.")
    check_not_input(out, path, None if isinstance(rule, Rule) else rule)
    rule = rule if isinstance(rule, Rule) else load_rule(rule)
    rule._part_for_unseen(unseen_group)
    costs = dict(zip(ROLES, (cost_fp, cost_fn, cost_tp, cost_tn), strict=True))
    if wrong := [role for role, name in costs.items() if not isinstance(name, str | None)]:
        raise InputError(f"{wrong[0]} takes the name of a column, not its values.")
    wanted = rule._columns({"score": score or None, "group": group or None} | costs)
    added, workload = rule._added(prefix), Workload(rule)
    with errors_about(path), located(path) as file:
        reading = Reading(table, encoding, decimal, header_row, separator)
        source = open_source(file, [*wanted.values(), *rule.feature], reading)
        positions = {role: find_name(name, source.names) for role, name in wanted.items()}
        features = {name: find_name(name, source.names) for name in rule.feature}
        if taken := [name for name in source.names if folded(name) in map(folded, added)]:
            raise InputError(
                f"It has a column {taken[0]!r} already. Rename the new ones with prefix (--prefix)."
            )
        batches = _decided(
            rule, source, positions, features, decimal, drop_missing, unseen_group, workload
        )
        write_table(Path(out), source.names + added, batches, _dialect(source, Path(out), decimal))
    workload.mention()
    return workload.totals()


def _decided(
    rule: Rule,
    source: Source,
    positions: dict[str, int],
    features: dict[str, int],
    decimal: str | None,
    drop_missing: bool,
    unseen_group: str,
    workload: Workload,
) -> Iterator[pa.Table]:
    missing: Counter[str] = Counter()
    rows = complete = 0
    far, kinds = FarScores(), dict.fromkeys(ROLES, AMOUNTS) | {"group": LABELS}
    for batch in source.filled_batches(range(len(source.names))):
        columns = {}
        for role, i in positions.items():
            column = interpret(source, i, batch.column(i), decimal, kinds.get(role))
            columns[role] = column.rename(source.names[i])
        lacking, kept = find_missing(columns.values())
        missing.update(lacking)
        # After a missing value that will be refused, read on only to count the others.
        if kept.any() and (drop_missing or not missing.total()):
            with errors_about(f"In rows {rows + 1:,} to {rows + len(batch):,}"):
                whole = {role: column[kept] for role, column in columns.items()}
                cells = batch if kept.all() else batch.filter(kept)
                read = _features(rule, source, cells, features, decimal)
                decided = _with_decisions(rule, cells, whole, read, unseen_group, far)
            if rule._decision_type is not None:
                cases = _cases(source, cells, workload.weight_columns(source.names), decimal)
                workload.add(decided.columns[-1].to_numpy(), whole.get("group"), cases)
            yield decided
        rows, complete = rows + len(batch), complete + int(kept.sum())
    if not rows:
        raise InputError("The table has no rows.")
    if faults := missing_faults(missing, rows, complete, drop_missing):
        raise InputError("\n".join(faults))
    far.mention()


def _features(
    rule: Rule, source: Source, batch: pa.Table, positions: dict[str, int], decimal: str | None
) -> dict[str, pd.Series] | None:
    if not rule._correction:
        return None
    kinds = {name: {"label": LABELS}.get(of.kind) for name, of in rule._correction.features.items()}
    return {
        n: interpret(source, i, batch.column(i), decimal, kinds[n]) for n, i in positions.items()
    }


def _with_decisions(
    rule: Rule,
    batch: pa.Table,
    columns: dict[str, pd.Series],
    features: dict[str, pd.Series] | None,
    unseen_group: str,
    far: FarScores,
) -> pa.Table:
    columns = dict(columns)
    scores = [columns.pop(role) for role in rule._score_columns(None)]
    name = describe(scores[0]) if len(scores) == 1 else "The table of scores"
    matrix, groups = np.column_stack([*map(numbers_of, scores)]), columns.pop("group", None)
    costs = {role: as_row_costs(numbers_of(c), describe(c), role) for role, c in columns.items()}
    decides = rule._decision_type is not None
    probabilities, decisions = rule._apply(
        matrix, groups, features, name, unseen_group, costs if decides else None, far
    )
    written = decisions.view(np.int8) if decisions.dtype == bool else decisions
    added = [*probabilities.reshape(len(batch), -1).T, *[written] * decides]
    return pa.table([*batch.columns, *added], names=[*batch.column_names, *rule._added("")])


def _cases(source: Source, batch: pa.Table, weights: list[int], decimal: str | None) -> Floats:
    """What each row counts for. Deciding needs no weight, so one that is no number counts for 0."""
    cases = np.ones(len(batch))
    for place in weights:
        column = interpret(source, place, batch.column(place), _mark(source, decimal), None)
        cases *= pd.to_numeric(column, errors="coerce").fillna(0).to_numpy(float)
    return cases


def _mark(source: Source, decimal: str | None) -> str:
    return decimal or ("," if source.marks == {","} else ".")


def _dialect(source: Source, out: Path, decimal: str | None) -> Dialect:
    wants_tabs = out.suffix.lower() in (".tsv", ".tab")
    if not isinstance(source, DelimitedSource):
        return Dialect("\t" if wants_tabs else ",")
    mark = _mark(source, decimal)
    separator = source.separator if len(source.names) > 1 else ";" if mark == "," else ","
    if out.suffix.lower() == ".csv" and separator in "\t " and source.path.suffix.lower() != ".csv":
        separator = ";" if mark == "," else ","
    kept = source.encoding, source.line_end, len(source.names)
    return Dialect("\t" if wants_tabs else separator, mark, *kept)
