"""Inputs as newcomers bring them: each is read, or refused with the advice that fits."""

import errno
import re
import sys
import tempfile
from itertools import product

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.special import softmax
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

import calibridge as cb
from calibridge._cli.signals import usual_statuses
from calibridge._files import check_writable

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
NAMED = {"outcome": "y", "score": "good", "metrics": "brier"}
DRAW = np.random.default_rng(0)
P = softmax(2 * DRAW.normal(size=(400, 3)), axis=1)
Y = (np.log(P) + DRAW.gumbel(size=P.shape)).argmax(axis=1)
ONE_HOT, PETS = np.eye(3, dtype=int)[Y], np.array(["cat", "dog", "owl"])
BRIER = np.square(P - ONE_HOT).sum(axis=1).mean()


@pytest.mark.parametrize("seed", range(12))
def test_a_weighted_grade_of_certain_events_is_right(seed):
    draw, p = np.random.default_rng(seed), np.repeat([0, 0.2, 0.5, 1], 50)
    table = {"p": p, "y": draw.random(200) < p, "w": draw.lognormal(size=200)}
    found = cb.diagnose(table, outcome="y", score="p", sampling_weight="w", metrics="brier")
    assert found.grades.p_value[[0, 3]].tolist() == [1, 1]


@pytest.mark.parametrize("ensemble", [True, False])
def test_folds_of_rows_sorted_by_class(ensemble):
    model = cb.CalibratedClassifier(LogisticRegression(), cv=KFold(3), ensemble=ensemble)
    with pytest.raises(cb.InputError, match="fold of split 1 lacks a class"):
        model.fit(P[:90], np.repeat([*"abc"], 30))


def test_one_hot_outcomes_are_classes():
    assert cb.calibration_metrics(ONE_HOT, P)["brier"] == pytest.approx(BRIER)
    y, p = pd.DataFrame(ONE_HOT > 0, columns=PETS), pd.DataFrame(P, columns=PETS)
    assert cb.MulticlassCalibrator().fit(p, y).classes_.tolist() == [*PETS]
    with pytest.raises(cb.InputError, match="another order"):
        cb.calibration_metrics(y[PETS[::-1]], p)
    two = cb.calibration_metrics([[1, 0], [0, 1]], [[0.8, 0.2], [0.6, 0.4]])
    assert two["accuracy"] == 0.5


def test_several_labels_to_a_row():
    with pytest.raises(cb.InputError, match="Judge each label alone"):
        cb.calibration_metrics([[1, 1, 0], [0, 0, 1]], [[0.9, 0.8, 0.1], [0.2, 0.1, 0.7]])


@pytest.mark.parametrize("y", [Y, Y + 1, PETS[Y], ONE_HOT], ids=["0", "1", "text", "one-hot"])
def test_a_matrix_is_named_as_one_score(y, run):
    np.savez("net.npz", y=y, probs=P)
    for data in ("net.npz", {"y": y, "probs": P}):
        metrics = cb.diagnose(data, outcome="y", score="probs").metrics
        assert metrics.value[0] == pytest.approx(BRIER)
    assert "top label" in run("metrics net.npz --outcome y --score probs").stdout.lower()
    run("fit net.npz --outcome y --score probs --method temperature --out rule.json")
    assert cb.load_rule("rule.json").predict(P).shape == P.shape


def test_the_top_label_of_two_columns():
    y, p = [0, 1, 1, 0], np.array([0.15, 0.15, 0.75, 0.35])
    # Confidences of 0.85 twice, 0.75 and 0.65, of which one 0.85 is wrong.
    expected = (2 * 0.35 + 0.25 + 0.35) / 4
    found = cb.calibration_metrics(y, np.c_[1 - p, p], metrics="top_label_ece")
    assert found.item() == pytest.approx(expected)
    with pytest.raises(cb.InputError, match="a score for each class"):
        cb.calibration_metrics(y, p, metrics="top_label_ece")


