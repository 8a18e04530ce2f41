"""R alone finds the same part for a label as Python does."""

import json

import pytest

from tests.label_cases import DIFFERENT, OLDER, SAME, numbered_rule
from tests.live_r.test_r_package import PACKAGE, r

pytestmark = pytest.mark.r
CHECK = """
for (path in Sys.glob(file.path(Sys.getenv("PACKAGE"), "R", "*.R"))) source(path)
for (case in jsonlite::read_json("cases.json", simplifyVector = TRUE, simplifyDataFrame = FALSE)) {
  rule <- load_rule(case$file)
  found <- predict.calibridge_rule(rule, rep(0.5, length(case$labels)), group = case$labels)
  if (any(round(100 * found) != case$parts)) stop(case$file, ": ", toString(found))
}
"""


def test_r_matches_labels(tmp_path):
    texts = [(i, str(f)) for i, forms in enumerate(SAME.values(), 1) for f in forms]
    texts = [(i, text) for i, text in texts if "day" not in text and "seconds" not in text]
    cases = [
        (list(SAME), [text for _, text in texts], [i for i, _ in texts]),
        (DIFFERENT, DIFFERENT, list(range(1, len(DIFFERENT) + 1))),
        *((["other", stored], [stored, label], [2, 2]) for stored, label in OLDER),
    ]
    records = []
    for i, (stored, labels, parts) in enumerate(cases):
        numbered_rule(tmp_path / f"{i}.json", stored)
        records.append({"file": f"{i}.json", "labels": labels, "parts": parts})
    (tmp_path / "cases.json").write_text(json.dumps(records))
    r(tmp_path, "Rscript", "-e", CHECK, PACKAGE=str(PACKAGE))
