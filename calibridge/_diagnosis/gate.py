"""Whether the models may be let through, and if not, why."""

from __future__ import annotations

from typing import TYPE_CHECKING

from calibridge._diagnosis.diagnosis_settings import ALL_ROWS
from calibridge._diagnosis.phrases import in_groups, model_name, percent
from calibridge._inference.paired import ALPHA
from calibridge._report.document import listing
from calibridge._rows.sampling import DEPENDENT_CENSORING
from calibridge._tables.design_columns import of_score

if TYPE_CHECKING:
    from calibridge._diagnosis.diagnosis import Diagnosis

_MOST_NAMED, _MOST_REASONS = 3, 6


def objections(result: Diagnosis) -> list[str]:
    """There are none if the diagnosis has passed."""
    result = result._of_parts
    settings, found = result.settings, []
    if settings.margin is None:
        return ["there is no margin"]
    for score, tests in result.tests.groupby("score", sort=False):
        name, is_overall = model_name(str(score)), tests["group"] == ALL_ROWS
        if (verdict := tests["verdict"][is_overall].item()) != "equivalent":
            found.append(f"{name} is {verdict}")
        is_beyond = tests["gap_lower"] > (margin := of_score(settings.margin, str(score)))
        if len(beyond := tests["group"][~is_overall & is_beyond]):
            found.append(f"{name} is beyond the margin {in_groups(settings.group, beyond)}")
        if (rows := result.features) is not None:
            # A model that is off on all rows is off in most segments, which says nothing new.
            is_news = (rows["holm_p"] < ALPHA) | (verdict == "equivalent")
            rows = rows[(rows["score"] == score) & (rows["gap_lower"] > margin) & is_news]
            segments = [
                f"with {row.gap_segment} (off by at least {percent(row.gap_lower)} points)"
                for row in rows.nlargest(_MOST_NAMED, "gap_lower").itertuples()
            ]
            segments += ["elsewhere"] * (len(rows) > _MOST_NAMED)
            found += [f"{name} is beyond the margin {listing(segments)}"] if segments else []
    if settings.censoring == "independent" and result.follow_up is not None:
        is_biased = (result.follow_up["loss_p_value"] < DEPENDENT_CENSORING).any()
        found += ["loss follows the scores, but was taken as independent"] * int(is_biased)
    if result.periods is not None:
        alarmed = result.periods["score"][result.periods["alarm"]].unique()
        found += [f"{model_name(score)} has raised an alarm of drift" for score in alarmed]
    return found


def check_sentences(result: Diagnosis) -> list[str]:
    result = result._of_parts
    if result.settings.margin is None:
        return []
    if reasons := objections(result):
        if len(reasons) > _MOST_REASONS + 1:
            reasons[_MOST_REASONS:] = [f"and {len(reasons) - _MOST_REASONS:,} more reasons"]
        return [f"The check fails: {'; '.join(reasons)}."]
    verdicts = result.tests["verdict"][result.tests["group"] != ALL_ROWS]
    unproven = ["group"] * bool(verdicts.ne("equivalent").any() or result.settings.groups_left_out)
    unproven += ["segment of a feature"] * bool(result.settings.feature)
    if not unproven:
        return ["The check is passed."]
    return [
        f"The check is passed, on all rows together. No {' or '.join(unproven)} is shown to be "
        "beyond the margin, but not all are shown to be within it."
    ]
