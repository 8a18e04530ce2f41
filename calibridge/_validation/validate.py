"""The cross-check from end to end."""

import hashlib
import os
import platform
from collections.abc import Hashable, Iterable
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from calibridge._calibrators.method_table import make_calibrator
from calibridge._cautions import collect_cautions, recorded_cautions, texts
from calibridge._errors import InputError
from calibridge._files import FilePath
from calibridge._numerics.arrays import Floats
from calibridge._parallel import Progress
from calibridge._rows import checks
from calibridge._tables.columns import select_columns
from calibridge._tables.loading import Table
from calibridge._tables.names import Names
from calibridge._tables.spambase import load_spambase
from calibridge._validation import catalogue
from calibridge._validation.judging import Outcome, judge, run_check
from calibridge._validation.session import RSession, WorkerLostError, reference_sources
from calibridge._validation.validation_result import ValidationResult, ValidationSettings


def validate(
    data: Table | None = None,
    *,
    outcome: str | None = None,
    score: Names = (),
    pos_label: Hashable | None = None,
    drop_missing: bool = False,
    r_source: FilePath | Iterable[FilePath] = (),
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
        Your own R files, sourced in order. Only the chapter functions that they define are
        compared. The default is the bundled reference, which covers more than the chapter.
    timeout : float
        Seconds allowed for each R call.
    progress
        As in `simulate`.

    Returns
    -------
    ValidationResult
        ``checks`` has each ``quantity``'s ``status``, ``tolerance`` and largest ``gap``, the
        ``worst`` input with its ``python`` and ``r`` values, and any ``detail``. Also ``passed``,
        ``counts`` by status, ``settings`` with versions and hashes, and ``to_json()``.

    Examples
    --------
    >>> rows = cb.chapter.sim_data(seed=1, alpha=3)
    >>> cb.validate(rows, outcome="d", score="p_u").passed
    True
    """
    timeout = checks.as_positive(timeout, "timeout", below=1e6)
    given = [r_source] if isinstance(r_source, str | os.PathLike) else list(r_source)
    sources = [Path(path) for path in given]
    if absent := [str(path) for path in sources if not path.is_file()]:
        raise InputError(f"There is no R source file {absent[0]}.")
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
    with RSession(sources or reference_sources(), timeout) as session:
        density = density_form(session.versions["R"])
        planned = [("", check) for check in catalogue.generator_checks()]
        for name, values in columns.scores.items():
            planned += [(name, check) for check in catalogue.chapter_checks(obs, values, density)]
            if not sources:
                planned += [(name, check) for check in catalogue.further_checks(obs, values)]
        rows = [
            _row(name, check, run_check(check, session))
            for name, check in (progress(planned, desc="Checks") if progress else planned)
        ]
        if not sources:
            rows += [_row(n, *_second_opinion(obs, s, session)) for n, s in columns.scores.items()]
    libraries = {name: version(name) for name in ("calibridge", "numpy", "scipy")}
    settings = ValidationSettings(
        outcome=outcome,
        score=tuple(scores),
        rows=len(obs),
        data_sha256=_sha256(np.array([obs, *columns.scores.values()], dtype="<f8").tobytes()),
        r_source={str(path): _sha256(path.read_bytes()) for path in sources},
        density=density,
        timeout=timeout,
        versions={"Python": platform.python_version()} | libraries | session.versions,
    )
    result = ValidationResult(settings, texts(notes), pd.DataFrame(rows))
    if not result.counts["pass"] + result.counts["mismatch"]:
        raise InputError(f"Nothing was compared. {_why_nothing(result.checks, session)}")
    return result


def density_form(r_version: str) -> str:
    return "r4.4" if tuple(map(int, r_version.split(".")[:2])) >= (4, 4) else "r4.3"


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _row(score: str, check: catalogue.Check, outcome: Outcome) -> dict[str, object]:
    found = asdict(outcome)
    first = {"score": score, "quantity": check.quantity, "gap": found.pop("gap")}
    return first | {"tolerance": check.tolerance} | found


def _why_nothing(rows: pd.DataFrame, session: RSession) -> str:
    tried = rows[rows["quantity"].str.partition(" ")[0].isin(session.functions)]
    if tried.empty:
        return "The R sources define none of the chapter's functions, such as brier_score."
    return " ".join(f"{row.quantity}: {row.status}. {row.detail}" for row in tried[:5].itertuples())


def _spambase_scores() -> pd.DataFrame:
    spam = load_spambase()
    outcomes, features = spam.pop("spam"), np.log1p(spam)
    model = LogisticRegression(solver="newton-cholesky").fit(features[::2], outcomes[::2])
    return pd.DataFrame(
        {"spam": outcomes[1::2], "logistic": model.predict_proba(features[1::2])[:, 1]}
    )


def _second_opinion(
    obs: Floats, scores: Floats, session: RSession
) -> tuple[catalogue.Check, Outcome]:
    def predict() -> Floats:
        with collect_cautions():
            return make_calibrator("beta_chapter").fit(scores, obs).predict(scores)

    check = catalogue.Check("beta (PyPI's betacal)", "", {"at": scores}, predict, np.nan)
    try:
        ours, reply = predict(), session.ask("second_opinion", obs, scores, scores)
    except (InputError, WorkerLostError) as error:
        return check, Outcome("skipped", str(error))
    if "error" in reply:
        return check, Outcome("skipped", reply["error"][0])
    outcome = judge({"": ours}, reply["values"], check)
    return check, replace(
        outcome, status="opinion", detail="It stops early, so it decides nothing."
    )
