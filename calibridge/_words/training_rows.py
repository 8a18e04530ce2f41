"""That a model seems to be judged on its own training rows, in words."""

from calibridge._findings.findings import Findings
from calibridge._findings.training_rows import ANALYSIS
from calibridge._words.phrases import model_name
from calibridge._words.topic import Topic


def training_sentences(result: Findings, score: str) -> list[str]:
    which = "in every class is" if result.settings.classes else "and the slope are"
    return [
        f"Observed/expected {which} nearer to 1 than chance allows, so these are probably the "
        "training rows, on which any model looks calibrated. Judge it on rows that it has not seen."
    ] * (score in result.settings.fitted_here)


TOPIC = Topic(
    analysis=ANALYSIS,
    reasons={
        "training_rows": lambda _, own: f"{model_name(own[0].score)} seems fitted to these rows"
    },
)
