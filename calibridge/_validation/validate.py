"""The cross-check from end to end."""

import os
import platform
import re
import warnings
from collections.abc import Collection, Hashable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from calibridge._cautions import recorded_cautions, texts
from calibridge._errors import InputError
from calibridge._files import FilePath, check_not_input, check_writable
from calibridge._parallel import Progress
from calibridge._report.ownership import checksum
from calibridge._rows import checks
from calibridge._tables.loading import Table, file_of
from calibridge._tables.names import Names
from calibridge._validation.cases import awkward_cases
from calibridge._validation.findings import ValidationSettings
from calibridge._validation.given import Given, file_hashes
from calibridge._validation.hunt import GENERATED, hunt
from calibridge._validation.judging import UNDEFINED
from calibridge._validation.named_inputs import as_named, files_of
from calibridge._validation.outcome import COMPARED
from calibridge._validation.pairs import Port, as_ports
from calibridge._validation.port_files import port_hashes, shown
from calibridge._validation.privacy import RareValues
from calibridge._validation.r_side import RSide
from calibridge._validation.record_file import RCode, Record, save_record
from calibridge._validation.session import RSession, reference_sources
from calibridge._validation.tasks import NO_INPUTS, Task, TaskMaker, to_hunt
from calibridge._validation.validation_result import ValidationResult

Rows = list[dict[str, Any]]
_LIBRARIES = ("calibridge", "numpy", "scipy", "pandas", "statsmodels")


def validate(
    data: Table | None = None,
    *,
    outcome: str | None = None,
    score: Names = (),
    pos_label: Hashable | None = None,
    drop_missing: bool = False,
    r_source: FilePath | Iterable[FilePath] = (),
    r_library: str | Iterable[str] = (),
    pairs: Mapping[str, Any] | None = None,
    inputs: Mapping[str, Any] | None = None,
    cases: int = 0,
    tolerance: float | None = None,
    timeout: float = 60,
    record: FilePath | None = None,
    replay: FilePath | None = None,
    record_rows: bool = False,
    progress: Progress | None = None,
) -> ValidationResult:
    """Compute each quantity in Python and in R, and compare them.

    Unless it replays a record, this needs R and the extra ``r``. R runs in a process of its own,
    so its errors, crashes and hangs become statuses. If it cannot start, a `RuntimeError` says
    what to install.

    Parameters
    ----------
    data, outcome, score, pos_label, drop_missing
        As in `diagnose`. Without `data`, a logistic regression's held-out scores on Spambase.
        Pairs that use only ``data`` need no `outcome` or `score`.
    r_source : path or list of paths
        Your own R files, sourced in order. The chapter functions that they define are compared,
        unless a pair calls them. With no sources and no pairs, the bundled reference is used.
    r_library : str or list of str
        R packages to attach before the sources are read.
    pairs : dict, optional
        From an R expression of ``obs``, ``scores`` or ``data``, the whole table, to its Python
        side: a function with parameters of those names, a metric's name, a method's name, a
        calibrator, or a `Pair`.
    inputs : dict, optional
        Further tables, files of tables and constants, which both sides of a pair can use by name.
    cases : int
        Also run your pairs and functions on this many seeded, awkward score sets or tables,
        and shrink one on which they fail. A replay runs all those recorded, unless this is set.
    tolerance : float, optional
        The largest gap that passes, for every comparison but a `Pair` that has its own.
    timeout : float
        Seconds allowed for each R call.
    record : path, optional
        Store R's answers in this file. Only a run that passes replaces an earlier one.
    replay : path, optional
        Take R's answers from such a file, without R. Give the same data and R code as then.
    record_rows : bool
        Let a record and a report show your rows. Otherwise only the same data can open a record's
        answers, and values that few rows share are withheld from what is printed or saved.
    progress
        As in `simulate`.

    Returns
    -------
    ValidationResult
        ``checks`` has each ``quantity``'s ``status``, ``tolerance`` and largest ``gap``, the
        ``worst`` input with its ``python`` and ``r`` values, any ``detail``, and the largest
        difference excused as ``round_off``. ``cases`` has the tallies of the generated cases, and
        the smallest input that fails as ``r_input`` and ``python_input``. Also ``passed``,
        ``verdict``, the ``unchecked`` functions, ``counts`` by status, ``settings`` with versions
        and hashes, and ``to_json()``.

    Examples
    --------
    >>> rows = cb.chapter.sim_data(seed=1, alpha=3)
    >>> cb.validate(rows, outcome="d", score="p_u").passed
    True
    >>> pairs = {"mean((obs - scores)^2)": "brier"}
    >>> cb.validate(rows, outcome="d", score="p_u", pairs=pairs, cases=20).verdict
    'passed'
    """
    timeout = checks.as_positive(timeout, "timeout", below=1e6)
    paths = [r_source] if isinstance(r_source, str | os.PathLike) else list(r_source)
    sources = [Path(path) for path in paths]
    if absent := [str(path) for path in sources if not path.is_file()]:
        raise InputError(f"There is no R source file {absent[0]}.")
    cases = checks.as_whole(cases, "cases", 0, 10**6)
    if tolerance is not None:
        tolerance = checks.as_real(tolerance, "tolerance", 0, 1)
    ports = as_ports(pairs, tolerance)
    packages = checks.as_list(r_library, "r_library", may_be_empty=True)
    if not all(isinstance(name, str) and name for name in packages):
        raise InputError(f"r_library must name R packages; got {r_library!r}.")
    is_bundled = not (sources or ports)
    if is_bundled and (packages or cases):
        option = "r_library" if packages else "cases"
        raise InputError(f"{option} is for your own R code: give r_source or pairs as well.")
    scores, named = checks.as_names(score, "score", may_be_empty=True), as_named(inputs)
    if named and not ports:
        raise InputError("inputs is for pairs, and there are none.")
    if not isinstance(record_rows, bool):
        raise InputError(f"record_rows must be True or False; got {record_rows!r}.")
    code, data_files = RCode(sources, packages), [file_of(data), *files_of(named)]
    python_source = port_hashes(port.function for port in ports if port.is_own)
    if record is not None:
        if replay is not None:
            raise InputError("record and replay cannot be combined: a replay does not ask R.")
        check_writable(record)
        check_not_input(record, *data_files, *sources, *python_source)
    with recorded_cautions() as notes, ExitStack() as running:
        reading = {"pos_label": pos_label, "drop_missing": drop_missing}
        is_whole = any(_may_use_table(port, named) for port in ports)
        given = Given.read(data, outcome, scores, is_whole, named, **reading)
        if replay is None:
            session = RSession(reference_sources() if is_bundled else sources, timeout, packages)
            r = RSide.live(running.enter_context(session), keeps=record is not None)
        else:
            stored = Record.load(replay, code, cases)
            r, cases = stored.r, stored.cases
        density = density_form(r.versions["R"])
        tasks = TaskMaker(r, given, density, tolerance).tasks(ports, is_bundled)
        if replay is not None:
            stored.unlock(tasks)
        rows, tallies = _run(tasks, cases, r, progress or _quietly, record_rows)
    r_files = r.files_read()
    libraries = {name: version(name) for name in _LIBRARIES}
    uses_table = any("data" in task.inputs.frames for task in tasks)
    python_names = {port.expression: port.python_name for port in ports}
    settings = ValidationSettings(
        outcome=given.outcome,
        score=tuple(given.by_score),
        rows=len(given.table),
        data_sha256=given.sha256,
        r_source={str(path): checksum(path.read_bytes()) for path in sources},
        density=density,
        timeout=timeout,
        versions={"Python": platform.python_version()} | libraries | r.versions,
        r_library=tuple(packages),
        pairs=python_names,
        cases=cases,
        tolerance=tolerance,
        table_sha256=given.whole.key if uses_table else None,
        data_file=file_hashes(data_files),
        python_source=python_source,
        pair_terms={port.expression: port.terms() for port in ports},
        record=None if record is None else os.fspath(record),
        replay=None if replay is None else os.fspath(replay),
        not_replayed=tuple(known for known in r.recorded_pairs if known not in python_names),
        inputs={name: given.with_further(NO_INPUTS, [name]).key for name in named},
        r_files=file_hashes(map(shown, r_files)),
        record_rows=record_rows,
    )
    made = {row["quantity"] for row in rows if row["status"] in COMPARED}
    compared = {name for task in tasks if task.quantity in made for name in task.r_functions}
    unchecked = () if is_bundled else tuple(name for name in r.functions if name not in compared)
    hunted = pd.DataFrame(tallies) if tallies else None
    sizes = [row.pop("values") for row in rows]
    result = ValidationResult(settings, texts(notes), pd.DataFrame(rows), hunted, unchecked)
    if not record_rows:
        private = RareValues((task.inputs for task in tasks), r_files)
        result = replace(result, without_rows=private.withheld_from(result.checks, sizes, hunted))
    if record is not None:
        if not result.passed and Path(record).exists():
            return result
        check_not_input(record, *r_files)
        save_record(record, r, code, tasks, cases, in_the_open=record_rows)
    if (path := record or replay) is not None:
        settings = replace(settings, record_sha256=checksum(Path(path).read_bytes()))
    return replace(result, settings=settings)


