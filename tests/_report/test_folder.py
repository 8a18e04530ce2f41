import shutil
from pathlib import Path

import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.runs import CONTEST, DIAGNOSIS, METRICS, RELEASE, contents


def test_a_run_of_another_kind_replaces_all_but_the_users_files_and_the_cache(
    run, input_files, plain_diagnosis
):
    run(f"{CONTEST} --out o")
    assert "rule.json" in contents("o")
    Path("o/scores").mkdir()
    for name in ("scores/a.npz", "auc.csv", "calibrators.csv"):
        Path("o", name).write_text("mine")
    run(f"{METRICS} --out o")
    assert set(contents("o")) == DIAGNOSIS | {"scores", "auc.csv", "calibrators.csv"}
    assert Path("o/scores/a.npz").read_text() == Path("o/calibrators.csv").read_text() == "mine"


@pytest.mark.parametrize("failure", [OSError(28, "No space left"), KeyboardInterrupt()])
@pytest.mark.parametrize("step", [0, 4, 9, 12, 15])
def test_a_failure_at_any_step_leaves_the_earlier_run(
    step, failure, plain_diagnosis, tmp_path, monkeypatch
):
    folder = shutil.copytree(RELEASE / "contest", tmp_path / "o")
    before, replace, steps = contents(folder), Path.replace, iter(range(99))

    def failing(source, target):
        if next(steps) == step:
            raise failure
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(type(failure)):
        cb.save_results(plain_diagnosis, folder)
    assert contents(folder) == before


def test_a_folder_holds_the_frames(results, tmp_path):
    for i, result in enumerate(results[:2]):
        cb.save_results(result, tmp_path / str(i))
        saved = {path.stem: pd.read_csv(path) for path in (tmp_path / str(i)).glob("*.csv")}
        assert {k: v.shape for k, v in saved.items()} == {
            k: v.shape for k, v in result.frames().items()
        }
