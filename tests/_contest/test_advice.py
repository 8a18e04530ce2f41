from dataclasses import replace

import pytest

from calibridge._contest.advice import cost_text
from calibridge._contest.evidence import Saving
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
