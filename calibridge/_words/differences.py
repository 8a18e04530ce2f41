"""The differences between models."""

from calibridge._findings.differences import best_models
from calibridge._findings.findings import Findings, of_model, overall
from calibridge._report.document import Grid, Section, intervals
from calibridge._words.groups import estimates_by_group
from calibridge._words.metrics import leading_and_other, leading_metrics
from calibridge._words.phrases import model_name, some_of
from calibridge._words.topic import Topic

_MOST_PAIRS = 6


def _sections(result: Findings, on_page: bool) -> list[Section]:
    settings, sections = result.settings, []
    if not settings.n_resamples:
        return _of_auc(result)
    for (first, second), rows in result.differences.groupby(["score", "less"], sort=False):
        title = f"{first} minus {second}"
        leading, other = leading_and_other(result, overall(rows))
        for part, suffix in [(leading, ""), (other, ": other metrics")]:
            if len(part) and (on_page or not suffix):
                table = part[["metric", "value"]].assign(**{"95% paired interval": intervals(part)})
                folded = bool(suffix) or len(settings.score) > 2
                sections.append(Section(title + suffix, [Grid.of(table)], folded))
        if settings.group is not None:
            shown = rows if on_page else rows[rows["metric"].isin(leading_metrics(result))]
            grids = estimates_by_group(result, shown, narrow=not on_page)
            sections.append(Section(f"{title}, by {settings.group}", grids, folded=True))
    return sections


def _of_auc(result: Findings) -> list[Section]:
    """Of many models, only those from the first."""
    rows = overall(result.differences).query("metric == 'auc'")
    if not len(rows := rows if len(rows) <= _MOST_PAIRS else of_model(rows, rows["score"].iloc[0])):
        return []
    table = rows.assign(models=rows["score"] + " minus " + rows["less"])[["models", "value"]]
    table = table.assign(**{"95% paired interval": intervals(rows)})
    return [Section("Difference in AUC", [Grid.of(table)])]


def better_sentences(result: Findings) -> dict[str, str]:
    """By the best model of each horizon."""
    return {
        best: f"By the Brier score, {model_name(best)} is better than "
        f"{some_of(map(model_name, beaten), 'models')}."
        if beaten
        else "Its Brier score is the lowest, but not clearly so."
        for best, beaten in best_models(result).items()
    }


TOPIC = Topic(sections=_sections)
