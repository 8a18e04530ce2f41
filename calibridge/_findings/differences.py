"""Which model is shown to be the best."""

from scipy.special import ndtri

from calibridge._findings.findings import Findings, overall
from calibridge._inference.paired import ALPHA


def best_models(found: Findings) -> dict[str, list[str]]:
    """At each horizon, the model of least Brier score, and those that it is shown to beat.

    Each paired interval is widened to Bonferroni's level for the number of pairs.
    """
    beaten = {}
    for rivals in found.settings.by_horizon(found.settings.score).values():
        pairs, scores = (
            table[(table["metric"] == "brier") & table["score"].isin(rivals)]
            for table in (overall(found.differences), overall(found.metrics))
        )
        if pairs["lower"].isna().all():
            continue
        best = scores["score"].iloc[scores["value"].argmin()]
        widening = ndtri(ALPHA / 2 / len(pairs)) / ndtri(ALPHA / 2)
        shown = pairs[pairs["value"].abs() > (pairs["upper"] - pairs["lower"]) / 2 * widening]
        beaten[best] = [
            *shown["less"][shown["score"] == best],
            *shown["score"][shown["less"] == best],
        ]
    return beaten
