"""What a diagnosis shows of one model's groups, in sentences."""

import pandas as pd

from calibridge._findings.findings import Findings, by_group, of_model
from calibridge._inference.paired import ALPHA
from calibridge._inference.pooled_metrics import POOLED
from calibridge._words.phrases import in_groups, model_name, p_phrase

#: The metrics whose spread is told, with their names and the levels of their tests.
_TOLD = {
    "observed_expected": ("observed/expected", ALPHA),
    "calibration_slope": ("slope", ALPHA / len(POOLED)),
}


def group_sentences(result: Findings, score: str) -> list[str]:
    settings, tests = result.settings, of_model(by_group(result.tests), score)
    by, is_tested = f"By {settings.group},", tests["holm_p"].notna()
    spread, tested = _spread_sentences(result, score), tests[is_tested]
    left_out = [label for label in settings.groups_left_out if not tests["group"].eq(label).any()]
    untested = [*tests["group"][~is_tested], *left_out]
    if tested.empty:
        why = "to test so many, set margin or n_resamples"
        if by_group(result.curves)["curve"].eq("smooth").any() or tests.empty:
            why = "none has enough data"
        return [f"{by} the {len(untested):,} groups were not tested; {why}.", *spread]
    if len(off := tested[tested["verdict"] == "miscalibrated"]):
        words = [f"{by} {model_name(score)} is miscalibrated {_where(result, off)}."]
        words += _levels(result, score, off)
    elif settings._has_margin:
        words = []
    else:
        words = [f"{by} no single group is flagged, which clears none."]
    if settings._has_margin:
        within = tested[tested["verdict"] == "equivalent"]
        where = _where(result, within) if len(within) else "in no group"
        where = "in every group" if len(within) == len(tested) and not untested else where
        whose = "Its" if words else f"{by} its"
        words.append(f"{whose} average gap is shown to be within your margin {where}.")
    if untested:
        words.append(f"For want of data, it was not tested {in_groups(settings.group, untested)}.")
    advice = "To recalibrate each group separately, fit with group (--group)."
    if len(settings.group_columns) > 1:
        advice = "To recalibrate by these columns, fit with each as a feature (--feature)."
    return [*words, *spread, *[advice] * bool(len(off))]


def _where(result: Findings, tests: pd.DataFrame) -> str:
    return in_groups(result.settings.group, tests.sort_values("p_value", kind="stable")["group"])


def _levels(result: Findings, score: str, off: pd.DataFrame) -> list[str]:
    table = result.metrics
    ratios = table[(table["score"] == score) & (table["metric"] == "observed_expected")]
    ways = [
        f"too {way} on average {_where(result, groups)}"
        for way, shown in [("low", ratios["lower"] > 1), ("high", ratios["upper"] < 1)]
        if len(groups := off[off["group"].isin(ratios["group"][shown])])
    ]
    return [f"Its scores are {', and '.join(ways)}."] if ways else []


def _spread_sentences(result: Findings, score: str) -> list[str]:
    """The level is the lead question. The slope must pass a test that allows for all four."""
    words, differ = [], False
    for row in of_model(result.heterogeneity, score).itertuples():
        if row.metric not in _TOLD:
            continue
        (name, level), p_value = _TOLD[row.metric], p_phrase(row.p_value)
        span = f"; in a new one, expect {row.prediction_lower:z.2f} to {row.prediction_upper:z.2f}"
        predicts = pd.notna(row.prediction_lower)
        if row.p_value < level:
            differ = True
            words.append(f"The groups differ in {name} ({p_value}){span * predicts}.")
        elif row.metric == "observed_expected" and predicts:
            words.append(f"Their levels are not shown to vary ({p_value}), nor to be alike.")
    # Intervals that take the groups as clusters already allow for their differing.
    if differ and not result.settings.groups_are_clusters:
        words.append("The intervals of all rows are for these groups only, not for new ones.")
    return words