@pytest.mark.parametrize(
    ("values", "options", "offered"),
    [
        ([2, 9, 14], {}, {"trials"}),
        ([0, 1, 3], {}, {"trials"}),
        ([0, 1, 0.5] * 20, {}, {"where"}),
        (["yes", "no", "unsure"] * 20, {}, {"where"}),
        (["H", "D", "A"] * 20, {}, {"where"}),
        ([*PETS] * 20, {}, {"class", "predicted"}),
        ([*range(10)] * 20, {}, {"class", "predicted", "trials"}),
        ([0.1, 0.25, 0.4, 0.7], {}, {"trials"}),
        ([0, 1, 2] * 20, {"follow_up": "t", "horizon": 1}, {"competing"}),
        ([2, 9, 14], {"stream": True}, {"trials"}),
    ],
)
def test_an_outcome_of_many_values_is_offered_what_fits(values, options, offered):
    table = pd.DataFrame({"y": values, "good": 0.3, "t": 2})
    with pytest.raises(cb.InputError, match="two classes") as refusal:
        cb.diagnose(table, **NAMED, **options)
    flags = "trials", "where", "class", "predicted", "competing"
    assert {flag for flag in flags if f"--{flag}" in str(refusal.value)} == offered


def test_training_and_test_rows_are_not_mixed(table, run):
    table["part"] = np.repeat(["Train", "Test"], 300)
    table.to_csv("t.csv", index=False)
    table.to_parquet("t.parquet")
    for data, stream in product([table, "t.csv", "t.parquet"], [False, True]):
        with pytest.raises(cb.InputError, match="--where 'part=Test'"):
            cb.diagnose(data, **NAMED, stream=stream)
    with pytest.raises(cb.InputError, match="training rows"):
        cb.fit_rule(table, outcome="y", score="good")
    assert cb.diagnose(table, **NAMED, where={"part": ["Train", "Test"]}).tests.rows[0] == 600
    assert len(cb.diagnose(table, **NAMED, group="part").tests) == 3
    for harmless in (["train", "bus"], ["valid", "test"]):
        assert cb.diagnose(table.assign(part=harmless * 300), **NAMED).tests.rows[0] == 600


def test_a_long_table_of_models_is_not_pooled(table):
    long = table.melt("y", ["good", "bold"], "model", "p").sample(frac=1, random_state=0)
    for stream in (False, True):
        with pytest.raises(cb.InputError, match=r"names 2 models.*--where 'model=bold"):
            cb.diagnose(long, outcome="y", score="p", stream=stream)
    assert cb.diagnose(long, outcome="y", score="p", where={"model": "good"}).tests.rows[0] == 600
    with pytest.raises(cb.InputError, match="names 2 models"):
        cb.diagnose(long[37:], outcome="y", score="p")
    for honest in ({"model": table.w > 0}, {"method": table.site}):
        assert cb.diagnose(table.assign(**honest), **NAMED).tests.rows[0] == 600


@pytest.mark.parametrize("more", ["", "--stream"])
def test_the_confidence_of_a_predicted_label(more, run):
    saved = {"label": PETS[Y], "guess": np.char.title(PETS[P.argmax(1)]), "sure": P.max(1)}
    pd.DataFrame(saved).to_csv("t.csv", index=False)
    line = f"metrics t.csv --outcome label --score sure --metric brier --format csv {more}"
    assert "--predicted" in run(line, status=2).stderr
    found = run(f"{line} --predicted guess").stdout.splitlines()[1].split(",")[2]
    assert float(found) == pytest.approx(np.square(P.max(1) - (P.argmax(1) == Y)).mean())


def test_a_predicted_label_that_is_missing_or_of_another_kind():
    table = pd.DataFrame({"y": PETS[Y], "guess": PETS[P.argmax(1)], "good": P.max(1)})
    with pytest.raises(cb.InputError, match="share no label"):
        cb.diagnose(table.assign(guess=P.argmax(1)), **NAMED, predicted="guess")
    table.loc[0, "y"] = "NA"
    with pytest.raises(cb.InputError, match="'y' has 1 missing value"):
        cb.diagnose(table, **NAMED, predicted="guess")


