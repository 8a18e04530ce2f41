from dataclasses import replace

import pytest

from calibridge._findings.contest.record import Saving
from calibridge._words.contest.advice import cost_text
from tests.helpers.contests import run, words


@pytest.mark.parametrize(
    ("verdict", "words"),
    [("lower", "is cheaper than"), ("higher", "is dearer than"), ("equivalent", "costs the same")],
)
def test_the_studys_question_in_words(contest, verdict, words):
    result = replace(contest, contrasts=contest.contrasts.assign(verdict=verdict))
    assert f"(empirical_raw) {words}" in str(result)


def test_useless_scores_are_called_so(table):
    result = run(table.assign(flat=0.5), score="flat", cost_ratio=0.02)
    text, chosen = " ".join(str(result).split()), result.recommendation
    assert (chosen.blind_rule, chosen.saving_on_blind.mean) == ("always", pytest.approx(0))
    assert "ignoring the scores" in text
    assert "Does fitting pay? No." in text


@pytest.mark.parametrize(
    ("saving", "others", "answer"),
    [
        ((2, 1, 3), {}, "Yes. shrinkage_tstar costs 2.0000 (1.0000 to 3.0000) less"),
        ((2, 1, 3), {"tuning_is_as_good": True}, "Yes, but by little"),
        ((1, -1, 3), {}, "That is not shown."),
        ((-2, -3, -1), {}, "No. Tuning looks cheaper, but not once the search"),
        ((-2, -3, -1), {"shown_cheaper": ("empirical_raw",)}, "No, tuning is cheaper."),
    ],
)
def test_the_tuning_question_in_words(contest, saving, others, answer):
    fields = {"saving_on_tuning": Saving(*saving), "tuning_is_as_good": False} | others
    result = replace(contest, recommendation=replace(contest.recommendation, **fields))
    assert f"tuning the cut-off? {answer}" in words(result)


def test_small_costs_keep_their_digits():
    assert [cost_text(cost, 0.0012) for cost in (0.001234, 0.001241)] == ["0.001234", "0.001241"]


@pytest.mark.parametrize(
    ("most", "others", "answer"),
    [
        (3, {"surely_pays_from": 100}, "Yes, from 100 held-out rows, the fewest tried. With"),
        (3, {"surely_pays_from": 1000, "raw_is_as_good": True}, "Yes, from 1,000 held-out rows, b"),
        (3, {"raw_is_as_good": True}, "Not by enough to matter: raw scores at t* are shown"),
        (3, {}, "That is not shown. With"),
        (-1, {}, "That is not shown. Using raw scores at t* looks cheaper, but not once"),
        (-1, {"shown_cheaper": ("raw_tstar",)}, "No. With"),
        (0, {"unfitted_rule": "never"}, "No. With"),
    ],
)
def test_the_fitting_question_in_words(contest, most, others, answer):
    fields = {"saving_by_fitting": Saving(most - 1, most - 4, most), "unfitted_rule": "raw_tstar"}
    fields |= {"surely_pays_from": None, "raw_is_as_good": False, "shown_cheaper": ()} | others
    result = replace(contest, recommendation=replace(contest.recommendation, **fields))
    assert f"Does fitting pay? {answer}" in words(result)
