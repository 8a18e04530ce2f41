"""The options that say how a table's rows were sampled and followed up."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeAlias

from calibridge._errors import InputError
from calibridge._rows import checks
from calibridge._rows.sampling_options import as_horizon, checked_timing, unit_of
from calibridge._tables.names import Names, find_name
from calibridge._tables.where import Where, as_where, where_texts

#: False says that the rows are independent, whatever they look like.
Clusters: TypeAlias = Names | Literal[False] | None


@dataclass(frozen=True)
class DesignColumns:
    weight: str | None = None
    sampling_weight: str | None = None
    cluster: tuple[str, ...] = ()
    follow_up: str | None = None
    #: By score, if they differ.
    horizon: float | dict[str, float] | None = None
    trials: str | None = None
    competing: tuple[Hashable, ...] = ()
    censoring: str | None = None
    #: "days", if the times are durations.
    time_unit: str | None = None
    #: The columns, beside any group, within which the table showed that censoring is estimated.
    censored_within: tuple[str, ...] = field(default=(), kw_only=True)
    strata: str | None = None
    imputation: str | None = None
    #: Whether the rows are to be taken as independent, whatever they look like.
    independent: bool = False
    where: Where = ()
    #: A column of labels. The event is then that the outcome equals it.
    predicted: str | None = None

    @classmethod
    def checked(
        cls,
        *,
        weight: str | None = None,
        sampling_weight: str | None = None,
        cluster: Clusters = None,
        strata: str | None = None,
        imputation: str | None = None,
        follow_up: str | None = None,
        horizon: float | Mapping[str, float] | None = None,
        trials: str | None = None,
        competing: Hashable | Iterable[Hashable] | None = None,
        censoring: str = "auto",
        where: Mapping[str, Any] | None = None,
        predicted: str | None = None,
        pos_label: Hashable | None = None,
        scores: Iterable[str] = (),
        **further: Any,
    ) -> Self:
        """`further` holds the fields of a subclass, which are already checked."""
        others = {"follow_up": follow_up, "pos_label (--positive)": pos_label}
        for name, given in (others | {"imputation": imputation}).items():
            if trials is not None and given is not None:
                raise InputError(f"trials and {name} cannot be combined: the outcome is a count.")
        for name, given in (others | {"trials": trials}).items():
            if predicted is not None and given is not None:
                raise InputError(
                    f"predicted and {name} cannot be combined: the event is a right prediction."
                )
        further |= {"strata": strata, "imputation": imputation, "independent": cluster is False}
        further |= {"where": as_where(where), "predicted": predicted}
        names = () if cluster is None or cluster is False else cluster
        clusters = checks.as_names(names, "cluster", may_be_empty=True)
        timing = checked_timing(follow_up, horizon, competing, censoring, "auto")
        horizons = None if horizon is None else _as_horizons(horizon, list(scores))
        times = horizon.values() if isinstance(horizon, Mapping) else [horizon]
        columns = weight, sampling_weight, tuple(clusters), follow_up
        return cls(*columns, horizons, trials, *timing, unit_of(*times), **further)

    @property
    def labels(self) -> tuple[str | None, ...]:
        return *self.cluster, self.strata, self.imputation, self.predicted

    @property
    def needs_ids(self) -> bool:
        """To look for repeated rows, or to match those of imputed copies."""
        is_checked = not self.independent and self.trials is None
        return not self.cluster and (is_checked or self.imputation is not None)

    @property
    def may_stratify(self) -> bool:
        """Whether censoring may be estimated within columns other than the group."""
        return self.censoring in ("auto", "score")

    def by_horizon(self, scores: Iterable[str]) -> dict[float | None, tuple[str, ...]]:
        """Only scores for the same time are rivals."""
        found: dict[float | None, tuple[str, ...]] = {}
        for score in scores:
            horizon = of_score(self.horizon, score)
            found[horizon] = (*found.get(horizon, ()), score)
        return found

    def to_record(self) -> dict[str, Any]:
        """The options that were given, with names and labels as text."""
        return {
            role: given if role == "horizon" else _as_text(given)
            for role, given in (vars(self) | {"where": tuple(where_texts(self.where))}).items()
            if given not in (None, ()) and role != "independent"
        }


def of_score(setting: Any, score: str) -> Any:
    """From a setting that holds one value for all scores, or one for each."""
    return setting[score] if isinstance(setting, dict) else setting


def _as_text(given: Any) -> str | list[str]:
    return list(map(str, given)) if isinstance(given, tuple) else str(given)


def _as_horizons(given: float | Mapping[str, float], scores: list[str]) -> float | dict[str, float]:
    if not isinstance(given, Mapping):
        if isinstance(given, list | tuple):
            raise InputError("Several horizons go by score, as in {'risk3': 3, 'risk5': 5}.")
        return as_horizon(given)
    try:
        named = [scores[find_name(name, scores, "score")] for name in given]
    except InputError as error:
        raise InputError(f"horizon (--horizon): {error}") from None
    if wrong := [score for score in scores if named.count(score) != 1]:
        raise InputError(f"horizon (--horizon) must give one time for the score {wrong[0]!r}.")
    times = dict(zip(named, given.values(), strict=True))
    found = {score: as_horizon(times[score], f"The horizon of {score!r}") for score in scores}
    return found if len(set(found.values())) > 1 else found[scores[0]]
