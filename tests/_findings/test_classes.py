import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

import calibridge as cb
from calibridge._inference.paired import holm
from tests.helpers.classes import NAMED, PETS, SCORES, drawn, pets
from tests.helpers.commands import figure_texts
from tests.helpers.rates import at_least

FLAGS = " ".join(f"--score {score} --class {pet}" for score, pet in zip(SCORES, PETS, strict=True))


def diagnosed(table, **options):
    return cb.diagnose(table, **NAMED | options)


def words(found):
    return " ".join(str(found).split())


def whole(table):
    return table[table["label"] == "(all)"]


def test_the_tables_are_those_of_the_two_class_code():
    table = pets(fault=lambda z: 1.2 * z)
    found = diagnosed(table, sampling_weight="n", metrics=["auc", "ece", "accuracy"])
    assert found.tests["label"].tolist() == ["(all)", *PETS]
    expected = cb.calibration_metrics(
        table["pet"], table[SCORES], classes=PETS, sampling_weight=table["n"]
    )
    assert found.metrics["metric"][:6].tolist() == expected.index.tolist()
    assert_allclose(whole(found.metrics)["value"], expected, rtol=1e-12)
    shown = ["value", "lower", "upper"]
    for score, pet in zip(SCORES, PETS, strict=True):
        own = table.assign(y=table["pet"] == pet)
        alone = cb.diagnose(
            own, outcome="y", score=score, sampling_weight="n", metrics=["auc", "ece"]
        )
        assert_allclose(found.metrics[found.metrics["label"] == pet][shown], alone.metrics[shown])
        assert (
            found.tests["p_value"][found.tests["label"] == pet].item() == alone.tests["p_value"][0]
        )
    least = min(2 * found.top_label["p_value"][0], 6 * found.tests["p_value"][1:].min())
    assert found.tests.loc[0, ["p_value", "holm_p"]].tolist() == pytest.approx([least, least])


def test_weighted_holm_by_hand():
    assert_allclose(holm([0.03, 0.02, np.nan, 0.4], [2, 1, 1, 1]), [0.06, 0.06, np.nan, 0.4])


@pytest.mark.parametrize(("slope", "way"), [(1.6, "over"), (0.6, "under")])
def test_it_sees_a_wrong_confidence(slope, way):
    text = words(diagnosed(pets(1000, fault=lambda z: slope * z)))
    assert "The model is not calibrated" in text
    assert f"So it is {way}-confident" in text


def test_it_sees_one_bad_class_of_many():
    p, y, _ = drawn(1500, 12, fault=lambda z: z + 1.2 * (np.arange(12) == 7))
    table = pd.DataFrame(p).add_prefix("p")
    found = cb.diagnose(table.assign(y=y), outcome="y", score=[*table], classes=range(12))
    assert found.tests["verdict"].eq("miscalibrated").tolist() == [i in (0, 8) for i in range(13)]
    assert "1 of the 12 classes is miscalibrated: 7. Class 7: Its scores are too high" in words(
        found
    )
    assert "The worst 10 of 12 classes" in words(found)


def test_a_calibrated_model_is_passed_only_with_enough_rows():
    few, many = (diagnosed(pets(rows), margin=0.03) for rows in (200, 8000))
    assert (few.passed, few.tests["verdict"][0]) == (False, "inconclusive")
    assert "no single class is flagged, which clears none" in words(few)
    assert (many.passed, many.tests["verdict"][0]) == (True, "equivalent")
    assert "The check is passed." in words(many)
    assert "The model is calibrated enough" in words(many)
    for absent in ("-confident", "Check first", "training rows"):
        assert absent not in words(many)


def test_every_part_must_be_within_the_margin():
    # The top label is exactly right, and the other two have each other's probabilities.
    counts = {"p_owl": 0.6, "p_cat": 0.3, "p_dog": 0.1, "pet": PETS, "n": [6000, 1000, 3000]}
    with pytest.warns(cb.CalibrationWarning, match="more like this"):
        found = diagnosed(pd.DataFrame(counts), weight="n", margin=0.05)
    assert found.top_label["verdict"][0] == "equivalent"
    assert found.tests["verdict"].tolist() == [
        "miscalibrated",
        "equivalent",
        *["miscalibrated"] * 2,
    ]
    assert found.tests["smallest_margin"][0] > 0.2 > found.tests["gap_lower"][0] > 0.15
    assert not found.passed
    assert "which is beyond your margin" in words(found)


