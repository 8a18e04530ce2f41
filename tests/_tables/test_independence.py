import numpy as np
import pandas as pd
import pytest

import calibridge as cb
from benchmarks import repeats
from benchmarks.imputation import stacked
from tests.helpers.rates import at_least, at_most

NAMED = {"outcome": "y", "score": "p"}
REPEATED = repeats.refitted(np.random.default_rng(0), 300, 3, 0.3)


@pytest.mark.parametrize(
    "analysis",
    [
        cb.diagnose,
        cb.fit_rule,
        lambda *data, **named: cb.run_contest(*data, **named, cost_ratio=1, seeds=2),
    ],
    ids=["diagnose", "fit_rule", "contest"],
)
def test_repeated_rows_are_refused_until_they_are_named_or_overruled(analysis):
    with pytest.raises(cb.InputError, match=r"Column 'key' repeats.*Name 'key' as cluster.*=False"):
        analysis(REPEATED, **NAMED)
    for cluster in ("key", False):
        assert "900" in str(analysis(REPEATED, **NAMED, cluster=cluster))


def test_a_contest_that_trains_needs_an_ids_name():
    with pytest.raises(cb.InputError, match="Column 'patient_id' repeats"):
        cb.run_contest(REPEATED.rename(columns={"key": "patient_id"}), outcome="y", cost_ratio=1)


def test_each_sign_is_named():
    table = stacked(0, 300, 3)
    with pytest.raises(cb.InputError, match=r"'\.imp' numbers imputed.*imputation='\.imp'"):
        cb.diagnose(table, **NAMED)
    with pytest.raises(cb.InputError, match="far too sure, even with cluster"):
        cb.diagnose(table, **NAMED, cluster=".id")
    with pytest.raises(cb.InputError, match="Rows with the same score share their outcome"):
        cb.diagnose(table[["y", "p"]], **NAMED)
    with pytest.raises(cb.InputError, match="The table's index repeats"):
        cb.diagnose(REPEATED.set_index(REPEATED.key.to_numpy())[["y", "p"]], **NAMED)
    with pytest.raises(cb.InputError, match="Column 'key' repeats"):
        cb.diagnose(
            REPEATED.assign(q=1 - REPEATED.p), outcome="y", score=["q", "p"], classes=[0, 1]
        )
    twice = pd.concat([REPEATED.assign(m=1), REPEATED.assign(m=2)], ignore_index=True)
    with pytest.raises(cb.InputError, match="Column 'key' repeats"):
        cb.diagnose(twice, **NAMED, imputation="m")


@pytest.mark.parametrize("ending", ["csv", "parquet", "feather", "jsonl"])
def test_an_id_is_found_amid_a_wide_files_columns(ending, tmp_path):
    noise = pd.DataFrame(np.random.default_rng(0).random((900, 60))).add_prefix("x")
    table = pd.concat([noise.iloc[:, :30], REPEATED, noise.iloc[:, 30:]], axis=1)
    table, path = table.assign(key="case " + table.key.astype(str)), tmp_path / f"t.{ending}"
    if ending == "jsonl":
        table.to_json(path, orient="records", lines=True)
    else:
        getattr(table, f"to_{ending}")(path)
    with pytest.raises(cb.InputError, match="Column 'key' repeats"):
        cb.diagnose(path, **NAMED)


def test_the_command_overrules_it(run):
    REPEATED.to_csv("t.csv", index=False)
    line = "metrics t.csv --outcome y --score p"
    assert "--independent" in run(line, status=2).output
    assert "900 rows" in run(line, "--independent").output
    assert "cannot be combined" in run(line, "--independent", "--cluster=key", status=2).output


@pytest.mark.slow
@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("name", ["patient", "id", "CustomerID", "subj_no"])
def test_visits_whose_outcomes_go_together_need_a_cluster(name, stream, tmp_path):
    draw = np.random.default_rng(0)
    related, unrelated = (
        repeats.visits(draw, 300, 8, sd).rename(columns={"patient": name}) for sd in (1.5, 0)
    )
    related.assign(**{name: "P" + related[name].astype(str)}).to_csv(tmp_path / "t.csv")
    for data in related, tmp_path / "t.csv":
        with pytest.raises(cb.InputError, match=f"{name}' repeats, and its rows' outcomes go"):
            cb.diagnose(data, **NAMED, stream=stream)
    assert cb.diagnose(related, **NAMED, stream=stream, cluster=False).tests.rows[0] == 2400
    assert cb.diagnose(unrelated, **NAMED, stream=stream).tests.rows[0] == 2400


def test_a_file_shows_its_customers_beside_a_visits_own_id(tmp_path):
    table = repeats.visits(np.random.default_rng(0), 30, 50, 1).rename_axis("visit_id")
    table.to_csv(tmp_path / "t.csv")
    with pytest.raises(cb.InputError, match="'patient' repeats"):
        cb.diagnose(tmp_path / "t.csv", **NAMED)