@pytest.mark.parametrize("stream", [False, True])
def test_several_columns_make_a_group_of_each_combination(table, stream):
    table["age"] = np.where(table.w > 1, "old, very", "young")
    found = cb.diagnose(table, **NAMED, group=["site", "age"], stream=stream)
    labels = ["EU, 'old, very'", "EU, young", "NA, 'old, very'", "NA, young"]
    assert found.tests.group.tolist() == ["(all)", *labels]
    by_hand = np.square(table.good - table.y).groupby([table.site, table.age]).mean()
    assert_allclose(found.metrics.value[1:], by_hand)
    assert "By site, age," in " ".join(str(found).split())


@pytest.mark.parametrize(
    "note", ["Source: annual report", "Source: Bank, 2024", "* Provisional figures,,,,", "Notes:"]
)
@pytest.mark.parametrize(
    "columns", [["y", "good", "bold", "site", "w"], ["site", "w", "y", "bold", "good"]]
)
def test_a_footnote_is_left_out_by_name(table, tmp_path, note, columns):
    (path := tmp_path / "t.csv").write_text(table[columns].to_csv(index=False) + f"\n{note}\n")
    for stream in (False, True):
        found = cb.diagnose(path, **NAMED, stream=stream)
        assert found.tests.rows[0] == 600
        assert any("as footnotes: 1 line" in text for text in found.notes)


def test_a_footnote_in_a_sheet_and_one_that_is_in_doubt(table, tmp_path):
    noted = pd.concat([table.astype(object), pd.DataFrame({"y": [None, "Source: annual report"]})])
    noted.to_excel(tmp_path / "t.xlsx", index=False)
    assert_frame_equal(cb.read_table(tmp_path / "t.xlsx", text="site"), table, check_dtype=False)
    (tmp_path / "t.csv").write_text(table.to_csv(index=False) + "As of June\n")
    with pytest.raises(cb.InputError, match="If it is a footnote"):
        cb.read_table(tmp_path / "t.csv")


def test_nested_predictions_of_tidymodels():
    with pytest.raises(cb.InputError, match=r"collect_predictions\(\)"):
        cb.diagnose({"id": ["Fold1"], ".predictions": ["{}"]}, **NAMED)


def test_too_few_windows_are_laid_to_seeds(table):
    with pytest.raises(cb.InputError, match=r"seeds \(--seeds\) .* at least 3"):
        cb.run_contest(table, outcome="y", score="good", cost_ratio=1, date="bold", seeds=2)


def test_rounding_may_do_what_it_can_and_no_more():
    p = softmax(np.random.default_rng(1).normal(size=(3000, 10)), axis=1).round(2)
    assert p.sum(axis=1).min() < 0.975
    assert cb.calibration_metrics(p.argmax(axis=1), p)["accuracy"] == 1
    p[0] = [0.1] * 9 + [0.04]
    with pytest.raises(cb.InputError, match="1 row of 3,000 sums"):
        cb.calibration_metrics(p.argmax(axis=1), p)


def test_too_many_classes_are_refused_before_the_table_is_read():
    names = list(map(str, range(10_001)))
    with pytest.raises(cb.InputError, match="10,001 classes"):
        cb.diagnose("absent.csv", outcome="y", score=names, classes=names)


def test_bins_of_equal_counts(table):
    y, p = table.y, table.bold
    observed, expected = calibration_curve(y, p, n_bins=6, strategy="quantile")
    gaps, asked = abs(observed - expected), {"n_bins": 6, "strategy": "quantile"}
    assert cb.ece(y, p, **asked) == pytest.approx(gaps.mean())
    found = cb.diagnose(table, outcome="y", score="bold", metrics=["ece", "mce"], **asked)
    assert_allclose(found.metrics.value, [gaps.mean(), gaps.max()])
    repeated = table.loc[table.index.repeat(table.w)]
    weighted = cb.calibration_curve(y, p, sample_weight=table.w)
    assert_frame_equal(weighted, cb.calibration_curve(repeated.y, repeated.bold))


