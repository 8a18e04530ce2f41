"""The columns of the null distribution are explained where they stand."""

import numpy as np
import pytest

import calibridge as cb

EXPLANATION = "Even a calibrated model"


def diagnosis(**options):
    rng = np.random.default_rng(0)
    scores = rng.uniform(0.1, 0.9, 500)
    table = {"y": rng.binomial(1, scores), "p": scores}
    return cb.diagnose(table, outcome="y", score="p", **options)


@pytest.mark.parametrize(("metrics", "times"), [(None, 0), (["ece"], 1)])
def test_the_terminal_explains_only_columns_that_it_shows(metrics, times):
    assert str(diagnosis(metrics=metrics, n_resamples=200)).count(EXPLANATION) == times


def test_a_report_explains_them_under_the_other_metrics(tmp_path):
    cb.write_report(diagnosis(n_resamples=200), tmp_path / "report.html")
    leading, _, other = (tmp_path / "report.html").read_text("utf-8").rpartition("Other metrics")
    assert (leading.count(EXPLANATION), other.count(EXPLANATION)) == (0, 1)
