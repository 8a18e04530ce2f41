import subprocess

import numpy as np
import pytest
from statsmodels.nonparametric.smoothers_lowess import lowess

import calibridge as cb
from calibridge._validation import peers
from calibridge._validation.judging import python_side, run_check
from calibridge._validation.r_side import RSide
from calibridge._validation.session import RSession, reference_sources
from tests.generated import generate
from tests.reference import read_json

STORED = read_json("peer_answers.json")
CASES = STORED["cases"]
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case["shape"])
ROWS = cb.chapter.sim_data(n_obs=300, seed=1, alpha=3)
PACKAGES = ("rms", "yardstick", "survey", "sandwich", "survival", "riskRegression")
#: R's betacal is on CRAN alone. This stands in for it, and errs on one column and fails on another.
STAND_IN = """
beta_calibration <- function(p, y, parameters) if (mean(p) > 0.4) stop("no sign change") else 0.01
beta_predict <- function(p, calib) p + calib
"""


def columns(case):
    return np.array(case["obs"]), np.array(case["scores"])


def assert_agrees(check, answers):
    ours, doubt = python_side(check)
    assert ours
    assert not doubt
    for name, (value,) in ours.items():
        theirs = answers[check.quantity][name]
        assert value == pytest.approx(theirs, rel=check.tolerance, abs=check.tolerance), name


@each_case
def test_rms_and_yardstick(case):
    for check in peers.score_checks(*columns(case)):
        assert_agrees(check, case["answers"])


@pytest.mark.parametrize(
    ("obs", "scores", "reason"),
    [([0, 1, 0], [0.3, 0.3, 0.3], "too few distinct"), ([0, 0, 1], [0.2, 0.4, 1], "one class")],
)
def test_val_prob_is_no_reference_where_it_can_fit_no_line(obs, scores, reason):
    checks = peers.score_checks(np.array(obs, dtype=float), np.array(scores))
    doubts = [python_side(check)[1] for check in checks if check.package == "rms"]
    assert [reason in doubt for doubt in doubts] == [True, True]


@pytest.mark.parametrize("check", list(peers.design_checks()), ids=lambda check: check.quantity)
def test_survey_sandwich_survival_and_risk_regression(check):
    assert_agrees(check, STORED["cohort"])


@each_case
def test_yardsticks_brier_score_takes_the_exponential_of_the_weights(case):
    obs, scores = columns(case)
    weights = np.exp(1 + np.arange(len(obs)) % 3)
    theirs = case["answers"]["weighted log loss, AUC (yardstick)"]["brier"]
    assert theirs == pytest.approx(np.average((obs - scores) ** 2, weights=weights), rel=1e-12)


def test_val_probs_intercept_eavg_and_e90_are_other_quantities():
    obs, scores = columns(CASES[0])
    theirs, ours = (
        CASES[0]["answers"]["calibration line (rms)"],
        cb.calibration_metrics(obs, scores),
    )
    gaps = abs(lowess(obs, scores, it=0, delta=np.ptp(scores) / 100, return_sorted=False) - scores)
    assert theirs["Eavg"] == pytest.approx(gaps.mean())
    assert theirs["E90"] == pytest.approx(np.quantile(gaps, 0.9))
    assert theirs["Emax"] == pytest.approx(gaps.max())
    names = {"intercept_of_line": "calibration_intercept", "Eavg": "ici", "E90": "e90"}
    for their_name, our_name in names.items():
        assert theirs[their_name] != pytest.approx(ours[our_name], rel=0.01)


@each_case
def test_val_probs_c_is_the_auc(case):
    obs, scores = columns(case)
    inside = (scores > 0) & (scores < 1)
    ours = cb.calibration_metrics(obs[inside], scores[inside], metrics="auc")["auc"]
    assert ours == pytest.approx(case["answers"]["calibration line (rms)"]["auc"], rel=1e-12)


@pytest.fixture(scope="module")
def peers_result(tmp_path_factory):
    """One run, with the stand-in installed."""
    package, library = tmp_path_factory.mktemp("betacal"), tmp_path_factory.mktemp("library")
    (package / "R").mkdir()
    (package / "R" / "beta.R").write_text(STAND_IN)
    (package / "NAMESPACE").write_text("export(beta_calibration, beta_predict)\n")
    (package / "DESCRIPTION").write_text("Package: betacal\nVersion: 0.0.1\n")
    subprocess.run(["R", "CMD", "INSTALL", "-l", library, package], check=True, capture_output=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("R_LIBS", str(library))
        return cb.validate(ROWS, outcome="d", score=["p_u", "p"])


@pytest.mark.r
def test_a_betacal_that_errs_or_fails_is_only_an_opinion(peers_result):
    assert peers_result.passed
    assert peers_result.settings.versions["betacal"] == "0.0.1"
    rows = peers_result.checks.set_index(["quantity", "score"])
    assert rows.loc["recalibrate (beta)", "status"].tolist() == ["pass", "pass"]
    opinions = rows.loc["beta (R's betacal)"]
    assert opinions["status"].tolist() == ["opinion", "skipped"]
    assert opinions.loc["p_u", "gap"] > 0.1
    assert "no sign change" in opinions.loc["p", "detail"]


@pytest.mark.r
@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_agrees_or_is_listed_as_not_installed(peers_result, package, request):
    rows = peers_result.checks[peers_result.checks["quantity"].str.endswith(f"({package})")]
    if package in peers_result.settings.versions or request.config.getoption("--require-peers"):
        assert set(rows["status"]) == {"pass"}
    else:
        assert set(rows["status"]) == {"skipped"}
        assert all(f"{package} is missing" in detail for detail in rows["detail"])


@pytest.mark.r
def test_rms_and_yardstick_on_generated_scores(request):
    if not request.config.getoption("--require-peers"):
        pytest.skip("`make test-peers` runs this")
    with RSession(reference_sources(), timeout=60) as session:
        found = {
            (seed, check.quantity): run_check(check, RSide.live(session))
            for seed in range(180)
            for check in peers.score_checks(*generate(seed)[1:])
        }
    assert {key: o for key, o in found.items() if o.status not in ("pass", "no_reference")} == {}
    assert sum(outcome.status == "pass" for outcome in found.values()) > 0.95 * len(found)
