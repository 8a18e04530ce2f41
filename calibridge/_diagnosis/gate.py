"""Whether the models may be let through, and if not, why."""

from __future__ import annotations

from typing import TYPE_CHECKING

from calibridge._diagnosis.diagnosis_settings import ALL_ROWS
from calibridge._diagnosis.phrases import in_groups, model_name
from calibridge._rows.sampling import DEPENDENT_LOSS
from calibridge._tables.design_columns import of_score

if TYPE_CHECKING:
    from calibridge._diagnosis.diagnosis import Diagnosis


def objections(result: Diagnosis) -> list[str]:
    """There are none if the diagnosis has passed."""
    settings, found = result.settings, []
    if settings.margin is None:
        return ["there is no margin"]
    for score, tests in result.tests.groupby("score", sort=False):
        name, is_overall = model_name(str(score)), tests["group"] == ALL_ROWS
        if (verdict := tests["verdict"][is_overall].item()) != "equivalent":
            found.append(f"{name} is {verdict}")
        is_beyond = tests["gap_lower"] > of_score(settings.margin, str(score))
        if len(beyond := tests["group"][~is_overall & is_beyond]):
            found.append(f"{name} is beyond the margin {in_groups(settings.group, beyond)}")
    if settings.censoring == "independent" and result.follow_up is not None:
        is_biased = (result.follow_up["loss_p_value"] < DEPENDENT_LOSS).any()
        found += ["loss follows the scores, but was taken as independent"] * int(is_biased)
    if result.periods is not None:
        alarmed = result.periods["score"][result.periods["alarm"]].unique()
        found += [f"{model_name(score)} has raised an alarm of drift" for score in alarmed]
    return found


def check_sentences(result: Diagnosis) -> list[str]:
    if result.settings.margin is None:
        return []
    if reasons := objections(result):
        return [f"The check fails: {'; '.join(reasons)}."]
    verdicts = result.tests["verdict"][result.tests["group"] != ALL_ROWS]
    if verdicts.eq("equivalent").all() and not result.settings.groups_left_out:
        return ["The check is passed."]
    return [
        "The check is passed, on all rows together. No group is shown to be beyond the margin, "
        "but not all are shown to be within it."
    ]
