"""The cross-check from end to end."""

import os
import platform
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from calibridge._calibrators.method_table import make_calibrator
from calibridge._cautions import collect_cautions, recorded_cautions, texts
from calibridge._errors import InputError
from calibridge._files import FilePath
from calibridge._numerics.arrays import Floats
from calibridge._parallel import Progress
from calibridge._report.ownership import checksum
from calibridge._rows import checks
from calibridge._tables.columns import select_columns
from calibridge._tables.loading import Table
from calibridge._tables.names import Names
from calibridge._tables.spambase import load_spambase
from calibridge._validation.catalogue import Check
from calibridge._validation.hunt import GENERATED, hunt
from calibridge._validation.judging import OPINION, UNDEFINED, judge
from calibridge._validation.outcome import COMPARED, Outcome
from calibridge._validation.pairs import as_pairs
from calibridge._validation.session import RSession, WorkerLostError, reference_sources
from calibridge._validation.tasks import TaskMaker, to_hunt
from calibridge._validation.validation_result import ValidationResult, ValidationSettings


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
    cases: int = 0,
    tolerance: float | None = None,
    timeout: float = 60,
    progress: Progress | None = None,
) -> ValidationResult:
    """Compute each quantity in Python and in R, and compare them. Needs R and the extra ``r``.

    R runs in a process of its own, so its errors, crashes and hangs become statuses. If it
    cannot start, a `RuntimeError` says what to install.

    Parameters
    ----------
    data, outcome, score, pos_label, drop_missing
        As in `diagnose`. Without `data`, a logistic regression's held-out scores on Spambase.
    r_source : path or list of paths
        Your own R files, sourced in order. The chapter functions that they define are compared,
        unless a pair calls them. With no sources and no pairs, the bundled reference is used.
    r_library : str or list of str
        R packages to attach before the sources are read.
    pairs : dict, optional
        From an R expression of ``obs`` and ``scores`` to its Python side: a metric's name, a
        method's name, a calibrator, or a function of those two arrays of floats.
    cases : int
        Also run your pairs and functions on this many seeded, awkward score sets, and shrink
        one on which the two sides differ.
    tolerance : float, optional
        The largest gap that passes, in place of each comparison's own.
    timeout : float
        Seconds allowed for each R call.
    progress
        As in `simulate`.

    Returns
    -------
    ValidationResult
        ``checks`` has each ``quantity``'s ``status``, ``tolerance`` and largest ``gap``, the
        ``worst`` input with its ``python`` and ``r`` values, and any ``detail``. ``cases`` has the
        tallies of the generated cases, and the smallest input that differs as ``r_input`` and
        ``python_input``. Also ``passed``, ``verdict``, the ``unchecked`` functions, ``counts`` by
        status, ``settings`` with versions and hashes, and ``to_json()``.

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
    given = [r_source] if isinstance(r_source, str | os.PathLike) else list(r_source)
    sources = [Path(path) for path in given]
    if absent := [str(path) for path in sources if not path.is_file()]:
        raise InputError(f"There is no R source file {absent[0]}.")
    cases = checks.as_whole(cases, "cases", 0, 10**6)
    if tolerance is not None:
        tolerance = checks.as_real(tolerance, "tolerance", 0, 1)
    own = as_pairs(pairs, tolerance)
    packages = checks.as_list(r_library, "r_library", may_be_empty=True)
    if not all(isinstance(name, str) and name for name in packages):
        raise InputError(f"r_library must name R packages; got {r_library!r}.")
    is_bundled = not (sources or own)
    if is_bundled and (packages or cases):
        option = "r_library" if packages else "cases"
        raise InputError(f"{option} is for your own R code: give r_source or pairs as well.")
    scores = checks.as_names(score, "score", may_be_empty=True)
    if data is None:
        if outcome or scores:
            raise InputError("outcome and score name the columns of a table, but none was given.")
        data, outcome, scores = _spambase_scores(), "spam", ["logistic"]
    if outcome is None or not scores:
        raise InputError("Name the columns with outcome and score (--outcome, --score).")
    with recorded_cautions() as notes:
        columns = select_columns(
            data, outcome=outcome, scores=scores, pos_label=pos_label, drop_missing=drop_missing
        )
    obs = columns.sampling.events.astype(float)
    with RSession(reference_sources() if is_bundled else sources, timeout, packages) as session:
        density = density_form(session.versions["R"])
        maker = TaskMaker(session, density, own, tolerance, is_bundled)
        tasks = maker.tasks(obs, columns.scores)
        shown = progress or _quietly
        rows = [task.row(task.run()) for task in shown(tasks, total=len(tasks), desc="Checks")]
        made = [task for task, row in zip(tasks, rows, strict=True) if row["status"] in COMPARED]
        compared = {name for task in made for name in task.r_functions}
        if all(row["status"] == "skipped" for row in rows):
            raise InputError(f"Nothing was compared. {_why_nothing(rows, session)}")
        if is_bundled:
            for name, values in columns.scores.items():
                check, opinion = _second_opinion(obs, values, session)
                rows.append(maker.task(name, check).row(opinion))
        tallies = []
        for task, compare in to_hunt(tasks, rows) if cases else ():
            seeds = shown(range(cases), total=cases, desc="Cases")
            found, tally = hunt(compare, seeds, session)
            rows.append(task.row(found) | {"score": GENERATED})
            tallies.append({"quantity": task.quantity} | tally)
            compared.update(task.r_functions if found.status in COMPARED else ())
        if cases and not tallies:
            raise InputError("cases needs a pair, or a chapter function of outcomes and scores.")
    libraries = {name: version(name) for name in ("calibridge", "numpy", "scipy")}
    settings = ValidationSettings(
        outcome=outcome,
        score=tuple(scores),
        rows=len(obs),
        data_sha256=checksum(np.array([obs, *columns.scores.values()], dtype="<f8").tobytes()),
        r_source={str(path): checksum(path.read_bytes()) for path in sources},
        density=density,
        timeout=timeout,
        versions={"Python": platform.python_version()} | libraries | session.versions,
        r_library=tuple(packages),
        pairs={pair.expression: pair.name for pair in own},
        cases=cases,
        tolerance=tolerance,
    )
    unchecked = () if is_bundled else tuple(n for n in session.functions if n not in compared)
    hunted = pd.DataFrame(tallies) if cases else None
    return ValidationResult(settings, texts(notes), pd.DataFrame(rows), hunted, unchecked)


def _quietly(items: Iterable[Any], **_: Any) -> Iterable[Any]:
    return items


def density_form(r_version: str) -> str:
    return "r4.4" if tuple(map(int, r_version.split(".")[:2])) >= (4, 4) else "r4.3"


def _why_nothing(rows: list[dict[str, Any]], session: RSession) -> str:
    tried = [row for row in rows if row["detail"] != UNDEFINED]
    reasons = " ".join(f"{row['quantity']}: {row['detail']}" for row in tried[:5])
    reasons = reasons or "The R sources define none of the chapter's functions."
    defined = ", ".join(session.functions) or "no functions"
    return f"{reasons} They define {defined}. Set a call against Python with pairs (--pair)."


def _spambase_scores() -> pd.DataFrame:
    spam = load_spambase()
    outcomes, features = spam.pop("spam"), np.log1p(spam)
    model = LogisticRegression(solver="newton-cholesky").fit(features[::2], outcomes[::2])
    scores = model.predict_proba(features[1::2])[:, 1]
    return pd.DataFrame({"spam": outcomes[1::2], "logistic": scores})


def _second_opinion(obs: Floats, scores: Floats, session: RSession) -> tuple[Check, Outcome]:
    def predict() -> Floats:
        with collect_cautions():
            return make_calibrator("beta_chapter").fit(scores, obs).predict(scores)

    check = Check("beta (PyPI's betacal)", "", {"at": scores}, predict, np.nan)
    try:
        ours, reply = predict(), session.ask("second_opinion", obs, scores, scores)
    except (InputError, WorkerLostError) as error:
        return check, Outcome("skipped", str(error))
    if "error" in reply:
        return check, Outcome("skipped", reply["error"][0])
    outcome = judge({"": ours}, reply["values"], check)
    return check, replace(outcome, status="opinion", detail=OPINION)
