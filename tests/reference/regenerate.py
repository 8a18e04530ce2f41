"""Ask R again for the stored answers: python -m tests.reference.regenerate"""

import json
import subprocess

from calibridge._validation import catalogue
from calibridge._validation.judging import SEED, as_r_arguments
from calibridge._validation.session import RSession, reference_sources
from tests.generated import generate
from tests.reference import FOLDER

SEEDS = (27, 29, 31)
SMALL_TABLES = """
small <- data.frame(
  id = c("00007", "00008", "00009"), truth = factor(c("yes", "no", "yes"), c("yes", "no")),
  p = c(0.125, 0.5, 0.75), count = c(1L, NA, 3L), flag = c(TRUE, FALSE, NA),
  day = as.Date(c("2024-01-31", NA, "2024-03-01"))
)
saveRDS(structure(small, class = c("tbl_df", "tbl", "data.frame")), "small.rds")
other <- data.frame(p = 1:2, row.names = c("a", "b"))
save(small, other, file = "small.rda", compress = "xz")
"""


def checks_of(obs, scores):
    return [*catalogue.chapter_checks(obs, scores, "r4.4"), *catalogue.further_checks(obs, scores)]


def main():
    def answer(check):
        reply = session.ask(
            "call_function", check.r_function, as_r_arguments(check.arguments), SEED
        )
        return {name: values.tolist() for name, values in reply["values"].items()}

    with RSession(reference_sources(), timeout=60) as session:
        cases = []
        for seed in SEEDS:
            _, obs, scores = generate(seed, rows=90)
            answers = {check.quantity: answer(check) for check in checks_of(obs, scores)}
            cases.append({"obs": obs.tolist(), "scores": scores.tolist(), "answers": answers})
        generator = {
            check.quantity: {name: values[::100] for name, values in answer(check).items()}
            for check in catalogue.generator_checks()
        }
    stored = {"versions": session.versions, "cases": cases, "every_100th_row": generator}
    (FOLDER / "r_answers.json").write_text(json.dumps(stored) + "\n")
    subprocess.run(["Rscript", "-e", SMALL_TABLES], cwd=FOLDER, check=True)


if __name__ == "__main__":
    main()
