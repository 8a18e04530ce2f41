"""Every release's programs and stored files keep working."""

import gzip
import json
import pickle
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import calibridge as cb
from calibridge._contest import run_contest
from calibridge._rows.rows import Rows
from calibridge._rows.sampling import Sampling
from tests._validation import recorded
from tests.release import pin

pytestmark = pytest.mark.filterwarnings(
    "ignore::calibridge.CalibrationWarning", "ignore::sklearn.exceptions.InconsistentVersionWarning"
)
RELEASES = sorted(path.parent for path in Path(pin.__file__).parent.glob("*/interface.json"))
#: The only defaults that differ from a release's: the argument, its old default and its new one.
CHANGED_DEFAULTS = {
    ("confidence", "None"): "0.95",
    ("censoring", "'independent'"): "'auto'",
}
#: A new fit of these draws each group towards the pooled map. The stored ones stay as they were.
BORROWING = {"rule by score", "rule of actions", "rule by shared limit"}
_TESTS = ["lower", "upper", "p_value", "tost_p", "smallest_margin"]
#: The only columns that have new names, all in a contest's `contrasts`.
RENAMED = {name: f"study_{name}" for name in (*_TESTS, "t_stat", "wilcoxon_p")}
RENAMED |= {f"corrected_{name}": name for name in _TESTS}
#: The columns that name a row of each stored table, and those whose values are estimates.
STORED = {
    "diagnosis/metrics": (["group", "score", "metric"], ["value"]),
    "diagnosis/differences": (["group", "score", "less", "metric"], ["value"]),
    "diagnosis/tests": (["group", "score"], ["rows", "events"]),
    "diagnosis/calibrators": (["score", "method"], ["brier", "log_loss", "brier_change"]),
    "diagnosis/net_benefit": (["score", "less", "threshold"], ["value"]),
    "diagnosis/coefficients": (["score", "method", "term"], ["estimate"]),
    "dated-diagnosis/periods": (["score", "period"], ["rows", "events", "observed_expected"]),
    "scanned-diagnosis/grades": (["score", "value"], ["rows", "events", "observed"]),
    "scanned-diagnosis/follow_up": (["score"], ["lost", "observed", "expected"]),
    "class-diagnosis/metrics": (["score", "metric"], ["value"]),
    "contest/costs": (["seed", "family", "size", "cost_ratio", "rule"], ["cost", "threshold"]),
    "contest/summary": (["family", "size", "cost_ratio", "rule"], ["cost", "regret"]),
    "contest/contrasts": (
        ["family", "size", "cost_ratio", "rule_a", "rule_b"],
        ["mean_diff", "study_p_value", "p_value", "study_tost_p", "tost_p", "holm_p"],
    ),
}


