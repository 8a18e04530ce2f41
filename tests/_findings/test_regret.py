"""The gate on regret, and what it says."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from pytest import approx  # noqa: PT013
from scipy.special import expit, logit

import calibridge as cb
from benchmarks.designs import followed_up
from benchmarks.gate import training_rows
from tests.helpers.classes import NAMED, pets
from tests.helpers.contests import words

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
COSTS = {"cost_fp": 1, "cost_fn": 10}


def loans(rows=24_000, shift=lambda table: 0):
    draw = np.random.default_rng(3)
    table = pd.DataFrame({"p": expit(draw.normal(-2.7, 1.2, rows)), "month": np.arange(rows) % 12})
    table["site"] = draw.choice(["east", "north", "west"], rows, p=[0.5, 0.06, 0.44])
    table["day"] = [f"2024-{month + 1:02}-15" for month in table.month]
    table["amount"] = draw.lognormal(2, 0.7, rows)
    return table.assign(y=draw.random(rows) < expit(logit(table.p) + shift(table)))


def gate(table, **options):
    defaults = {"outcome": "y", "score": "p", "metrics": "brier", "max_regret": 0.05}
    return cb.diagnose(table, **defaults | COSTS | options)


def objected(found):
    return found.objections[["reason", "part"]].to_numpy().tolist()


def test_a_right_model_passes_and_too_few_rows_do_not():
    found, few = gate(loans()), gate(loans(400))
    assert (found.passed, few.passed, objected(few)) == (True, False, [["regret", "(all)"]])
    assert "The check is passed." in words(found)
    assert "No other cut-off is shown to be cheaper." in words(found)
    assert "calibridge fit" not in words(found)
    assert "p is not shown to lose under 5% of its cost" in words(few)
    assert not gate(loans(), max_regret=None).passed


def test_the_same_error_passes_or_fails_by_the_decision():
    table = loans(shift=lambda rows: 1.5 * (rows.p < 0.04))
    cheap, dear = gate(table, cost_fn=1), gate(table, cost_fn=40)
    assert (cheap.tests.verdict[0], cheap.passed, dear.passed) == ("miscalibrated", True, False)
    row, (objection,) = dear.regret.iloc[0], dear.objections.itertuples()
    assert (objection.observed, objection.expected, objection.rows) == (row.share, 0.05, 24_000)
    for said in (
        "The check fails: p loses more than 5% of its cost.",
        f"at least 0.02439, costs {row.cost:.3f} per row.",
        f"Never acting costs {40 * table.y.mean():.3f}, and always acting {1 - table.y.mean():.3f}",
        f"save about {row.regret:.3f} per row",
        f"limits {row.lower:.3f} to {row.upper:.3f})",
    ):
        assert said in words(dear)


def test_each_gate_must_be_passed():
    table = loans(shift=lambda rows: 1.5 * (rows.p < 0.04))
    assert "regret" not in set((found := gate(table, cost_fn=1, margin=0.01)).objections.reason)
    assert not found.passed
    assert objected(gate(loans(4000), margin=0.05, max_regret=0.001)) == [["regret", "(all)"]]
    own, _ = training_rows(np.random.default_rng(0))
    assert objected(gate(own, cost_fn=2, max_regret=0.5)) == [["training_rows", "(all)"]]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.slow
def test_a_bad_group_or_month_fails_though_all_rows_pass(stream):
    options = {"group": "site", "date": "day", "stream": stream}
    found = gate(loans(shift=lambda rows: 1.6 * (rows.site == "north")), **options)
    assert objected(found)[0] == ["regret", "north"]
    assert all("north" in part for _, part in objected(found))
    assert "p loses more than 5% of its cost in north" in words(found)
    assert "with your table as FILE" in words(found)
    assert "--group site" in words(found)
    found = gate(loans(shift=lambda rows: 1.3 * (rows.month == 11)), **options)
    assert objected(found)[0] == ["regret", "2024-12"]
    assert "with the latest rows as FILE" in words(found)


def test_an_old_fault_that_costs_little_passes_despite_its_alarm():
    found = gate(loans(shift=lambda rows: 0.8 * (rows.month == 0)), date="day", group="site")
    assert (found.periods.alarm.iloc[-1], found.passed) == (True, True)
    assert "north" in words(found).partition("too small to judge by cost: in ")[2][:30]


def test_groups_and_models_have_their_own_rows():
    table = loans(3000).assign(q=lambda rows: rows.p**2, w=np.resize([0, 1, 2], 3000))
    options = {"cost_fn": "amount", "weight": "w"}
    found = gate(table, score=["p", "q"], group="site", **options).regret
    alone = gate(table.query("site == 'west'"), score="q", **options).regret.iloc[0, 3:]
    assert len(found) == 8
    assert found.query("group == 'west' and score == 'q'").iloc[0, 3:].tolist() == approx([*alone])


def test_a_streamed_table_has_exact_costs():
    whole, streamed = (gate(loans(shift=lambda _: 1), stream=s).regret for s in (False, True))
    exact, rough = ["cost", "never", "always"], ["regret", "lower", "upper"]
    assert streamed[exact].to_numpy() == approx(whole[exact].to_numpy(), rel=1e-12)
    assert streamed[rough].to_numpy() == approx(whole[rough].to_numpy(), rel=0.03)


def test_a_streamed_grade_at_break_even_stays_acted_on():
    grade = {"p": 0.1, "y": np.resize([1, 0], 6000), "day": np.repeat(["2024-01", "2024-02"], 3000)}
    assert gate(pd.DataFrame(grade), cost_fn=9, date="day", stream=True).passed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cost_fp": None, "cost_fn": None}, "max_regret needs cost_fp and cost_fn"),
        ({"max_regret": 5}, "a share of the cost, must be positive and below 1"),
        ({"score": "amount", "metrics": "auc"}, "must hold probabilities"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(cb.InputError, match=message):
        gate(loans(100), **options)


def test_several_classes_take_no_costs():
    with pytest.raises(cb.InputError, match="cannot be combined with several classes"):
        cb.diagnose(pets(), **NAMED, **COSTS)
    with pytest.raises(cb.InputError, match="one event's probabilities"):
        cb.plots.regret(cb.diagnose(pets(), **NAMED))


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ({"cost_fp": 1}, "go together"),
        ({"cost_fp": -1, "cost_fn": 1}, "cost_fp must be positive"),
        ({"cost_fp": 1, "cost_fn": 2, "cost_tp": 2}, "cost_fn must be above cost_tp"),
        ({"cost_fp": 1, "cost_fn": "negative"}, "500 negative values"),
        ({"cost_fp": 1, "cost_fn": "gaps"}, "'gaps' has 1 missing value"),
        ({"cost_fp": 1, "cost_fn": "amount", "cost_tp": "amount"}, "one action is always best"),
        ({"cost_fp": 1, "cost_fn": "loss"}, "'loss' is 0 in every row without the event"),
        ({"cost_fp": "profit", "cost_fn": 9}, "'profit' is 0 in every row with the event"),
    ],
)
@pytest.mark.parametrize("work", [cb.diagnose, cb.fit_rule, cb.run_contest])
def test_bad_costs_get_one_error_everywhere(work, costs, message):
    table = loans(500).eval("negative = -amount\nloss = amount * y\nprofit = amount - loss")
    table["gaps"] = table.amount.mask(table.index == 0)
    with pytest.raises(cb.InputError, match=message):
        work(table, outcome="y", score="p", **costs)


def test_the_command_in_the_finding_collects_the_saving(run):
    table = loans(8000, lambda _: 1.5).rename(columns={"amount": "it's $(x)"})
    table.assign(y=np.where(table.y, "bad", "good"), w=2).to_csv("FILE", index=False)
    named = {"pos_label": "bad", "sampling_weight": "w", "cost_fn": "it's $(x)", "cost_tn": -0.5}
    found = gate("FILE", **named)
    (line,) = (line for line in str(found).splitlines() if line.startswith("calibridge fit"))
    run("", *shlex.split(line)[1:])
    costs, row = cb.load_rule("rule.json").frames()["performance"], found.regret.iloc[0]
    costs = costs.set_index("measure").value
    assert costs[["cost_raw", "cost_never"]].tolist() == approx([row.cost, row.never])
    assert row.lower < costs["cost_raw"] - costs["cost"] < row.upper
    assert "of the cost, with earnings forgone" in words(found)


def test_the_command_collects_a_saving_that_goes_with_the_amounts(run):
    """Large loans are riskier than their scores say, and small ones safer."""
    table = loans(80_000, lambda rows: 3 * (np.log(rows.amount) - 2))
    table[:40_000].to_csv("FILE", index=False)
    found, new = gate("FILE", cost_fn="amount"), table[40_000:]
    (line,) = (line for line in str(found).splitlines() if line.startswith("calibridge fit"))
    assert "times its cost" in " ".join(run(line.removeprefix("calibridge")).stdout.split())
    rule = cb.load_rule("rule.json")
    gains = np.where(new.y, new.amount, -1)
    saved = gains @ (1.0 * rule.decide(new.p, cost_fn=new.amount) - (new.p * (new.amount + 1) >= 1))
    assert saved / len(new) > 0.7 * gate(new, cost_fn="amount").regret.regret[0] > 0.01
    assert rule.predict(new.p).mean() == approx(new.y.mean(), rel=0.03)


def test_scores_that_no_shift_mends_do_not_pass():
    """Too extreme, with costs by row; and a default score of 0 for risky rows."""
    table = loans(60_000).assign(p=lambda rows: expit(4 * (logit(rows.p) + 2)))
    table["amount"] = np.random.default_rng(0).lognormal(2, 2, len(table))
    found = gate(table, cost_fn="amount")
    row, rule = (
        found.regret.iloc[0],
        cb.fit_rule(table, outcome="y", score="p", cost_fp=1, cost_fn="amount"),
    )
    saved = row.cost - rule.frames()["performance"].set_index("measure").value["cost"]
    assert max(row.upper, row.recalibrating_lower) < saved < row.recalibrating_upper
    assert not gate(table, cost_fn="amount", max_regret=1.1 * row.share_upper).passed
    assert "Recalibrating can do what no one cut-off can" in words(found)
    assert "--cost-fn amount --cutoff empirical --out" in words(found)
    found = gate(loans(60_000).assign(p=lambda rows: rows.p.mask(rows.p > 0.3, 0)), cost_fn=4)
    assert (found.regret.share_upper[0] < 0.05, found.passed) == (True, False)
    assert "--method locfit_1" in words(found)
    assert "Recalibrating can" not in words(gate(loans(shift=lambda _: 1)))


def test_the_command_reads_the_file_as_the_diagnosis_did(run):
    loans(3000, lambda _: 2).to_csv("t.csv", index=False, sep="|", decimal=",")
    reading = "--decimal , --separator |"
    said = run(f"metrics t.csv --outcome y --score p --cost-fp 1 --cost-fn 5 {reading}").stdout
    assert "--decimal , --separator '|' --out rule.json" in said


def test_each_horizon_has_its_own_regret_and_command():
    draw = np.random.default_rng(0)
    p = expit(draw.normal(-1.5, 1, 6000))
    table, _ = followed_up(draw, p, p, np.full(6000, 0.4), competing=0.2)
    table = pd.DataFrame(table).assign(q=p)
    timing = {"follow_up": "t", "horizon": {"p": 1, "q": 0.25}, "competing": 2, "pos_label": 1}
    found = gate(table, score=["p", "q"], **timing, cost_fn=4, max_regret=0.1)
    assert found.objections.score.tolist() == ["q"]
    assert found.regret.never.tolist() == approx((4 * found.follow_up.observed).tolist())
    assert "--follow-up t --competing 2 --horizon 0.25 --out" in words(found)


def test_the_command_gates_and_saves(run):
    loans(shift=lambda rows: 1.5 * (rows.p < 0.04)).to_csv("t.csv", index=False)
    line = "metrics t.csv --outcome y --score p --cost-fp 1 --max-regret 0.05 --check --cost-fn"
    run(f"{line} 1")
    assert "loses more than 5%" in run(f"{line} 40 --out o --metric brier", status=1).stderr
    assert pd.read_csv("o/regret.csv").threshold[0] == approx(1 / 41)
    assert json.loads(Path("o/settings.json").read_text())["settings"]["max_regret"] == 0.05
    assert "For which decisions" in Path("o/report.html").read_text(encoding="utf-8")


def test_the_figure_needs_no_costs_and_agrees_with_them():
    table = loans(shift=lambda rows: 1.5 * (rows.p < 0.04))
    plain, priced = (
        gate(table, cost_fp=None, cost_fn=None, max_regret=None),
        gate(table, cost_fn=40),
    )
    assert plain.regret is None
    ax = cb.plots.regret(plain, ax=Figure().subplots())
    ratios, shares = (np.asarray(values)[::-1] for values in ax.lines[0].get_data())
    assert ratios[[0, -1]] == approx([0.01, 100])
    assert np.interp(1, ratios, shares) < 0.01
    assert np.interp(40, ratios, shares) == approx(priced.regret.share[0], rel=0.1)
    ax = cb.plots.regret(priced, ax=Figure().subplots())
    assert np.ravel(ax.lines[1].get_data()) == approx([40, priced.regret.share[0]])
    assert [text.get_text() for text in ax.get_legend().texts] == [
        "p",
        "Your costs",
        "Most allowed",
    ]