def test_a_folder_is_tried_once_and_without_tempfile(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "_mkstemp_inner", None)
    check_writable(tmp_path / "out.csv")
    assert not [*tmp_path.iterdir()]

    def deny(*_, **__):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr("os.open", deny)
    with pytest.raises(cb.InputError, match="Permission denied"):
        check_writable(tmp_path / "out.csv")


def test_a_closed_pipe_on_windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(SystemExit, match="141"), usual_statuses():
        raise OSError(errno.EINVAL, "Invalid argument")
    with pytest.raises(OSError, match="Invalid"), usual_statuses():
        raise OSError(errno.EINVAL, "Invalid argument", "a?b.csv")


def words(result):
    return " ".join(str(result).split())


def test_the_first_screen_has_one_gap_and_warns_only_of_what_was_asked():
    draw = np.random.default_rng(0)
    p = draw.lognormal(-6, 1.5, 20_000).clip(max=0.9)
    rare = {"y": draw.random(20_000) < p, "p": p, "w": np.ones(20_000)}
    for design in ({}, {"sampling_weight": "w"}, {"stream": True}):
        found = cb.diagnose(rare, outcome="y", score="p", **design)
        assert found.notes == ()
        assert "smallest_margin" in words(found)
        assert " ici " not in words(found)
    assert "means little" in cb.diagnose(rare, outcome="y", score="p", metrics="lcs").notes[0]


