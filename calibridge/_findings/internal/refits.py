"""A user's model, fitted again to bootstrap samples, to folds, or to all centres but one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import issparse

from calibridge._calibrators.folds import fit_fold, seeded, weight_argument
from calibridge._cautions import caution
from calibridge._errors import InputError, failure_text
from calibridge._numerics.arrays import Counts, Floats, Indices
from calibridge._parallel import Progress, gather
from calibridge._rows import checks
from calibridge._rows.design import Design
from calibridge._rows.ordering import numbered_by_content
from calibridge._rows.rows import Rows
from calibridge._rows.splits import deal_rows

FOLDS = 10


@dataclass(frozen=True)
class Learner:
    model: Any
    features: Any
    #: As the user spells them, which a model's options may name; and as 0 and 1.
    labels: NDArray[Any]
    outcomes: Counts
    design: Design
    seed: int

    @cached_property
    def units(self) -> Indices:
        """Each row's cluster, or itself, numbered by what it holds. The model gets the rows in the
        user's order, which its own folds may rest on.
        """
        codes = self.design.cluster_codes
        units = np.arange(len(self.outcomes)) if codes is None else codes
        return numbered_by_content(units, self.outcomes, None, None, _columns(self.features))

    @property
    def is_linear(self) -> bool:
        """A sample holds 63% of the rows. So a learner that memorises them, as trees and neighbours
        do, shows the bootstrap as little as 37% of its optimism.
        """
        kinds = type(weight_argument(self.model)[1]).__mro__
        return any(kind.__module__.startswith("sklearn.linear_model") for kind in kinds)

    def rows(self, risks: Floats) -> Rows:
        return Rows(risks.astype(float), self.outcomes, self.design)

    def risks(self, train: Indices, test: Indices, number: int = 0) -> Floats:
        """Of the test rows. A model with no seed of its own gets another for each `number`."""
        if not np.ptp(self.outcomes[train]):
            raise InputError("Its rows have only one outcome.")

        def respond(fitted: Any, features: Any) -> dict[str, Floats]:
            column = list(fitted.classes_).index(self.labels[self.outcomes.argmax()])
            return {"risks": np.asarray(fitted.predict_proba(features))[:, column]}

        model, split = seeded(self.model, (self.seed + number) % 2**32), (train, test)
        fold = fit_fold(model, self.features, self.labels, split, {}, respond=respond, keep=False)
        return checks.as_scores(fold.responses["risks"], "predict_proba")

    def own_risks(self) -> Floats:
        everyone = np.arange(len(self.outcomes))
        if isinstance(risks := _tried(self.risks, everyone, everyone), str):
            raise InputError(f"The model could not be fitted to all the rows. {risks}")
        return risks

    def sample(self, number: int) -> Indices:
        """The rows of that bootstrap sample, which is of whole clusters. They are in order, so that
        a model's own unshuffled folds keep the copies of a row together.
        """
        units = self.units.max() + 1
        drawn = np.random.default_rng([self.seed, 1, number]).integers(units, size=units)
        times = np.bincount(drawn, minlength=units)
        return np.arange(len(self.outcomes)).repeat(times[self.units])

    def folds(self, repeat: int) -> Indices:
        generator = np.random.default_rng([self.seed, 2, repeat])
        return deal_rows(Design(clusters=self.units), self.outcomes, generator, FOLDS)


@dataclass(frozen=True)
class Refits:
    learner: Learner
    n_jobs: int | None
    progress: Progress | None

    def bootstrapped(self, count: int) -> dict[int, Floats]:
        """By the sample's number, the risks of all rows."""
        tasks = {f"{number:,}": (self.learner, number) for number in range(1, count + 1)}
        found = self._run(_on_sample, tasks, "bootstrap sample")
        return {tasks[name][1]: risks for name, risks in found.items()}

    def cross_validated(self, repeats: int) -> Floats:
        """By repeat and row."""
        splits = [self.learner.folds(repeat) for repeat in range(repeats)]
        names = [[f"{fold + 1} of repeat {r + 1}" for fold in range(FOLDS)] for r in range(repeats)]
        return self.held_out(splits, names, "fold")

    def held_out(self, splits: list[Indices], names: list[list[str]], noun: str) -> Floats:
        """By split and row, the risk from a fit without that row's part; NaN if that fit failed."""
        places = {
            own[part]: (split, part)
            for split, own in enumerate(names)
            for part in np.unique(splits[split])
        }
        tasks = {name: (self.learner, splits[i], part) for name, (i, part) in places.items()}
        risks = np.full((len(splits), len(splits[0])), np.nan)
        for name, own in self._run(_without_part, tasks, noun).items():
            split, part = places[name]
            risks[split, splits[split] == part] = own
        return risks

    def _run(self, fit: Any, tasks: dict[str, tuple[Any, ...]], noun: str) -> dict[str, Floats]:
        calls, label = [(fit, *task) for task in tasks.values()], f"{noun.capitalize()}s"
        done = gather(_tried, calls, n_jobs=self.n_jobs, progress=self.progress, label=label)
        found = dict(zip(tasks, done, strict=True))
        if failed := [name for name, result in found.items() if isinstance(result, str)]:
            named = ", ".join(failed[:5]) + f" and {len(failed) - 5:,} more" * (len(failed) > 5)
            said = (
                f"The refit failed for {noun}{'s' * (len(failed) > 1)} {named}, of {len(tasks):,}"
            )
            if 2 * len(failed) >= len(tasks):
                raise InputError(f"{said}. {found[failed[0]]}")
            caution("fit_failed", f"{said}. The results rest on the others. {found[failed[0]]}")
        return {name: result for name, result in found.items() if not isinstance(result, str)}


def _columns(features: Any) -> Iterator[Any]:
    if issparse(features):
        yield features @ np.cos(np.arange(features.shape[1]))
    else:
        flat = features.reshape(len(features), -1) if isinstance(features, np.ndarray) else features
        yield from (column for _, column in pd.DataFrame(flat).items())


def _tried(fit: Any, *task: Any) -> Floats | str:
    try:
        return fit(*task)
    except Exception as error:  # a user's estimator may raise anything
        return failure_text(error)


def _on_sample(learner: Learner, number: int) -> Floats:
    return learner.risks(learner.sample(number), np.arange(len(learner.outcomes)), number)


def _without_part(learner: Learner, parts: Indices, part: int) -> Floats:
    return learner.risks(np.flatnonzero(parts != part), np.flatnonzero(parts == part), int(part))