def _may_use_table(port: Port, further: Collection[str]) -> bool:
    """Only R can tell for sure, and the table's faults should be told without waiting for it."""
    is_in_r = re.search(r"\bdata\b(?!\.|\s*=[^=])", port.expression)
    return bool(is_in_r) or "data" in chain(*port.arguments((), further))


def _run(
    tasks: list[Task], cases: int, r: RSide, progress: Progress, may_show_rows: bool
) -> tuple[Rows, Rows]:
    """The rows of the table of checks, and of the table of generated cases."""
    rows = [task.row(task.run()) for task in progress(tasks, total=len(tasks), desc="Checks")]
    if all(row["status"] == "skipped" for row in rows):
        raise InputError(f"Nothing was compared. {r.objection or _why_nothing(rows, r)}")
    tallies = []
    for task in to_hunt(tasks, rows) if cases else ():
        drawn = awkward_cases(task.inputs, cases, task.min_rows, r.format_version)
        counted = progress(drawn, total=cases, desc="Cases")
        with warnings.catch_warnings(action="ignore"):  # a port has much to say of such inputs
            found, tally = hunt(task, counted, r.session, may_show_rows=may_show_rows)
        rows.append(task.row(found) | {"score": GENERATED})
        tallies.append({"quantity": task.quantity} | tally)
    if cases and not tallies and r.session:
        raise InputError("cases needs a pair that takes rows, or a chapter function that does.")
    return rows, tallies


def _quietly(items: Iterable[Any], **_: Any) -> Iterable[Any]:
    return items


def density_form(r_version: str) -> str:
    return "r4.4" if tuple(map(int, r_version.split(".")[:2])) >= (4, 4) else "r4.3"


def _why_nothing(rows: Rows, r: RSide) -> str:
    tried = [row for row in rows if row["detail"] != UNDEFINED]
    reasons = " ".join(f"{row['quantity']}: {row['detail']}" for row in tried[:5])
    reasons = reasons or "The R sources define none of the chapter's functions."
    defined = ", ".join(r.functions) or "no functions"
    return f"{reasons} They define {defined}. Set a call against Python with pairs (--pair)."
