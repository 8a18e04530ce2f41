"""How much the groups differ, in words."""

from calibridge._findings.findings import Findings
from calibridge._findings.groups import POOLED, estimates
from calibridge._inference.paired import ALPHA
from calibridge._report.document import Grid, Section, intervals, p_text
from calibridge._words.phrases import p_phrase


def spread_sentences(result: Findings, score: str) -> list[str]:
    """The level is the lead question. The slope must pass a test that allows for all four."""
    table, words = result.heterogeneity, []
    for row in table[(table["score"] == score) & table["prediction_lower"].notna()].itertuples():
        span = f"in a new one, expect {row.prediction_lower:z.2f} to {row.prediction_upper:z.2f}"
        p_value = p_phrase(row.p_value)
        if row.metric == "calibration_slope" and row.p_value < ALPHA / len(POOLED):
            words.append(f"The groups differ in slope ({p_value}); {span}.")
        elif row.metric == "observed_expected" and row.p_value < ALPHA:
            words.append(f"The groups differ in observed/expected ({p_value}); {span}.")
        elif row.metric == "observed_expected":
            # With so little spread seen, the span would flatter.
            words.append(f"Their levels are not shown to vary ({p_value}), nor to be alike.")
    return words


def heterogeneity_sections(result: Findings) -> list[Section]:
    if (table := result.heterogeneity.dropna(subset="prediction_lower")).empty:
        return []
    counts = {key: len(values) for key, (values, _) in estimates(result).items()}
    columns = {
        "groups": [counts[key] for key in zip(table["score"], table["metric"], strict=True)],
        "mean": table["value"],
        "95% interval": intervals(table),
        "in a new group": intervals(table, "prediction_"),
        "p": table["p_value"].map(p_text),
    }
    note = (
        "A random-effects analysis of the groups that have an estimate. 'In a new group' is a 95% "
        "prediction interval, and a small p shows that the groups differ. Where p is large or the "
        "groups are few, that interval can be much too narrow. With ten or so events in each "
        "group, the mean of observed_expected runs high."
    )
    grid = Grid.of(table[["score", "metric"]].assign(**columns), ["metric"])
    return [Section(f"Spread by {result.settings.group}", [grid, note])]
