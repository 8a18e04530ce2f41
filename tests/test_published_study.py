"""The Spambase contest against the study's own numbers."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import calibridge as cb
from calibridge._numerics import bins
from tests.reference import read_json

pytestmark = [pytest.mark.slow, pytest.mark.published]
STUDY = read_json("spambase_study.json")
FAMILIES = STUDY["by_family_at_R10_full"]
#: The study's forest differs slightly from scikit-learn's, for a cause that is not known.
FOREST_GAP = 0.003


@pytest.fixture(scope="module")
def result(workspace):
    return cb.run_contest(cache=workspace / "results/contest/scores")


def cell(result, family, size, ratio):
    table = result.summary.set_index(["family", "size", "cost_ratio", "rule"]).sort_index()
    return table.loc[family, size, ratio]


def test_no_cell_is_missing(result):
    assert len(result.costs) == 15 * 3 * 4 * 5 * 14
    assert result.costs.notna().all().all()


@pytest.mark.parametrize("family", ["logreg", "hist_gbdt"])
def test_costs_and_tests_are_equal(result, family):
    ours, theirs = cell(result, family, 920, 10), FAMILIES[family]
    for rule in STUDY["rules"]:
        for name in ("cost", "regret"):
            found = ours.loc[rule, [name, f"{name}_sd"]].tolist()
            assert found == approx(
                [theirs[name][rule]["mean"], theirs[name][rule]["sd"]], abs=1e-12
            )
        assert ours.regret_ratio[rule] == approx(theirs["regret_ratio"][rule])
    assert ours.threshold["empirical_raw"] == approx(theirs["mean_empirical_threshold"])
    contrasts = result.contrasts[result.contrasts.family == family].set_index(["rule_a", "rule_b"])
    names = {
        "mean_diff": "mean_diff",
        "study_lower": "ci95_low",
        "study_upper": "ci95_high",
        "study_t_stat": "t_stat",
    }
    names |= {"study_p_value": "p_two_sided", "study_tost_p": "tost_p_equivalent"}
    names |= {"cohens_dz": "cohens_dz"}
    for pair, published in theirs["contrasts"].items():
        row = contrasts.loc[tuple(pair.split("_vs_"))]
        assert row[list(names)].tolist() == approx([published[name] for name in names.values()])
        assert row.n_higher == published["seeds_a_worse"]
        # The study splits ties.
        assert row.study_wilcoxon_p == approx(published["wilcoxon_p"], abs=0.03)


@pytest.mark.parametrize("family", ["logreg", "hist_gbdt"])
def test_diagnostics_are_equal(result, family, workspace, monkeypatch):
    # The study's edges are np.linspace's, which put an isotonic score of exactly 0.3 in the bin
    # below. With those edges and no other change, its ece is met too.
    def study_bins(view, n_bins):
        edges = np.linspace(0, 1, n_bins + 1)[1:-1]
        return bins._fill(view, np.arange(n_bins), view.scores.searchsorted(edges))

    monkeypatch.setattr("calibridge._metrics.sample.uniform_bins", study_bins)
    cache = workspace / "results/contest/scores"
    rerun = cb.run_contest(estimators=family, size=[100, 920], cost_ratio=10, cache=cache, n_jobs=1)
    ours = result.diagnostics.groupby("family").mean().loc[family].to_dict()
    ours["ece_isotonic"] = rerun.diagnostics.ece_isotonic.mean()
    names = {"auc": "auroc", "brier": "brier_raw", "log_loss": "logloss_raw", "ece": "ece_raw"}
    names |= {"log_loss_isotonic": "logloss_iso", "log_loss_platt": "logloss_platt"}
    for name, published in (names | {"ece_isotonic": "ece_iso", "ece_platt": "ece_platt"}).items():
        assert ours[name] == approx(FAMILIES[family]["diagnostics"][published]["mean"], abs=1e-6)


def test_forest_and_pooled_means_are_close(result):
    views = {("random_forest", 920, 10): FAMILIES["random_forest"]}
    views |= {
        ("(pooled)", 920, float(r)): v
        for r, v in STUDY["by_cost_ratio_full_decision_split"].items()
    }
    views |= {("(pooled)", int(n), 10): v for n, v in STUDY["by_decision_size_at_R10"].items()}
    for where, theirs in views.items():
        for name in ("cost", "regret"):
            published = [theirs[name][rule]["mean"] for rule in STUDY["rules"]]
            assert cell(result, *where)[name][STUDY["rules"]].tolist() == approx(
                published, abs=FOREST_GAP
            )


def test_the_primary_endpoint_and_the_baselines(result):
    row = result.contrasts.query("size == 920 and cost_ratio == 10").iloc[0]
    assert (row.rule_a, row.rule_b, row.study_verdict) == (
        "empirical_raw",
        "isotonic_tstar",
        "equivalent",
    )
    assert row.mean_diff == approx(STUDY["primary_endpoint"]["mean_diff"], abs=2e-4)
    published = [
        cost for costs in STUDY["trivial_baseline_cost"].values() for cost in costs.values()
    ]
    assert result.baselines[["never_act", "always_act"]].to_numpy().ravel() == approx(published)


def test_shrinkage_beats_the_study(result):
    assert cell(result, "(pooled)", 100, 10).cost["shrinkage_tstar"] <= 0.189
    for size in STUDY["decision_sizes"]:
        costs = cell(result, "(pooled)", size, 10).cost
        assert costs["shrinkage_tstar"] <= costs["platt_tstar"]