def test_classes_within_the_margin_do_not_excuse_the_top_label():
    p, y, _ = drawn(6000, 12, fault=lambda z: 1.3 * z)
    table = pd.DataFrame(p).add_prefix("p")
    options = {"score": [*table], "classes": range(12), "margin": 0.04, "metrics": "ece"}
    found = cb.diagnose(table.assign(y=y), outcome="y", **options)
    assert found.tests["verdict"].tolist() == ["miscalibrated", *["equivalent"] * 12]
    assert not found.passed


def with_rare_dogs(said, every=100):
    """One row in so many is a dog, whatever the model says."""
    p, y, _ = drawn(20_000)
    p = np.column_stack([(1 - said) * p[:, 0], (1 - said) * (1 - p[:, 0]), np.full(len(y), said)])
    y = np.where(np.arange(len(y)) % every, y > 0, 2)
    return pd.DataFrame(p, columns=SCORES).assign(pet=np.take(PETS, y))


def test_a_relative_margin_is_each_classs_own():
    absolute, relative = (
        diagnosed(with_rare_dogs(0.005), metrics="brier", **margin)
        for margin in ({"margin": 0.03, "relative_margin": np.inf}, {"relative_margin": 0.2})
    )
    assert absolute.passed
    assert "The fault is within your margin for the class dog" in words(absolute)
    assert not relative.passed
    assert "furthest beyond the margin is p_dog" in words(relative)


def test_a_class_that_is_rarer_than_the_margin_cannot_be_missed():
    found = diagnosed(with_rare_dogs(1e-5), metrics="brier", margin=0.03)
    assert (found.passed, found.tests["verdict"][0]) == (False, "miscalibrated")
    first = found.objections.set_index("reason").loc["class"]
    assert first[["score", "part", "observed"]].tolist() == ["p_dog", "dog", 0.01]
    assert "p_dog is beyond the margin in class dog" in words(found)
    assert "calibrated enough" not in words(found)


def test_a_class_that_is_too_rare_to_judge_is_named_and_stops_only_a_margin_asked_of_it():
    table = with_rare_dogs(0.00035, every=2500)
    found = diagnosed(table, metrics="brier", margin=0.03)
    assert found.passed
    assert found.tests["verdict"].tolist() == [*["equivalent"] * 3, "inconclusive"]
    assert "in class dog" in words(found).split("too small to judge:")[1].split(". ")[0]
    assert not diagnosed(table, metrics="brier", margin=0.03, relative_margin=0.5).passed


@pytest.mark.slow
def test_groups_features_and_dates():
    table = pd.concat([pets(3000), pets(400, fault=lambda z: 3 * z, seed=1).assign(site="c")])
    table["day"] = np.where(table["site"] == "c", "2025-02-01", "2025-01-01")
    found = diagnosed(table, group="site", feature="site", date="day", margin=0.06)
    assert whole(found.tests).set_index("group")["verdict"].loc["c"] == "miscalibrated"
    assert not found.passed
    for expected in ("the model is miscalibrated in c.", "has faults along site", "Alarm: drift"):
        assert expected in words(found)
    assert "Nor has any class" not in words(found)
    assert "Nor has any class" in words(diagnosed(table[:3000], date="day"))


def test_clusters_widen_the_intervals():
    table = pets(200)
    repeated = pd.concat([table] * 9).reset_index()
    errors = [
        whole(diagnosed(*given, **options).metrics)["standard_error"][:4]
        for *given, options in [(table, {}), (repeated, {"cluster": "index"})]
    ]
    assert_allclose(*errors, rtol=0.01)


def test_a_class_with_no_rows_and_too_few_rows():
    table = pets()
    with pytest.warns(cb.CalibrationWarning):
        absent, tiny = (
            diagnosed(table[table["pet"] != "dog"], relative_margin=0.2),
            diagnosed(table[:3], margin=0.9),
        )
    assert "Fewer than 5 rows are of the class dog" in words(absent)
    assert "the class dog cannot be shown to be within a relative margin" in words(absent)
    assert absent.tests["verdict"][3] == "miscalibrated"
    assert "The model was not tested" in words(tiny)
    assert not tiny.passed


@pytest.mark.parametrize(
    "options",
    [
        {"pos_label": "cat"},
        {"trials": "n"},
        {"follow_up": "n", "horizon": 2},
        {"compare_calibrators": True},
    ],
)
def test_options_are_refused_by_name(options):
    with pytest.raises(cb.InputError, match=f"{next(iter(options))} .* several classes"):
        diagnosed(pets(), **options)


