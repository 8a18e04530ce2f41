"""One entry in the list of topics reaches everything."""

import json
import pickle

import pandas as pd
import pytest

import calibridge as cb
from calibridge._diagnosis.topics import TOPICS, sure_tables
from calibridge._findings.analysis import Analysis
from calibridge._findings.findings import Objection
from calibridge._report.document import Section
from calibridge._words.topic import Topic
from tests.helpers.classes import NAMED, pets
from tests.helpers.contests import words

ROWS = cb.chapter.sim_data(seed=1).assign(
    site=lambda rows: rows.index % 2, year=lambda rows: 2020 + rows.index % 3, time=9
)
BINARY = {"outcome": "d", "score": "p", "metrics": "brier"}
UNSET = {"compare_calibrators": False, "feature": ()}
UNSET |= dict.fromkeys(["classes", "group", "date", "follow_up", "cost_fp"])


def highest(study, found):
    tops = [(score, sample.rows.scores.max()) for score, sample in study.overall.items()]
    return found._with(highest=pd.DataFrame(tops, columns=["score", "value"]))


@pytest.fixture
def new_topic():
    analysis = Analysis(
        tables=("highest",),
        is_asked=lambda asked: asked.n_bins == 7,
        measure=highest,
        objections=lambda found: [Objection("high", found.highest.score[0])],
    )
    TOPICS.append(
        Topic(
            analysis=analysis,
            reasons={"high": lambda result, objections: "it goes too high"},
            sentences=lambda result, score: [f"The highest of {score} is known."],
            sections=lambda result, on_page: [Section("Highest scores", ["See the table."])],
            methods=lambda result: ["We found the highest."],
            told_parts=lambda parts: ["(top label)"],
        )
    )
    yield
    TOPICS.pop()


@pytest.mark.usefixtures("new_topic")
@pytest.mark.parametrize(("rows", "named"), [(ROWS, BINARY), (pets(), NAMED)])
def test_a_new_topic_is_measured_judged_told_and_saved(rows, named, tmp_path):
    without = cb.diagnose(rows, **named, margin=0.2)
    assert (without.highest, without.passed, "ighest" in words(without)) == (None, True, False)
    found = pickle.loads(pickle.dumps(cb.diagnose(rows, **named, margin=0.2, n_bins=7)))
    assert found.highest.value[0] == rows[named["score"]].to_numpy().max()
    for said in ("The check fails: it goes too high.", "The highest of", "Highest scores"):
        assert said in words(found)
    cb.save_results(found, tmp_path)
    record = json.loads((tmp_path / "settings.json").read_text())
    assert (record["passed"], "highest.csv" in record["files"]) == (False, True)
    assert "We found the highest." in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "highest" in sure_tables(**UNSET, n_bins=7)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"group": "site", "date": "year", "feature": "x1"},
        {"follow_up": "time", "horizon": 9, "compare_calibrators": True},
        {"cost_fp": 1, "cost_fn": 2},
        NAMED,
    ],
)
def test_the_tables_are_known_from_the_options(options):
    found = cb.diagnose(pets() if options is NAMED else ROWS, **BINARY | options)
    assert sorted(found.frames()) == sorted(sure_tables(**UNSET | options))
