import re
import warnings

import numpy as np
import pytest
from scipy.stats import beta, binom

import calibridge as cb
from benchmarks.margins import HARD_CASES, hard_case
from calibridge._inference.gap_limits import _crossing
from calibridge._inference.scatter import scatter_limit
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._rows.rows import checked_rows
from tests.helpers.contests import words
from tests.helpers.rates import at_most, simulated


@pytest.mark.simulation
@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_intervals_and_margins_hold_for_wrong_scores():
    designs = ["independent", "centres", "downsampled", "censored"]
    rates = simulated([(d, curve) for d in designs for curve in ("shift", "slope", "wiggle")], 10)
    assert rates.equivalent <= at_most(0.05, 120)
    assert rates[["ece", "ici", "miscalibration", "band"]].min() >= 1 - at_most(0.05, 120)


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize(
    ("rows", "gap", "verdict"),
    [(400_000, 0.008, "equivalent"), (400_000, 0.03, "miscalibrated"), (100, 0, "inconclusive")],
)
def test_the_verdict_follows_the_margin(rows, gap, verdict):
    draw = np.random.default_rng(1)
    p = draw.uniform(0.1, 0.8, rows)
    table = {"y": draw.random(rows) < p + gap, "p": p}
    test = cb.diagnose(table, outcome="y", score="p", margin=0.02, metrics="brier").tests.iloc[0]
    assert test.verdict == verdict
    assert gap < test.smallest_margin < gap + 3 / np.sqrt(rows)
    assert (test.p_value < 0.05) == (gap > 0)


@pytest.mark.parametrize(
    ("events", "rows", "score"), [(50, 100, 0.5), (0, 70, 0.001), (9, 40, 0.3)]
)
@pytest.mark.parametrize("spread", [0, 0.0005])
def test_the_margin_is_never_below_the_exact_limit_of_the_mean_gap(events, rows, score, spread):
    table = {
        "y": np.arange(rows) * events % rows < events,
        "p": score + np.linspace(-1, 1, rows) * spread,
    }
    assert table["y"].sum() == events
    highest = beta.ppf(0.95, events + 1, rows - events)
    lowest = beta.ppf(0.05, events, rows - events + 1) if events else 0
    assert margin(table) >= max(highest - score, score - lowest) - 1e-12


