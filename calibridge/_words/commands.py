"""The command that would mend what a diagnosis has found."""

import shlex
from typing import Any

from calibridge._findings.findings import Findings, of_model
from calibridge._inference.paired import ALPHA
from calibridge._tables.design_columns import of_score
from calibridge._tables.where import where_texts


def flagged_features(result: Findings, score: str) -> tuple[str, ...]:
    if result.features is None:
        return ()
    rows = of_model(result.features, score)
    return tuple(rows["feature"][rows["holm_p"] < ALPHA])


def fit_command(result: Findings, score: str, options: dict[str, Any]) -> str:
    """For the same rows, design and costs, and for a POSIX shell."""
    settings = result.settings
    costs = {} if settings._costs is None else settings._costs.amounts
    given: dict[str, Any] = {
        "outcome": settings.outcome,
        "positive": settings.pos_label,
        "score": score,
        **{role: cost for role, cost in costs.items() if cost or role in ("cost_fp", "cost_fn")},
        **options,
        "feature": (*options.get("feature", ()), *flagged_features(result, score)),
        **{
            name: getattr(settings, name)
            for name in ("predicted", "trials", "weight", "sampling_weight")
        },
        **{name: getattr(settings, name) for name in ("cluster", "strata", "imputation")},
        **{name: getattr(settings, name) for name in ("follow_up", "competing")},
        "horizon": of_score(settings.horizon, score),
        "censoring": None if settings.censoring == "auto" else settings.censoring,
        "where": tuple(where_texts(settings.where)),
        **dict(settings.reading),
    }
    words = ["calibridge", "fit", "FILE"]
    for name, values in given.items():
        for value in values if isinstance(values, tuple) else [values] * (values is not None):
            text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
            words += [f"--{name.replace('_', '-')}", text]
    # A rule with features or costs by row needs single rows.
    streams = settings.stream and not (
        given["feature"] or (settings._costs and settings._costs.varying)
    )
    words += ["--drop-missing"] * settings.drop_missing + ["--stream"] * streams
    words += ["--independent"] * settings.independent
    return shlex.join([*words, "--out", "rule.json"])