@pytest.mark.parametrize(("name", "label"), [("id", "Repeat{}"), ("Resample", "Fold1.Rep{}")])
def test_repeats_are_known_by_their_labels_and_folds_are_not_repeats(name, label, tmp_path):
    table, path = REPEATED[["y", "p"]], tmp_path / "t.csv"
    table.assign(**{name: [label.format(i // 300) for i in table.index]}).to_csv(path)
    with pytest.raises(cb.InputError, match=r"names 3 repeats.*such as \.row"):
        cb.diagnose(path, **NAMED)
    table.assign(**{name: [f"Fold{i // 300}.Rep1" for i in table.index]}).to_csv(path)
    assert cb.diagnose(path, **NAMED).tests.rows[0] == 900


@pytest.mark.parametrize("role", ["group", "feature"])
def test_visits_are_not_related_by_the_very_fault_that_is_sought(role):
    table = repeats.visits(draw := np.random.default_rng(0), 300, 8, 0)
    table["shop"] = table.patient % 2
    table["y"] = draw.random(len(table)) < table.p + 0.4 * table.shop
    assert repeats.is_doubted(table)
    assert cb.diagnose(table, **NAMED, **{role: "shop"}).tests.rows[0] == 2400


def test_sites_that_differ_may_be_all_that_the_question_is_about():
    table = repeats.visits(np.random.default_rng(0), 50, 100, 1)
    assert not repeats.is_doubted(table.rename(columns={"patient": "hospital_id"}))


def test_a_streamed_table_shows_its_repeats_by_their_ids(tmp_path):
    table = repeats.refitted(np.random.default_rng(0), 60_000, 2, 0.2).rename(
        columns={"key": ".row"}
    )
    table.to_parquet(tmp_path / "t.parquet", row_group_size=10_000)
    with pytest.raises(cb.InputError, match=r"'\.row' repeats.*load the table whole"):
        cb.diagnose(tmp_path / "t.parquet", **NAMED, stream=True)


def test_a_credit_limit_is_no_count():
    table = repeats.WEIGHTED["credit limits"](np.random.default_rng(0))
    with pytest.warns(cb.CalibrationWarning, match="cannot count independent cases"):
        found = cb.diagnose(table, **NAMED, weight="w", metrics="brier")
    sampled = cb.diagnose(table, **NAMED, sampling_weight="w", metrics="brier")
    pd.testing.assert_frame_equal(found.metrics, sampled.metrics)
    assert (found.tests.rows[0], found.tests.verdict[0]) == (pytest.approx(300), "inconclusive")
    counted = cb.diagnose(table, **NAMED, weight="w", metrics="brier", cluster=False).tests
    assert (counted.rows[0], counted.verdict[0]) == (table.w.sum(), "miscalibrated")


def test_grades_with_no_defaults_are_still_counts():
    """A cautious scale, whose best eight grades expect many defaults and have none."""
    p, defaults = np.geomspace(0.002, 0.2, 12), np.array([0] * 8 + [90, 300, 700, 1500])
    table = pd.DataFrame(
        {"y": [0] * 12 + [1] * 12, "p": [*p, *p], "w": [*10_000 - defaults, *defaults]}
    )
    assert not repeats.is_doubted(table)


@pytest.mark.parametrize("sets", [3, pytest.param(2000, marks=pytest.mark.simulation)])
def test_how_often_tables_are_doubted(sets):
    for name, make in (repeats.STACKED | repeats.HONEST | repeats.WEIGHTED).items():
        if name in repeats.HONEST or name.startswith("counts"):
            assert repeats.rate(make, sets) <= (sets > 3) * at_most(0.001, sets), name
        else:
            few = min(sets, 200)
            assert repeats.rate(make, few) >= max(at_least(0.95, few), 0.6), name


def test_an_array_that_cannot_be_read_is_passed_over(tmp_path):
    np.savez(tmp_path / "t.npz", odd=REPEATED.p * 1j, **REPEATED)
    with pytest.raises(cb.InputError, match="Column 'key' repeats"):
        cb.diagnose(tmp_path / "t.npz", **NAMED)


def test_folds_are_no_clusters(table):
    twice = pd.concat([table.assign(fold=(table.index // k) % 10) for k in (1, 7)])
    twice[".row"] = twice.index
    with pytest.raises(cb.InputError, match=r"Give '\.row' alone"):
        cb.diagnose(twice, outcome="y", score="good", cluster="fold")
    assert cb.diagnose(twice, outcome="y", score="good", cluster=".row").settings.clusters == 600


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
        cb.diagnose(
            pd.concat(copies, ignore_index=True), outcome="y", score="good", imputation="copy"
        ).tests.rows[0]
        == 600
    )
    twice = pd.concat([pd.concat([one, one]) for one in copies], ignore_index=True)
    with pytest.raises(cb.InputError, match="same cases several times"):
        cb.diagnose(twice, outcome="y", score="good", imputation="copy")
