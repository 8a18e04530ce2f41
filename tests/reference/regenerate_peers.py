"""Ask other authors' R packages again: python -m tests.reference.regenerate_peers"""

import json

from calibridge._validation import peers
from calibridge._validation.judging import SEED
from calibridge._validation.session import RSession, reference_sources
from tests.generated import generate
from tests.reference import FOLDER

#: One score set of each shape.
SEEDS = range(27, 36)


def main():
    def answers(checks):
        replies = {
            check.quantity: session.ask("call_function", check.r_function, check.arguments, SEED)
            for check in checks
        }
        return {
            quantity: {name: values.item() for name, values in reply["values"].items()}
            for quantity, reply in replies.items()
        }

    with RSession(reference_sources(), timeout=120) as session:
        cases = []
        for seed in SEEDS:
            shape, obs, scores = generate(seed, rows=90)
            data = {"shape": shape, "obs": obs.tolist(), "scores": scores.tolist()}
            cases.append(data | {"answers": answers(peers.score_checks(obs, scores))})
        stored = {"versions": session.versions, "cohort": answers(peers.design_checks())}
    (FOLDER / "peer_answers.json").write_text(json.dumps(stored | {"cases": cases}) + "\n")


if __name__ == "__main__":
    main()
