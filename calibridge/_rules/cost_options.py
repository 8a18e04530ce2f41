"""The costs that are given: four of them, or a table in a mapping, a frame or a file."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from calibridge._cautions import collect_cautions
from calibridge._decisions.cost_checks import check_cost_counts, cost_counts
from calibridge._decisions.cost_table import CostTable
from calibridge._decisions.costs import ROLES, Costs, as_row_costs
from calibridge._errors import InputError, errors_about
from calibridge._tables.arrays import ROW_LABELS
from calibridge._tables.columns import Columns, numbers_of
from calibridge._tables.loading import Table, file_of, load_table
from calibridge._tables.names import as_words, folded

#: As above the row labels of a confusion matrix, which is the other way round.
_TRUTH = re.compile(r"(y )?(actual|true|truth|observed|real|reference)\b")
_ACTION = re.compile(r"\b(act|deci|pred|classified|assign|cho|option|strateg|polic)")


def as_costs(fp: Any, fn: Any, tp: Any, tn: Any, table: Any) -> Costs | CostTable | None:
    if table is None:
        return four_costs(fp, fn, tp, tn)
    if any(is_given := _are_given(fp, fn, tp, tn)):
        raise InputError(
            f"costs (--costs) and {ROLES[is_given.index(True)]} cannot be combined: the table "
            "has every cost."
        )
    is_mapping = not (file_of(table) or hasattr(table, "columns"))
    return CostTable.checked(table if is_mapping else _by_action(table))


def _are_given(fp: Any, fn: Any, tp: Any, tn: Any) -> list[bool]:
    are_zero = (isinstance(cost, int | float) and cost == 0 for cost in (tp, tn))
    return [fp is not None, fn is not None, *(not is_zero for is_zero in are_zero)]


def four_costs(fp: Any, fn: Any, tp: Any, tn: Any) -> Costs | None:
    is_given = _are_given(fp, fn, tp, tn)
    if all(is_given[:2]):
        return Costs.named(fp, fn, tp, tn)
    if any(is_given[:2]):
        raise InputError("cost_fp and cost_fn (--cost-fp, --cost-fn) go together: give both.")
    if any(is_given):
        raise InputError("cost_tp and cost_tn need cost_fp and cost_fn as well.")
    return None


def cost_columns(costs: Costs | CostTable | None) -> dict[str, Any]:
    """The `amounts` for `select_columns`."""
    named = costs.varying if costs else {}
    return {role: (name, partial(as_row_costs, role=role)) for role, name in named.items()}


def row_costs(named: Costs, columns: Columns) -> Costs:
    """With the values of its columns, which must leave something to decide."""
    costs = named.filled(columns.amounts)
    if costs.varying:
        check_cost_counts(named, cost_counts(costs, columns.sampling.events > 0))
    return costs


def _are_words(column: pd.Series) -> bool:
    """Whether no cell is a number, with at most a currency beside it."""
    texts = column.dropna().astype(str)
    return len(texts) > 0 and not texts.str.fullmatch(r"[A-Z]{0,3}\W*\d[\d\We]*[A-Z]{0,3}").any()


def _is_keyed_by_action(given: Table, table: pd.DataFrame) -> bool:
    """Whether JSON holds the mapping that `costs` takes. pandas writes a frame the other way
    round, so only outcomes that are numbers tell the two apart.
    """
    names = [str(name) for name in table if name != ROW_LABELS]
    has_labels = any(_are_words(table[name]) for name in table if name != ROW_LABELS)
    is_json = ".json" in Path(file_of(given) or "").name.lower()
    if not is_json or len(table) < 2 or has_labels or any(map(str.isdigit, names)):
        return False
    if all(str(key).isdigit() for key in table.get(ROW_LABELS, ())):
        return True
    raise InputError(
        f"{file_of(given)}: It does not say which keys are actions, and which are outcomes. Write "
        'a record for each action, such as [{"action": "pay", "good": 0, "bad": 9}, ...].'
    )


def _check_heading(costs: pd.DataFrame, heading: Any) -> None:
    """Only the heading above the rows' names can tell that they are all the actions."""
    corner = "" if heading in (None, ROW_LABELS) else as_words(heading)
    if _TRUTH.match(corner) or all(_TRUTH.match(as_words(name)) for name in costs.index):
        raise InputError(
            f"Its rows are outcomes ({corner or costs.index[0]!r}). Turn it round, so that it has "
            "a row for each action and a column for each outcome."
        )
    if not corner or _ACTION.search(corner):
        return
    costs = costs.rename(index=str, columns=str).sort_index().sort_index(axis=1)
    if costs.index.equals(costs.columns) and not costs.equals(costs.T):
        raise InputError(
            f"Its rows ({heading!r}) could be actions or outcomes. If they are actions, head them "
            "'action'. Otherwise turn the table round, and then do so."
        )
    # As in `approve,0,1`, above actions of which none is free for that outcome.
    if [*costs.columns] == ["0", "1"] and costs["0"].min() > 0:
        raise InputError(
            f"Its first line could be a header, or the costs of {heading!r}. Start it with the "
            "header action,0,1."
        )


def _by_action(given: Table) -> Any:
    """The actions are in a column of that name, or else a frame's index of words, the first column
    of words, any other index, or the first column. Other columns of words are remarks.
    """
    # The labels 0 and 1 make a header look like data, but a wrong one would be refused later.
    with collect_cautions():
        table = load_table(given, (), (), keep_others=True)
        if _is_keyed_by_action(given, table):
            return (table.set_index(ROW_LABELS) if ROW_LABELS in table else table).to_dict()
        names, index = [*table.columns], table.index
        words = [name for name, own in table.items() if _are_words(own)]
        actions = [name for name in names if folded(name) in ("action", "decision")]
        if not _are_words(index.to_series()):
            only_counts = isinstance(index, pd.RangeIndex) and index.name is None
            actions += [*words, *names[:only_counts]]
        amounts = [name for name in names if name not in (*actions[:1], *words)]
        table = load_table(given, (), actions[:1], keep_others=True, amounts=amounts)
    with errors_about(file_of(given) or "costs"):
        if len(amounts) < 2:
            raise InputError(
                "A table of costs needs a column of actions, and then one of numbers for each "
                f"outcome; it has {names}."
            )
        table = table[amounts].set_axis(table[actions[0]] if actions else index)
        if table.index.hasnans or table.index.has_duplicates:
            raise InputError("Each action needs one row, and a name.")
        costs = pd.DataFrame({label: numbers_of(own) for label, own in table.items()}).astype(float)
        _check_heading(costs, actions[0] if actions else index.name)
        is_total = np.isclose(2 * costs, costs.sum(), atol=0).all(axis=1) & costs.any(axis=1)
        if named := [name for name in costs.index if folded(name) in ("total", "totals", "sum")]:
            raise InputError(f"{named[0]!r} is no action. Delete a row of totals, or rename it.")
        if is_total.any() and costs.any(axis=1).sum() > 2:
            raise InputError(
                f"The costs of {is_total.idxmax()!r} are the sums of the other rows. Delete a row "
                "of totals. If it is an action, change one of its costs by a thousandth."
            )
        return costs.to_dict("index")