@pytest.fixture(scope="module", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture(scope="module", autouse=True)
def _in_the_tables_order():
    """The releases drew their folds and splits so. All else about those figures must stay."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Rows, "order_by_content", lambda rows, *_: np.arange(len(rows)))
        patch.setattr(Sampling, "numbered", lambda sampling, *_: sampling)
        patch.setattr(run_contest, "in_order", lambda of, _: (of, np.arange(len(of.table))))
        yield


@pytest.fixture(scope="module")
def objects():
    return pin.fitted_objects()


@pytest.fixture(scope="module")
def results():
    return pin.results()


def read(release, name):
    return json.loads((release / name).read_text())


def stored_table(path, **options):
    table = pd.read_csv(path, **options)
    return table.rename(columns=RENAMED) if "corrected_lower" in table else table


def is_shrunken(fitted):
    is_default = isinstance(fitted, cb.CalibratedClassifier) and fitted.calibrator is None
    is_named = isinstance(fitted, cb.Rule) and fitted.method == "shrinkage"
    return is_default or is_named or isinstance(fitted, cb.ShrinkageCalibrator)


def public(arguments):
    return [argument for argument in arguments if not argument[0].startswith("_")]


def test_names_arguments_and_flags_remain(release):
    then, now = read(release, "interface.json"), pin.interface({})
    assert set(then["names"]) <= set(now["names"])
    for command, flags in then["flags"].items():
        assert set(flags) <= set(now["flags"][command])
    for call, before in then["calls"].items():
        before, after = public(before), public(pin.arguments(reduce(getattr, call.split("."), cb)))
        positional = [name for name, kind, _ in before if kind == "POSITIONAL_OR_KEYWORD"]
        assert [name for name, *_ in after[: len(positional)]] == positional, call
        current = {name: (kind, default) for name, kind, default in after}
        for name, kind, default in before:
            # A required argument may gain a default, but any other default stays.
            allowed = [CHANGED_DEFAULTS.get((name, default), default), *["None"] * (not default)]
            assert current.pop(name) in [(kind, value) for value in allowed], call
        assert all(default or "VAR" in kind for kind, default in current.values()), call


def test_result_fields_and_columns_remain(release, objects, results):
    def check(before, after):
        for name, inner in (before or {}).items():
            check(inner, after[RENAMED.get(name, name) if "corrected_lower" in before else name])

    now = pin.interface(pin.described(objects, results))["fields"]
    check(read(release, "interface.json")["fields"], now)


def test_old_pickles_predict_as_they_did(release, objects):
    old = pickle.loads(gzip.decompress((release / "objects.pickle.gz").read_bytes()))
    for name, expected in read(release, "values.json")["predicted"].items():
        assert_allclose(pin.predictions(name, old[name]), expected, atol=1e-13, err_msg=name)
        again = pickle.loads(pickle.dumps(old[name]))
        assert pin.predictions(name, again) == pin.predictions(name, old[name])
        if name not in BORROWING:
            # At scores of 0 and 1, the default calibrator now claims less than it did.
            same = slice(1, -1) if is_shrunken(objects[name]) else slice(None)
            refitted = pin.predictions(name, objects[name])
            assert_allclose(refitted[same], expected[same], atol=1e-9, err_msg=name)
    assert old["platt"].slope_ == pytest.approx(objects["platt"].slope_)
    assert (old["rule"].cost_fp, old["rule"].threshold) == (3, 0.75)


@pytest.mark.parametrize(
    "path", [path for release in RELEASES for path in release.glob("rules/*")], ids=lambda p: p.stem
)
def test_rule_files_open_whole(path, objects, tmp_path):
    release, name, rule = path.parents[1], path.stem.replace("-", " "), cb.load_rule(path)
    expected = read(release, "values.json")["predicted"][name]
    assert_allclose(pin.predictions(name, rule), expected, atol=1e-13)
    pickled = pickle.loads(gzip.decompress((release / "objects.pickle.gz").read_bytes()))[name]
    for opened in (rule, pickled):
        cb.save_rule(opened, tmp_path / "again.json")
        then, now = json.loads(path.read_text()), read(tmp_path, "again.json")
        assert then.items() <= (now | {"version": then["version"]}).items()
    # The performance of a censored rule is a corrected result.
    if "performance" in rule.frames() and "censored" not in name and name not in BORROWING:
        then, now = (found.frames()["performance"] for found in (rule, objects[name]))
        assert_allclose(now.value[: len(then)], then.value, atol=1e-9)


@pytest.mark.parametrize("path", [p for r in RELEASES for p in r.glob("answers.json")])
def test_records_of_answers_replay_whole(path):
    result = cb.validate(**recorded.GIVEN, pairs=recorded.PAIRS, replay=path)
    assert result.passed, str(result)
    assert result.cases.agreed.tolist() == [9] * len(recorded.PAIRS)


def test_this_release_has_a_version_of_its_own():
    released = {read(release, "contest/settings.json")["calibridge"] for release in RELEASES}
    assert cb.__version__ not in released


def test_estimates_keep_their_values(release):
    then, now = read(release, "values.json")["estimated"], pin.estimates()
    assert {name: now[name] for name in then} == pytest.approx(then, rel=1e-10)


def test_results_folders_keep_their_files_columns_and_estimates(
    release, results, tmp_path, monkeypatch
):
    monkeypatch.setattr(cb.SimulationResult, "_report", lambda _: [])  # slow, and not pinned
    for kind in (record.parent.name for record in release.glob("*/settings.json")):
        cb.save_results(results[kind.replace("-", " ")], tmp_path / kind)
        for old in (release / kind).glob("*.csv"):
            then, now = list(stored_table(old)), list(pd.read_csv(tmp_path / kind / old.name))
            assert set(then) <= set(now) if old.stem == "contrasts" else now[: len(then)] == then
        then, now = (read(folder, f"{kind}/settings.json") for folder in (release, tmp_path))
        assert then.keys() <= now.keys()
        assert (then["version"], then["kind"]) == (now["version"], now["kind"])
        if kind == "class-diagnosis":  # margins in probability are now beside their verdicts
            margins = pd.read_csv(tmp_path / kind / "tests.csv", index_col="score")["margin"]
            stored = pd.Series(then["settings"].pop("margin")).drop("(top label)")
            assert_allclose(margins[stored.index], stored)
        assert then["settings"].items() <= now["settings"].items()
    for name in (name for name in STORED if (release / f"{name}.csv").exists()):
        keys, columns = STORED[name]
        then, now = (stored_table(f / f"{name}.csv", index_col=keys) for f in (release, tmp_path))
        assert_allclose(now.loc[then.index, columns], then[columns], atol=1e-9, err_msg=name)
    assert cb.load_rule(release / "contest/rule.json").decide([0.01, 0.99]).tolist() == [0, 1]
