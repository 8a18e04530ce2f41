import pandas as pd
import pytest

import calibridge as cb
from tests.helpers.diagnoses import changed, diagnosis

pytestmark = pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")


def page(result, tmp_path):
    cb.write_report(result, tmp_path / "report.html")
    return (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_report_marks_the_advised_calibrator_and_gives_coefficients(table, tmp_path):
    found = diagnosis(table, score="bold", compare_calibrators=True)
    html = page(changed(found, "calibrators", advised=found.calibrators.method == "beta"), tmp_path)
    assert html.count("(advised)") == html.count("beta (advised)") == 1
    assert all(f"{error:.4f}" in html for error in found.coefficients.standard_error)


@pytest.mark.parametrize(("named", "shown"), [(None, 6), (["lcs", "mce", "auc"], 3)])
def test_metrics_are_folded_unless_named(table, tmp_path, named, shown):
    found = diagnosis(table, score="good", metrics=named)
    unfolded = page(found, tmp_path).split("<details>")[0]
    assert sum(f">{name}</td>" in unfolded for name in found.metrics.metric) == shown


@pytest.mark.parametrize("n_resamples", [0, 40])
@pytest.mark.parametrize(("named", "shown"), [(None, 6), (["lcs", "mce", "auc"], 3)])
def test_the_terminal_shows_the_leading_metrics_or_those_named(table, n_resamples, named, shown):
    options = {"score": ["good", "bold"], "group": "site", "n_resamples": n_resamples}
    found = diagnosis(table, metrics=named, **options)
    text = str(found)
    names = set(found.metrics.metric) & set(text.split("\nMetrics of", 1)[1].split())
    assert len(names) == shown
    values = found.metrics[found.metrics.metric.isin(names & {"auc", "brier", "mce"})].value
    assert all(f"{value:.4f}" in text for value in values)


@pytest.mark.slow
def test_a_report_of_many_groups_has_few_figures(table, tmp_path):
    table = pd.concat([table] * 2, ignore_index=True)
    found = diagnosis(
        table.assign(site=table.index % 12), score="bold", group="site", cluster=False
    )
    assert page(found, tmp_path).count("<img") == 1 + 1 + 8 + 2  # regret, and net benefit
