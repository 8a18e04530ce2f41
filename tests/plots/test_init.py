import pytest

import calibridge as cb


@pytest.mark.parametrize("name", sorted(set(cb.plots.__all__) - {"calibration_curve"}))
def test_a_figure_of_the_wrong_thing_says_what_it_draws(name, contest, simulation):
    of_contest = name in ("cost_by_ratio", "cost_by_size", "paired_differences")
    of_diagnosis = name in (
        "calibration",
        "feature",
        "forest",
        "net_benefit",
        "regret",
        "reliability",
        "trend",
    )
    maker = "run_contest" if of_contest else "diagnose" if of_diagnosis else "simulate"
    maker = "internal_validation" if name in ("corrected_curve", "instability") else maker
    for wrong in ("scores.csv", simulation if of_contest else contest):
        with pytest.raises(cb.InputError, match=f"result of {maker}; got {type(wrong).__name__}"):
            getattr(cb.plots, name)(wrong)