def test_words_say_what_a_reader_would_take_them_to(table):
    mild = table.assign(p=0.5 + (table.good - 0.5) / 2, ward=table.index // 4, time=7 + table.w)
    said = words(cb.diagnose(mild, outcome="y", score="p", thresholds=0.3))
    assert "not extreme enough" in said
    assert "versus threshold" in said
    said = words(cb.diagnose(mild, **NAMED, cluster="ward", margin=0.03))
    clusters, rows = re.search(r"About ([\d,]+) such clusters, or ([\d,]+) rows", said).groups()
    assert int(rows.replace(",", "")) == pytest.approx(4 * int(clusters.replace(",", "")), rel=0.01)
    found = cb.diagnose(mild, **NAMED, follow_up="time", horizon=8)
    ax = cb.plots.calibration(found, ax=Figure().subplots())
    assert ax.get_ylabel() == "Observed event rate by time = 8"


def test_a_few_rare_letters_are_still_utf_8(tmp_path):
    text = "grade,pd,borrowers,defaults\n急浮闯窘,0.002,1500,4\nB,0.01,1200,15\nC,0.05,400,31\n"
    (tmp_path / "t.csv").write_text(text + "D,0.125,2300,280\nE,0.3,90,25\n", encoding="utf-8")
    assert cb.read_table(tmp_path / "t.csv").grade[0] == "急浮闯窘"


def test_the_actions_of_a_costs_file_may_stand_anywhere_beside_remarks(table, tmp_path):
    (tmp_path / "c.csv").write_text("1,0,action,note\n$9,0,pay,as of 2024\n0,$4,block,\n")
    rule = cb.fit_rule(table, outcome="y", score="good", costs=tmp_path / "c.csv")
    assert rule.costs == {"pay": {"0": 0, "1": 9}, "block": {"0": 4, "1": 0}}


def test_a_total_of_costs_that_took_in_the_header_is_known_by_its_name(table, tmp_path):
    (tmp_path / "c.csv").write_text("action,0,1\npay,0,9\nblock,4,0\nTotal,4,10\n")
    with pytest.raises(cb.InputError, match="'Total'"):
        cb.fit_rule(table, outcome="y", score="good", costs=tmp_path / "c.csv")


@pytest.mark.parametrize("shape", ["index", "column", "sorted", "column and an index"])
def test_remarks_in_a_frame_of_costs_are_no_actions(table, shape):
    costs = pd.DataFrame(
        {"note": ["usual", "rare"], "action": ["pay", "block"], 0: [0, 4], 1: [9, 0]}
    )
    costs = {
        "index": costs.set_index("action").rename_axis(None),
        "column": costs,
        "sorted": costs.drop(columns="note").rename(columns={"action": "do"}).set_axis([7, 3]),
        "column and an index": costs.set_index("note"),
    }[shape]
    rule = cb.fit_rule(table, outcome="y", score="good", costs=costs)
    assert rule.costs == {"pay": {"0": 0, "1": 9}, "block": {"0": 4, "1": 0}}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("name", [".pred_class", "y_pred", "Predicted"])
def test_a_models_own_classes_are_no_outcome(name, stream):
    p = np.linspace(0.05, 0.95, 200)
    for named in {"score": "p"}, {"score": ["q", "p"], "classes": [0, 1]}:
        rows = {"p": p, "q": 1 - p, name: (p > 0.5) * 1}
        with pytest.raises(cb.InputError, match="the model's own predictions"):
            cb.diagnose(rows, outcome=name, **named, stream=stream)
        rows[name] = (np.random.default_rng(0).random(200) < p) * 1
        assert cb.diagnose(rows, outcome=name, **named, stream=stream).tests.rows[0] == 200


GRADES = pd.DataFrame(
    {"grade": [*"ABC"], "n": [4000, 2000, 1000], "y": [12, 30, 45], "pd": [0.002, 0.01, 0.03]}
)
COUNTED = {"outcome": "y", "trials": "n", "score": "pd"}


@pytest.mark.parametrize(
    ("row", "place"), [(["B to C", 3000, 175, 0.02], 1), (["Portfolio", 7010, 187, 0.01], 3)]
)
def test_a_lone_subtotal_and_a_total_that_is_a_little_off(row, place):
    rows = GRADES.assign(y=[12, 30, 145]).to_numpy().tolist()
    rows.insert(place, row)
    with pytest.raises(cb.InputError, match="may be a sum of other rows"):
        cb.diagnose(pd.DataFrame(rows, columns=GRADES.columns), **COUNTED)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("classes", [2, 3])
def test_one_classs_probability_is_no_confidence(classes, stream):
    draw = np.random.default_rng(0)
    p = draw.dirichlet([0.5] * classes, 500)
    y = (draw.random((500, 1)) > p.cumsum(axis=1)).sum(axis=1)
    rows, named = {"y": y, "guess": p.argmax(axis=1)}, {"outcome": "y", "predicted": "guess"}
    with pytest.raises(cb.InputError, match="probability of '1', and not the confidence"):
        cb.diagnose(rows | {"p": p[:, 1]}, **named, score="p", stream=stream)
    found = cb.diagnose(rows | {"p": p.max(axis=1)}, **named, score="p", stream=stream)
    assert found.tests.events[0] == np.sum(y == rows["guess"])


def test_a_matrix_takes_where_and_the_events_label(tmp_path):
    draw, path = np.random.default_rng(0), tmp_path / "n.npz"
    p, keep = draw.random(300), np.arange(300) % 10 > 0
    y = np.where(draw.random(300) < p, "fake", "real")
    np.savez(path, y=np.where(keep, y, "skip"), probs=np.c_[p, 1 - p], keep=keep * 1)
    named = {"outcome": "y", "score": "probs", "where": {"keep": 1}, "metrics": "brier"}
    found = cb.diagnose(path, **named, pos_label="fake")
    assert found.metrics.value[0] == pytest.approx(np.mean(((y == "fake") - p)[keep] ** 2))


@pytest.mark.parametrize("certain", [1, 0.9999, 0.999])
def test_a_defaulted_grade_does_not_widen_the_margin(certain):
    table = pd.concat([GRADES, pd.DataFrame([["D", 400, 400, certain]], columns=GRADES.columns)])
    found = cb.diagnose(table, **COUNTED, margin=0.02, relative_margin=0.25)
    assert not found.passed
    assert found.tests.margin[0] == pytest.approx(0.25 * 87 / 7400)
    assert "without the scores of 0 or 1" in words(found)


def test_grade_tables_as_they_are_typed(tmp_path):
    path, text = tmp_path / "t.csv", GRADES.to_csv(index=False)
    path.write_text(text + "Unrated,200,4,\nTotal,7200,91,0.01\n")
    with pytest.raises(cb.InputError, match="a row called 'Total'"):
        cb.diagnose(path, **COUNTED, drop_missing=True)
    path.write_text(text.replace(",12,", ",-,") + "(1) At the start of the year,,,\n")
    with pytest.raises(cb.InputError, match=r"1 missing value in 3 rows\.\nIf a dash means none"):
        cb.diagnose(path, **COUNTED)
    with pytest.raises(cb.InputError, match="'year' has 2 missing values"):
        cb.diagnose(GRADES.assign(year=[2024, None, None]), **COUNTED, where={"year": 2024})
    named = COUNTED | {"score": "PD (%)"}
    assert cb.diagnose(GRADES.rename(columns={"pd": "PD (%)"}), **named).tests.rows[0] == 7000
    with pytest.raises(cb.InputError, match="seems to hold per cent"):
        cb.diagnose(GRADES.assign(y=[8, 12, 9], **{"PD (%)": [0.2, 0.5, 0.9]}), **named)


def test_a_matrix_takes_its_order_from_the_file_or_else_from_the_user(tmp_path):
    labels, path = np.array(["owl", "cat", "dog"]), tmp_path / "net.npz"
    np.savez(path, y=labels[Y], probs=P, classes=labels)
    for data in (path, {"y": labels[Y], "probs": P, "classes": [*labels], "epoch": np.array(3)}):
        assert cb.diagnose(data, outcome="y", score="probs").metrics.value[0] == pytest.approx(
            BRIER
        )
    np.savez(path, y=labels[Y], probs=P)
    with pytest.raises(cb.InputError, match=r"favour column 1.*--class"):
        cb.diagnose(path, outcome="y", score="probs")
    np.savez(path, y=ONE_HOT[:, 0], probs=np.c_[1 - P[:, 0], P[:, 0]])
    found = cb.diagnose(path, outcome="y", score="probs", metrics="brier")
    assert found.metrics.value.item() == pytest.approx(np.square(P - ONE_HOT)[:, 0].mean())


@pytest.mark.parametrize(
    ("name", "values", "picked"),
    [
        ("is_train", [True, False], "False"),
        ("is_test", [0, 1], "1"),
        ("part", ["DEV", "OOT"], "OOT"),
    ],
)
def test_other_marks_of_training_rows(table, name, values, picked):
    with pytest.raises(cb.InputError, match=f"--where '{name}={picked}'"):
        cb.diagnose(table.assign(**{name: values * 300}), **NAMED)
    assert (
        cb.diagnose(table.assign(**{name: values * 300}), **NAMED, where={name: picked}).tests.rows[
            0
        ]
        == 300
    )


def test_a_dask_frame_is_looked_at_for_training_rows(table):
    frames = pytest.importorskip("dask.dataframe")
    for marked in ({"part": ["train", "test"] * 300}, {"is_train": [0, 1] * 300}):
        with pytest.raises(cb.InputError, match="training rows"):
            cb.diagnose(frames.from_pandas(table.assign(**marked), npartitions=2), **NAMED)


def test_folds_are_no_clusters(table):
    twice = pd.concat([table.assign(fold=(table.index // k) % 10) for k in (1, 7)])
    twice[".row"] = twice.index
    with pytest.raises(cb.InputError, match=r"Give '\.row' alone"):
        cb.diagnose(twice, **NAMED, cluster="fold")
    assert cb.diagnose(twice, **NAMED, cluster=".row").settings.clusters == 600


def test_imputed_values_that_are_copied_from_donors_are_no_repeats(table):
    copies = []
    for seed in (1, 2, 3):
        donors = table[:300].groupby("y").good
        drawn = [
            donors.get_group(y).sample(random_state=seed * i).item()
            for i, y in table.y[300:].items()
        ]
        copies.append(table[["y"]].assign(good=[*table.good[:300], *drawn], copy=seed))
    assert (
        cb.diagnose(pd.concat(copies, ignore_index=True), **NAMED, imputation="copy").tests.rows[0]
        == 600
    )
    twice = pd.concat([pd.concat([one, one]) for one in copies], ignore_index=True)
    with pytest.raises(cb.InputError, match="same cases several times"):
        cb.diagnose(twice, **NAMED, imputation="copy")