@pytest.mark.parametrize("waves", [5, 10, 20, 35])
@pytest.mark.parametrize("design", [{}, {"sampling_weight": "w", "cluster": "c"}, {"stream": True}])
def test_waves_that_cancel_in_ten_bins_are_still_a_gap(waves, design):
    draw = np.random.default_rng(waves)
    p = draw.uniform(0.3, 0.7, 20_000)
    y = draw.random(len(p)) < p + 0.1 * np.sin(2 * np.pi * waves * (p - 0.3) / 0.4)
    table = {"y": y, "p": p, "w": draw.uniform(1, 2, len(p)), "c": np.arange(len(p)) // 20}
    # A sine's mean size is 2 / π of its height.
    assert 0.2 / np.pi < margin(table, **design) < 0.1


def cells(values, size, seed=0):
    draw = np.random.default_rng(seed)
    scores, gaps = draw.uniform(0.1, 0.6, values), draw.choice([-size, size], values)
    cell, rows = draw.integers(values, size=60_000), np.arange(60_000)
    y = draw.random(len(cell)) < (scores + gaps)[cell]
    return {"y": y, "p": scores[cell], "w": 1 + rows % 3, "c": rows // 4}


@pytest.mark.parametrize("design", [{}, {"sampling_weight": "w"}, {"cluster": "c"}])
def test_more_cells_than_can_be_judged_singly_still_show_their_gaps(design):
    assert 0.08 < margin(cells(3000, 0.08), **design) < 0.13
    assert margin(cells(3000, 0), **design) < 0.02


def test_a_persons_own_rows_show_no_gap_at_their_score():
    draw = np.random.default_rng(0)
    p = draw.uniform(0.1, 0.6, 20_000)
    table = {"y": draw.random(len(p)) < p, "p": p, "c": np.arange(len(p))}
    assert margin({name: own.repeat(3) for name, own in table.items()}, cluster="c") < 0.02
    for people, copies in (3000, 2), (600, 6):
        some = np.where(table["c"] < people, copies, 1)
        assert scatter_limit(sample_of({n: table[n].repeat(some) for n in "yp"}), 0.05) == 0


@pytest.mark.simulation
def test_cells_that_are_right_seldom_seem_to_scatter():
    limits = [scatter_limit(sample_of(cells(10_000, 0, seed)), 0.05) for seed in range(1000)]
    assert np.mean(np.array(limits) > 0) <= at_most(0.001, 1000)


def sample_of(table):
    return Sample(checked_rows(table["y"], table["p"]), MetricOptions())


def margin(table, **options):
    with warnings.catch_warnings(action="ignore", category=cb.CalibrationWarning):
        found = cb.diagnose(table, outcome="y", score="p", metrics="brier", **options)
    return found.tests.smallest_margin[0]


def test_nor_is_it_under_a_design():
    y, half = np.arange(100) % 2, np.full(100, 0.5)
    copies = {"y": y.repeat(9), "p": half.repeat(9), "c": np.arange(100).repeat(9)}
    assert 0.086 < margin(copies, cluster="c") < 0.13
    # Kish's count is 64.
    weighted = {"y": y, "p": half, "w": np.repeat([1, 7], 50)}
    assert beta.ppf(0.95, 33, 32) - 0.5 < margin(weighted, sampling_weight="w") < 0.17
    # Clusters whose totals agree exactly show no noise, which is no proof that there is none.
    assert margin({"y": y, "p": half, "c": np.arange(100) // 10}, cluster="c") > 0.086


def test_a_lucky_table_earns_no_more_than_a_usual_one():
    p = np.arange(1, 10) / 10
    perfect = margin({"p": p, "y": np.arange(1, 10) * 10, "n": [100] * 9}, trials="n")
    draw = np.random.default_rng(0)
    usual = [margin({"p": p, "y": draw.binomial(100, p), "n": [100] * 9}, trials="n") for _ in p]
    assert perfect == pytest.approx(np.median(usual), rel=0.2)


def test_the_crossing_is_the_binomials():
    events = np.arange(13)
    for rate, score in [(0.3, 0.25), (0.1, 0.45), (0.9, 1.0), (0.2, 0.0), (0.5, 0.5)]:
        mean = binom.pmf(events, 12, rate) @ abs(events / 12 - score)
        found = _crossing(*np.array([[rate], [score], [12]]))
        assert abs(rate - score) + 2 * found[0] == pytest.approx(mean)


@pytest.mark.simulation
@pytest.mark.parametrize("case", HARD_CASES)
def test_a_gap_just_within_sight_is_seldom_called_smaller(case):
    assert hard_case(case, 1000) <= 0.06


@pytest.mark.simulation
@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
@pytest.mark.parametrize("rows", [50, 400])
def test_the_rows_that_a_finding_asks_for_have_their_power(rows):
    def finding(rows, seed):
        draw = np.random.default_rng([rows, seed])
        p = draw.uniform(0.1, 0.8, rows)
        table = {"y": draw.random(rows) < p, "p": p}
        return cb.diagnose(table, outcome="y", score="p", margin=0.03, metrics="brier")

    asked = [re.search(r"About (\S+) such rows would", words(finding(rows, s))) for s in range(200)]
    sizes = [int(match[1].replace(",", "")) for match in asked if match]
    passed = [finding(size, s).passed for s, size in enumerate(sizes)]
    assert np.mean(passed) == pytest.approx(0.8, abs=0.07)


def test_the_margin_is_a_gap_that_these_scores_could_have():
    assert margin({"y": [0] * 10, "p": [0.5] * 10}) == 0.5
