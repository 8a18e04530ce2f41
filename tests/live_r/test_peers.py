"""Live against R packages by other authors. `make test-peers` runs this with all of them."""

import subprocess

import pytest

import calibridge as cb
from calibridge._validation import peers
from calibridge._validation.judging import run_check
from calibridge._validation.session import RSession, reference_sources
from tests.generated import generate

pytestmark = pytest.mark.r
ROWS = cb.chapter.sim_data(n_obs=300, seed=1, alpha=3)
PACKAGES = ("rms", "yardstick", "survey", "sandwich", "riskRegression")
#: R's betacal is on CRAN alone. This stands in for it, and errs on one column and fails on another.
STAND_IN = """
beta_calibration <- function(p, y, parameters) if (mean(p) > 0.4) stop("no sign change") else 0.01
beta_predict <- function(p, calib) p + calib
"""


@pytest.fixture(scope="module")
def result(tmp_path_factory):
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


def test_a_betacal_that_errs_or_fails_is_only_an_opinion(result):
    assert result.passed
    assert result.settings.versions["betacal"] == "0.0.1"
    rows = result.checks.set_index(["quantity", "score"])
    assert rows.loc["recalibrate (beta)", "status"].tolist() == ["pass", "pass"]
    opinions = rows.loc["beta (R's betacal)"]
    assert opinions["status"].tolist() == ["opinion", "skipped"]
    assert opinions.loc["p_u", "gap"] > 0.1
    assert "no sign change" in opinions.loc["p", "detail"]


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_agrees_or_is_listed_as_not_installed(result, package, request):
    rows = result.checks[result.checks["quantity"].str.endswith(f"({package})")]
    if package in result.settings.versions or request.config.getoption("--require-peers"):
        assert set(rows["status"]) == {"pass"}
    else:
        assert set(rows["status"]) == {"skipped"}
        assert all(f"{package} is missing" in detail for detail in rows["detail"])


def test_rms_and_yardstick_on_generated_scores(request):
    if not request.config.getoption("--require-peers"):
        pytest.skip("`make test-peers` runs this")
    with RSession(reference_sources(), timeout=60) as session:
        found = {
            (seed, check.quantity): run_check(check, session)
            for seed in range(180)
            for check in peers.score_checks(*generate(seed)[1:])
        }
    assert {key: o for key, o in found.items() if o.status not in ("pass", "no_reference")} == {}
    assert sum(outcome.status == "pass" for outcome in found.values()) > 0.95 * len(found)