def test_the_command_and_its_report(run, tmp_path):
    table = pets(fault=lambda z: 2 * z)
    table.assign(pet=table["pet"].str.upper()).to_csv("pets.csv", index=False)
    line = f"metrics pets.csv --outcome pet {FLAGS}"
    run(f"{line} --margin 0.02 --check --report r.html --resamples 20 --out found", status=1)
    assert {"(top label)", *SCORES} <= figure_texts((tmp_path / "r.html").read_text())
    tests = pd.read_csv(tmp_path / "found/tests.csv")
    assert tests["events"].tolist()[1:] == [(table["pet"] == pet).sum() for pet in PETS]


def test_training_rows_are_noticed():
    table = pets()
    model = LogisticRegression(solver="newton-cholesky").fit(np.log(table[SCORES]), table["pet"])
    table[SCORES] = model.predict_proba(np.log(table[SCORES]))
    with pytest.warns(cb.CalibrationWarning, match="in every class is nearer to 1"):
        found = diagnosed(table, classes=model.classes_, margin=0.2)
    assert "probably the training rows" in words(found)
    assert found.objections[["score", "reason"]].values.tolist() == [["(all)", "training_rows"]]
    assert not found.passed


def test_swapped_columns_are_not_sent_for_recalibration():
    with pytest.warns(cb.CalibrationWarning, match="order of the columns"):
        text = words(diagnosed(pets(), classes=PETS[::-1]))
    assert "Check first" in text
    assert "To recalibrate" not in text
    with pytest.raises(cb.InputError, match="not a set"):
        diagnosed(pets(), score=set(SCORES))


def test_a_decision_curve_is_of_one_class():
    table = pets()
    curve, on_all, _ = cb.plots.net_benefit(diagnosed(table), score="p_cat").lines
    at, rate = curve.get_xdata(), np.mean(table["pet"] == "cat")
    assert_allclose(on_all.get_ydata(), (rate - at) / (1 - at))
    assert len(cb.plots.net_benefit(diagnosed(table)).lines) == 3


def test_a_files_labels_are_missing_only_if_they_are_no_class(tmp_path):
    table, classes = pets(), ["NA", "7", "007"]
    table["pet"] = (
        table["pet"].map(dict(zip(PETS, classes, strict=True))).mask(table.index < 2, "null")
    )
    table.to_csv(tmp_path / "pets.csv", index=False)
    with pytest.warns(cb.CalibrationWarning, match="Dropped 2 of 600"):
        found = diagnosed(tmp_path / "pets.csv", classes=classes, drop_missing=True)
    assert found.tests["events"].tolist()[1:] == [table["pet"].eq(c).sum() for c in classes]


def test_a_lower_limit_allows_for_the_number_of_parts():
    """Three classes and the top label are as many as four groups."""
    table = pets(3000, fault=lambda z: 2 * z)
    found = diagnosed(table, metrics="brier").tests.set_index("label")["gap_lower"][PETS[0]]
    own = table.assign(y=table["pet"] == PETS[0])
    copies = pd.concat([own.assign(copy=copy) for copy in range(4)])
    named = {"outcome": "y", "score": SCORES[0], "metrics": "brier", "cluster": False}
    assert found == pytest.approx(cb.diagnose(copies, **named, group="copy").tests["gap_lower"][1])
    assert 0 < found < cb.diagnose(own, **named).tests["gap_lower"][0] - 0.001


@pytest.mark.simulation
@pytest.mark.parametrize(("classes", "skew"), [(3, 0), (10, 0), (10, 4), (30, 0)])
def test_the_rows_that_are_advised_let_every_class_pass(classes, skew):
    def judged(rows, seed):
        draw = np.random.default_rng(seed)
        logits = 4 * draw.normal(size=(rows, classes)) + np.linspace(0, skew, classes)
        table = {"y": (logits + draw.gumbel(size=logits.shape)).argmax(1), "p": softmax(logits, 1)}
        return cb.diagnose(table, outcome="y", score="p", margin=0.02, relative_margin=0.25)

    advised = (re.search(r"About ([\d,]+) such", words(judged(1500, seed))) for seed in range(50))
    sizes = [int(found[1].replace(",", "")) for found in advised if found]
    passes = [judged(rows, 100 + seed).passed for seed, rows in enumerate(sizes)]
    assert len(passes) > 40
    assert np.mean(passes) >= at_least(0.8, len(passes))
